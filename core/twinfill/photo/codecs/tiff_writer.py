"""Writing TIFF.

EXIF is itself a TIFF, so the file starts with that block as it is and the pages follow. Nothing in it moves, which
no library manages, and so every maker note survives.
"""

import errno
import struct
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import BinaryIO

import numpy as np

from twinfill.photo.codecs.tiff import PHOTOMETRIC, PREMULTIPLIED, STRAIGHT, UNCOMPRESSED
from twinfill.photo.metadata import exif, photoshop
from twinfill.photo.metadata.ifd import (
    LONG,
    SHORT,
    UNDEFINED,
    Tag,
    Tags,
    Value,
    packed_directory,
    resolution_values,
    value_of,
)
from twinfill.photo.picture import Picture, with_alpha

BYTE = 1
DEFLATE, DIFFERENCES, FLOATS = 8, 2, 3
STRIP_BYTES = 2**20
LARGEST_FILE = 2**32 - 2**26  # Offsets have 32 bits; this leaves room for the directory.


def write(picture: Picture, further_pages: Iterable[Picture], file: BinaryIO, *, compress: bool) -> None:
    block = picture.metadata.exif or exif.EMPTY
    order = "<" if block.startswith(b"II") else ">"
    file.write(block)
    link = 4
    for page in chain([picture], further_pages):
        values = _description(page, order) | _layout(page, order, compress) | _strips(page, file, order, compress)
        file.write(bytes(file.tell() % 2))
        offset = file.tell()
        file.write(packed_directory(order, values, offset))
        end = file.tell()
        file.seek(link)
        file.write(struct.pack(order + "I", offset))
        file.seek(end)
        link = offset + 2 + 12 * len(values)


def _description(picture: Picture, order: str) -> dict[int, Value]:
    metadata = picture.metadata
    values = resolution_values(order, metadata.dpi) if metadata.dpi else {}
    if metadata.exif:
        tags = Tags(metadata.exif)
        for tag in tags.first.entries.keys() & exif.DESCRIPTIVE:
            entry = tags.first.entries[tag]
            values[tag] = Value(entry.kind, entry.length, tags.content(tags.first, tag))
    resources = dict(metadata.photoshop)
    _, iptc = resources.pop(photoshop.IPTC, (b"", b""))
    for tag, kind, content in (
        (Tag.XMP, BYTE, metadata.xmp),
        (Tag.IPTC, UNDEFINED, iptc),
        (Tag.PHOTOSHOP, BYTE, photoshop.packed(resources)),
        (Tag.PROFILE, UNDEFINED, picture.profile),
    ):
        if content:
            values[tag] = Value(kind, len(content), content)
    return values


def _layout(picture: Picture, order: str, compress: bool) -> dict[int, Value]:
    channels = picture.samples.shape[2] + (picture.alpha is not None)
    is_float = picture.samples.dtype.kind == "f"
    shorts = {
        Tag.BITS: [8 * picture.samples.itemsize] * channels,
        Tag.COMPRESSION: [DEFLATE if compress else UNCOMPRESSED],
        Tag.PHOTOMETRIC: [PHOTOMETRIC[picture.model]],
        Tag.ORIENTATION: [1],
        Tag.CHANNELS: [channels],
        Tag.PLANAR: [1],
        Tag.PREDICTOR: [DIFFERENCES] if compress and not is_float else [],
        Tag.EXTRA_CHANNELS: [] if picture.alpha is None else [PREMULTIPLIED if picture.premultiplied else STRAIGHT],
        Tag.SAMPLE_FORMAT: [FLOATS] * channels if is_float else [],
    }
    width, height = (value_of(order, LONG, side) for side in picture.size)
    values: dict[int, Value] = {tag: value_of(order, SHORT, *numbers) for tag, numbers in shorts.items() if numbers}
    return values | {Tag.WIDTH: width, Tag.HEIGHT: height}


def _strips(picture: Picture, file: BinaryIO, order: str, compress: bool) -> dict[int, Value]:
    """Write the pixels, and give the tags that say where they are."""
    samples, alpha = picture.samples, picture.alpha
    rows = max(STRIP_BYTES // samples[0].nbytes, 1)

    def coded(top: int) -> bytes:
        strip = with_alpha(samples[top : top + rows], None if alpha is None else alpha[top : top + rows])
        if compress and strip.dtype.kind != "f":
            strip = np.diff(strip, axis=1, prepend=strip.dtype.type(0))
        plain = strip.astype(order + strip.dtype.char, copy=False).tobytes()
        if not compress:
            return plain
        # Differences of a photo hardly repeat, so looking only for runs is as small and twice as fast.
        deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
        return deflater.compress(plain) + deflater.flush()

    offsets, lengths = [], []
    with ThreadPoolExecutor() as pool:
        for strip in (pool.map if compress else map)(coded, range(0, len(samples), rows)):
            offsets.append(file.tell())
            lengths.append(file.write(strip))
            if file.tell() > LARGEST_FILE:
                raise OSError(errno.EFBIG, "a TIFF holds at most 4 GB")
    return {
        Tag.ROWS_PER_STRIP: value_of(order, LONG, rows),
        Tag.STRIP_OFFSETS: value_of(order, LONG, *offsets),
        Tag.STRIP_LENGTHS: value_of(order, LONG, *lengths),
    }
