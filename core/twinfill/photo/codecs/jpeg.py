"""JPEG. libvips codes the pixels; the segments around them are carried here, since it would rewrite EXIF."""

import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pyvips

from twinfill.errors import InputError
from twinfill.photo import losses, vips
from twinfill.photo.codecs import jpeg_segments, ultra_hdr
from twinfill.photo.codecs.jpeg_segments import (
    APP1,
    APP2,
    APP13,
    COMMENT,
    END,
    ICC_PREFIX,
    JFIF,
    XMP_PREFIX,
    Segment,
    bodies,
    split,
)
from twinfill.photo.formats import JPEG
from twinfill.photo.metadata import Metadata, exif, photoshop, xmp
from twinfill.photo.raster import Raster

EXTENDED_XMP_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
PICTURES_IN_XMP = {b"Depth:": losses.DEPTH_MAP, b"GImage:": losses.FURTHER_PICTURE}
MAX_SEGMENT_BYTES = 65_533
DEFAULT_QUALITY = 95
COEFFICIENTS, FILLER = 64, bytes(range(255))
MAX_ASPECT_ERROR = 0.03  # A gain map of another shape was left behind by a program that cropped or turned the photo.


size_of = vips.size_of


def decode(data: bytes) -> Raster:
    segments, _ = split(data)
    if any(kind in jpeg_segments.FRAMES and body[0] != 8 for kind, body in segments):
        raise InputError("it is a JPEG of more than 8 bits, which cannot be read")
    header, samples = vips.load(data), pixels_of(data)
    block = exif.without_prefix(next(iter(bodies(segments, APP1, exif.PREFIX)), None))
    comments = [comment.decode(errors="surrogateescape") for comment in bodies(segments, COMMENT)]
    metadata = Metadata(
        exif=block,
        xmp=next(iter(bodies(segments, APP1, XMP_PREFIX)), b""),
        photoshop=photoshop.parsed(b"".join(bodies(segments, APP13, photoshop.PREFIX))),
        text={"Comment": "\n".join(comments)} if comments else {},
        dpi=exif.dpi_of(block) or jfif_dpi(data),
    )
    gain_map, left_out = ultra_hdr.further_content(data)
    if gain_map and not _fits(gain_map, header):
        gain_map, left_out = b"", (losses.GAIN_MAP, *left_out)
    if extension := _extended_xmp(segments):
        left_out += tuple(loss for prefix, loss in PICTURES_IN_XMP.items() if prefix in extension)
        try:
            metadata = replace(metadata, xmp=xmp.merged(xmp.trimmed(metadata.xmp), xmp.trimmed(extension)))
        except xmp.DAMAGE:
            left_out += (losses.EXTENDED_XMP,)
    return Raster(
        JPEG,
        samples,
        vips.model_of(header),
        lossless=False,
        orientation=exif.orientation_of(block),
        profile=vips.field(header, "icc-profile-data"),
        metadata=metadata,
        gain_map=gain_map,
        left_out=left_out,
    )


def pixels_of(data: bytes) -> np.ndarray:
    scans = jpeg_segments.find_scans(data)
    if scans.has_end_marker:
        return vips.to_array(vips.load(data))
    bare = jpeg_segments.bare(data)
    if not any(kind in jpeg_segments.PROGRESSIVE_FRAMES for kind, _ in split(bare)[0]):
        # Given its end marker, a file that lacked nothing else decodes with no warning.
        return vips.to_array(vips.load(bare, fail_on="warning"))
    # Here stray bytes are warned of too. But the last scan is whole if more of them change nothing.
    pixels, padded = (vips.to_array(vips.load(each)) for each in (bare, bare.removesuffix(END) + FILLER + END))
    finished = sum(channels * (last - first + 1) for channels, *_, first, last, bits in scans.headers if bits % 16 == 0)
    if finished < COEFFICIENTS * pixels.shape[2] or not np.array_equal(pixels, padded):
        raise EOFError
    return pixels


def encode(raster: Raster, file: BinaryIO, quality: int | None) -> None:
    write(compressed(raster.samples, quality), raster, file)


def compressed(samples: np.ndarray, quality: int | None = None) -> bytes:
    return vips.from_array(samples).jpegsave_buffer(Q=quality or DEFAULT_QUALITY, optimize_coding=True, keep="none")


def write(coded: bytes, raster: Raster, file: BinaryIO) -> None:
    """Write the image in `coded` with the raster's metadata and gain map in place of its own."""
    segments, scans = split(coded)
    units, (x, y) = (1, raster.metadata.dpi) if raster.metadata.dpi else (0, (1, 1))
    density = (min(max(round(dots), 1), 65_535) for dots in (x, y))
    jfif = [(JFIF, struct.pack(">5s3B2H2x", b"JFIF\0", 1, 2, units, *density))]
    # JFIF declares the channels to be grey or YCbCr, so it belongs only where the encoder put one.
    describing = (jfif if JFIF in dict(segments) else []) + _describing(raster)[0]
    coding = jpeg_segments.needed_to_decode(segments)
    if raster.gain_map:
        file.write(ultra_hdr.joined(describing, coding, scans, raster.gain_map))
    else:
        file.write(jpeg_segments.joined(describing + coding, scans))


def overflow(raster: Raster) -> list[str]:
    """A sentence for each part of the metadata that is too long for its segment."""
    return _describing(raster)[1]


def _extended_xmp(segments: list[Segment]) -> bytes:
    """What did not fit in the first segment. Each piece starts with a digest, the whole length and its own offset."""
    return b"".join(piece[40:] for piece in sorted(bodies(segments, APP1, EXTENDED_XMP_PREFIX)))


def _fits(gain_map: bytes, photo: pyvips.Image) -> bool:
    try:
        width, height = vips.size_of(gain_map)
        same_shape = abs(width * photo.height / (height * photo.width) - 1) < MAX_ASPECT_ERROR + 1 / min(width, height)
        return same_shape and width <= photo.width and photo.bands == 3 and pixels_of(gain_map).shape[2] in (1, 3)
    except (pyvips.Error, EOFError):
        return False


def jfif_dpi(data: bytes) -> tuple[float, float] | None:
    body = next(iter(bodies(split(data)[0], JFIF, b"JFIF\0")), b"")
    units, x, y = struct.unpack_from(">2xB2H", body.ljust(12, b"\0"))
    per_inch = {1: 1.0, 2: 2.54}.get(units)
    return (x * per_inch, y * per_inch) if per_inch and x and y else None


def _describing(raster: Raster) -> tuple[list[Segment], list[str]]:
    metadata, notes = raster.metadata, []
    block, packet = metadata.exif, metadata.xmp
    if raster.gain_map:
        packet = ultra_hdr.announced(packet, raster.gain_map)
    if len(exif.PREFIX + block) > MAX_SEGMENT_BYTES:
        block, lost = exif.without_maker_note(block), "the maker note"
        if len(exif.PREFIX + block) > MAX_SEGMENT_BYTES:
            block, lost = exif.minimal(raster.orientation, metadata.dpi), "EXIF"
        notes.append(f"JPEG holds only 64 KB of EXIF, so {lost} is left out.")
    if len(XMP_PREFIX + packet) > MAX_SEGMENT_BYTES:
        packet, names = xmp.shortened(packet, MAX_SEGMENT_BYTES - len(XMP_PREFIX))
        notes += [f"JPEG holds only 64 KB of XMP, so {', '.join(names)} is left out."] if names else []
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
