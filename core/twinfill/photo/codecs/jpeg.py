"""JPEG. libvips codes the pixels; the segments around them are carried here, since it would rewrite EXIF."""

import re
import struct
from typing import BinaryIO

from twinfill.photo import vips
from twinfill.photo.formats import JPEG
from twinfill.photo.metadata import Metadata, exif, photoshop, xmp
from twinfill.photo.raster import HIDDEN_PICTURES, Raster

START, SCAN, JFIF, APP1, APP2, APP13, ADOBE, COMMENT = b"\xff\xd8", 0xDA, 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
XMP_PREFIX, ICC_PREFIX = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
EXTENDED_XMP_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
MAX_SEGMENT_BYTES = 65_533
DEFAULT_QUALITY = 95

Segment = tuple[int, bytes]
size_of = vips.size_of


def decode(data: bytes) -> Raster:
    image = vips.load(data)
    segments, _ = split(data)

    def find(marker: int, prefix: bytes) -> list[bytes]:
        return [body[len(prefix) :] for kind, body in segments if kind == marker and body.startswith(prefix)]

    block = exif.without_prefix(next(iter(find(APP1, exif.PREFIX)), None))
    comments = [comment.decode(errors="surrogateescape") for comment in find(COMMENT, b"")]
    metadata = Metadata(
        exif=block,
        xmp=next(iter(find(APP1, XMP_PREFIX)), b""),
        photoshop=photoshop.parsed(b"".join(find(APP13, photoshop.PREFIX))),
        text={"Comment": "\n".join(comments)} if comments else {},
        dpi=exif.dpi_of(block) or jfif_dpi(data),
    )
    has_more = (
        find(APP2, b"MPF\0") or find(APP1, EXTENDED_XMP_PREFIX) or re.search(b"MotionPhoto|MicroVideo", metadata.xmp)
    )
    return Raster(
        JPEG,
        vips.to_array(image),
        vips.model_of(image),
        lossless=False,
        orientation=exif.orientation_of(block),
        profile=vips.field(image, "icc-profile-data"),
        metadata=metadata,
        left_out=(HIDDEN_PICTURES,) if has_more else (),
    )


def encode(raster: Raster, file: BinaryIO, quality: int | None) -> list[str]:
    coded = vips.from_array(raster.samples).jpegsave_buffer(
        Q=quality or DEFAULT_QUALITY, optimize_coding=True, keep="none"
    )
    return write(coded, raster, file)


def write(coded: bytes, raster: Raster, file: BinaryIO) -> list[str]:
    """Write the image in `coded` with the picture's metadata in place of its own."""
    segments, scans = split(coded)
    described, notes = _describing(raster)
    units, (x, y) = (1, raster.metadata.dpi) if raster.metadata.dpi else (0, (1, 1))
    density = (min(max(round(dots), 1), 65_535) for dots in (x, y))
    jfif = [(JFIF, struct.pack(">5s3B2H2x", b"JFIF\0", 1, 2, units, *density))]
    # JFIF declares the channels to be grey or YCbCr, so it belongs only where the encoder put one.
    file.write(joined((jfif if JFIF in dict(segments) else []) + described + needed_to_decode(segments), scans))
    return notes


def split(data: bytes) -> tuple[list[Segment], memoryview]:
    """The segments before the first scan, and all from there on."""
    segments: list[Segment] = []
    place = len(START)
    while match := MARKER.search(data, place):
        start = match.start()
        if data[start + 1] == SCAN:
            return segments, memoryview(data)[start:]
        place = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segments.append((data[start + 1], data[start + 4 : place]))
    raise EOFError


def joined(segments: list[Segment], scans: memoryview) -> bytes:
    return b"".join([START, *(struct.pack(">BBH", 0xFF, kind, len(body) + 2) + body for kind, body in segments), scans])


def needed_to_decode(segments: list[Segment]) -> list[Segment]:
    return [(kind, body) for kind, body in segments if kind < JFIF or (kind == ADOBE and body.startswith(b"Adobe"))]


def jfif_dpi(data: bytes) -> tuple[float, float] | None:
    body = next((body for kind, body in split(data)[0] if kind == JFIF and body.startswith(b"JFIF\0")), b"")
    units, x, y = struct.unpack_from(">7xB2H", body.ljust(12, b"\0"))
    per_inch = {1: 1.0, 2: 2.54}.get(units)
    return (x * per_inch, y * per_inch) if per_inch and x and y else None


def _describing(raster: Raster) -> tuple[list[Segment], list[str]]:
    metadata, notes = raster.metadata, []
    block, packet = metadata.exif, metadata.xmp
    if len(exif.PREFIX + block) > MAX_SEGMENT_BYTES:
        block, lost = exif.without_maker_note(block), "the maker note"
        if len(exif.PREFIX + block) > MAX_SEGMENT_BYTES:
            block, lost = exif.minimal(raster.orientation, metadata.dpi), "EXIF"
        notes.append(f"JPEG holds only 64 KB of EXIF, so {lost} was left out.")
    if len(XMP_PREFIX + packet) > MAX_SEGMENT_BYTES:
        packet, names = xmp.shortened(packet, MAX_SEGMENT_BYTES - len(XMP_PREFIX))
        notes += [f"JPEG holds only 64 KB of XMP, so {', '.join(names)} was left out."] if names else []
    profile = _pieces(raster.profile or b"", len(ICC_PREFIX) + 2)
    resources = _pieces(photoshop.packed(metadata.photoshop), len(photoshop.PREFIX))
    comments = _pieces(metadata.text.get("Comment", "").encode(errors="surrogateescape"), 0)
    return [
        *((APP1, prefix + body) for prefix, body in ((exif.PREFIX, block), (XMP_PREFIX, packet)) if body),
        *((APP2, ICC_PREFIX + bytes([number, len(profile)]) + piece) for number, piece in enumerate(profile, 1)),
        *((APP13, photoshop.PREFIX + piece) for piece in resources),
        *((COMMENT, piece) for piece in comments),
    ], notes


def _pieces(content: bytes, header_length: int) -> list[bytes]:
    step = MAX_SEGMENT_BYTES - header_length
    return [content[start : start + step] for start in range(0, len(content), step)]
