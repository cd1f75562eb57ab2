"""The pictures that follow a JPEG's first, and attaching a gain map as Ultra HDR, ISO 21496-1 and Apple do.

libvips can write Ultra HDR, but only by compressing the photo anew, and it does not know Apple's maps.
"""

import re
import struct
from contextlib import suppress

from twinfill.photo import losses
from twinfill.photo.codecs import jpeg_segments, trailer
from twinfill.photo.codecs.jpeg_segments import APP1, APP2, ICC_PREFIX, XMP_PREFIX, Segment, bodies
from twinfill.photo.metadata import xmp

MPF_PREFIX, ISO_PREFIX = b"MPF\0", b"urn:iso:std:iso:ts:21496:-1\0"
ISO_VERSION = bytes(4)
ADOBE_GAIN_MAP = "http://ns.adobe.com/hdr-gain-map/1.0/"
NEXT_IMAGE = re.compile(rb"\xff\xd8\xff[\xc0-\xfe]")
MAX_IMAGES = 16
MPF_VERSION, MPF_COUNT, MPF_ENTRIES, PRIMARY_IMAGE = 0xB000, 0xB001, 0xB002, 0x030000


def further_content(data: bytes) -> tuple[bytes, tuple[str, ...]]:
    """A JPEG's gain map, if it has one, and a sentence for each other thing that follows its first image.

    The index of these pictures goes stale whenever a program edits the metadata, so they are found by their markers.
    """
    end = _end_of_image(data, 0)
    video = trailer.video_start(data, end) or len(data)
    gain_map = b""
    left_out: list[str] = []
    with suppress(EOFError):  # What only began like a picture counts as other data.
        while len(left_out) < MAX_IMAGES and (match := NEXT_IMAGE.search(data, end, video)):
            end = _end_of_image(data, match.start())
            image = data[match.start() : end]
            header = image[: image.find(b"\xff\xda")].lower()
            if not gain_map and (ISO_PREFIX in header or re.search(rb"hdr-?gain-?map", header)):
                gain_map = image
            else:
                left_out.append(losses.DEPTH_MAP if re.search(b"depth|disparity", header) else losses.FURTHER_PICTURE)
    return gain_map, (*left_out, *trailer.left_out(data, end))


def _end_of_image(data: bytes, origin: int) -> int:
    scans = jpeg_segments.find_scans(data, origin)
    if scans.has_end_marker:
        return scans.end + len(jpeg_segments.END)
    return min(scans.end, trailer.video_start(data, origin) or scans.end)


def described_like(coded: bytes, gain_map: bytes) -> bytes:
    """The image in `coded`, with the segments that say how to apply `gain_map`."""
    segments, scans = jpeg_segments.split(coded)
    kept = [
        (kind, body)
        for kind, body in jpeg_segments.split(gain_map)[0]
        if kind in (APP1, APP2) and body.startswith((XMP_PREFIX, ISO_PREFIX, ICC_PREFIX))
    ]
    jfif = [segment for segment in segments if segment[0] == jpeg_segments.JFIF]
    return jpeg_segments.joined(jfif + kept + jpeg_segments.needed_to_decode(segments), scans)


def announced(packet: bytes, gain_map: bytes) -> bytes:
    """The photo's XMP, with the directory by which Android finds the map."""
    if ADOBE_GAIN_MAP.encode() not in b"".join(bodies(jpeg_segments.split(gain_map)[0], APP1, XMP_PREFIX)):
        return packet
    items = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item {facts} Item:Mime="image/jpeg"/></rdf:li>'
        for facts in ('Item:Semantic="Primary"', f'Item:Semantic="GainMap" Item:Length="{len(gain_map)}"')
    )
    directory = xmp.packet_of(
        f'<rdf:Description xmlns:Container="http://ns.google.com/photos/1.0/container/" '
        f'xmlns:Item="http://ns.google.com/photos/1.0/container/item/" xmlns:hdrgm="{ADOBE_GAIN_MAP}" rdf:about="" '
        f'hdrgm:Version="1.0"><Container:Directory><rdf:Seq>{items}</rdf:Seq></Container:Directory></rdf:Description>'
    )
    return xmp.merged(packet if b":RDF" in packet else b"", directory)


def joined(describing: list[Segment], coding: list[Segment], scans: memoryview, gain_map: bytes) -> bytes:
    """The whole file: the photo, with an index of both pictures after its metadata, and then the map."""
    if bodies(jpeg_segments.split(gain_map)[0], APP2, ISO_PREFIX):
        describing = [*describing, (APP2, ISO_PREFIX + ISO_VERSION)]
    length = len(jpeg_segments.joined([*describing, _index(0, 0, 0), *coding], b"")) + len(scans)
    origin = len(jpeg_segments.joined([*describing, (APP2, MPF_PREFIX)], b""))
    return (
        jpeg_segments.joined([*describing, _index(length, len(gain_map), length - origin), *coding], scans) + gain_map
    )


def _index(photo_length: int, map_length: int, map_offset: int) -> Segment:
    """CIPA DC-007: a TIFF directory of three tags, and 16 bytes for each picture."""
    tags = (
        struct.pack(">HHI4s", MPF_VERSION, 7, 4, b"0100"),
        struct.pack(">HHII", MPF_COUNT, 4, 1, 2),
        struct.pack(">HHII", MPF_ENTRIES, 7, 32, 50),
    )
    entries = struct.pack(">III4xIII4x", PRIMARY_IMAGE, photo_length, 0, 0, map_length, map_offset)
    return APP2, b"".join([MPF_PREFIX, b"MM\0*\0\0\0\x08\0\x03", *tags, bytes(4), entries])
