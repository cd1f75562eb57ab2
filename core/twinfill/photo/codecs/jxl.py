"""JPEG XL. It is read only. Its library cannot read a header alone, nor tell when it has cut colour to 8 bits."""

import io
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from twinfill.imaging.boxes import Size
from twinfill.photo import losses
from twinfill.photo.codecs import jpeg
from twinfill.photo.formats import JXL, ColourModel
from twinfill.photo.metadata import Metadata, exif
from twinfill.photo.raster import Raster, split_alpha

CODESTREAM, CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
ASPECTS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
MAX_METADATA_BYTES = 64_000_000
SAMPLE_TYPES = {"I;16": np.uint16, "F": np.float32, "F;16": np.float32}


class JxlHeader(NamedTuple):
    size: Size
    is_deep: bool = False
    is_animated: bool = False


def size_of(file: Path | bytes) -> Size:
    return _header(file).size


def decode(data: bytes) -> Raster:
    from pillow_jxl import Decoder

    was_jpeg, info, pixels, profile, boxes = Decoder()(data)
    if was_jpeg:
        return replace(jpeg.decode(bytes(pixels)), format=JXL, gain_map=b"")
    channels = np.frombuffer(bytearray(pixels), SAMPLE_TYPES.get(info.mode, np.uint8))
    channels = channels.reshape(info.height, info.width, -1)
    is_grey, header = channels.shape[2] < 3, _header(data)
    samples, alpha = split_alpha(channels, 1 if is_grey else 3)
    content = dict(_unpacked(bytes(box.box_type), bytes(box.data)) for box in boxes)
    block = content.get(b"Exif", b"")
    left_out = {
        "Its colours are read at 8 bits a channel, though it holds more.": header.is_deep and samples.itemsize == 1,
        losses.FURTHER_FRAMES: header.is_animated,
        losses.GAIN_MAP: b"jhgm" in content,
    }
    return Raster(
        JXL,
        samples,
        ColourModel.GREY if is_grey else ColourModel.RGB,
        alpha,
        bits=8 * samples.itemsize,
        profile=bytes(profile) or None,
        metadata=Metadata(exif.without_prefix(block) or exif.without_prefix(block[4:]), content.get(b"xml ", b"")),
        left_out=losses.those(left_out),
    )


def _unpacked(kind: bytes, content: bytes) -> tuple[bytes, bytes]:
    """Encoders compress the metadata by default."""
    import brotli

    try:
        if kind == b"brob":
            return content[:4], brotli.Decompressor().process(content[4:], output_buffer_limit=MAX_METADATA_BYTES)
    except brotli.error as error:
        raise ValueError(error) from error
    return kind, content


def _header(file: Path | bytes) -> JxlHeader:
    """ISO/IEC 18181-1: SizeHeader, and ImageMetadata as far as the bit depth."""
    bits = int.from_bytes(_codestream_start(file)[len(CODESTREAM) :], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def size() -> Size:
        is_small = take(1)

        def side() -> int:
            return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

        height, aspect = side(), ASPECTS.get(take(3))
        return height * aspect[0] // aspect[1] if aspect else side(), height

    stored = size()
    if take(1):  # All else is the default.
        return JxlHeader(stored)
    if take(1):  # An orientation, and perhaps an intrinsic size, a preview and an animation.
        take(3)
        if take(1):
            size()
        if take(1):
            return JxlHeader(stored)
        if take(1):
            return JxlHeader(stored, is_animated=True)
    is_float, choice = take(1), take(2)
    depth = (8, 10, 12)[choice] if choice < 3 else take(6) + 1
    return JxlHeader(stored, is_deep=bool(is_float) or depth > 8)


def _codestream_start(file: Path | bytes) -> bytes:
    with file.open("rb") if isinstance(file, Path) else io.BytesIO(file) as stream:
        while not (start := stream.read(64)).startswith(CODESTREAM):
            length, kind = int.from_bytes(start[:4]), start[4:8]
            header = 16 if length == 1 else 8
            if kind in (b"jxlc", b"jxlp"):
                return start[header + 4 * (kind == b"jxlp") :]
            if (length := int.from_bytes(start[8:16]) if length == 1 else length) < header:
                raise EOFError
            stream.seek(length - len(start), io.SEEK_CUR)
    return start
