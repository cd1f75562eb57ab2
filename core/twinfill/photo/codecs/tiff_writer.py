"""Writing TIFF.

EXIF is itself a TIFF, so the file starts with that block as it is and the pages follow. Nothing in it moves, which
no library manages, and so every maker note survives.
"""

import errno
import struct
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain
from typing import BinaryIO

import numpy as np
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory
from PIL.TiffTags import ASCII, BYTE, IFD, LONG, SHORT, UNDEFINED

from twinfill.photo.codecs.tiff import PHOTOMETRIC, PREMULTIPLIED, STRAIGHT, UNCOMPRESSED
from twinfill.photo.metadata import exif, photoshop
from twinfill.photo.metadata.ifd import Tag, Tags
from twinfill.photo.raster import Raster, with_alpha

EMPTY = b"II*\0\x08\0\0\0"
DEFLATE, DIFFERENCES, FLOATS = 8, 2, 3
STRIP_BYTES = 2**20
MAX_BYTES = 2**32 - 2**26  # Offsets have 32 bits; this leaves room for another page's directory.


def write(raster: Raster, further_pages: Iterable[Raster], file: BinaryIO, *, compress: bool) -> None:
    block = raster.metadata.exif or EMPTY
    order = "<" if block.startswith(b"II") else ">"
    file.write(block)
    link = 4
    for page in chain([raster], further_pages):
        directory = Directory(prefix=block[:2])
        _describe(page, directory)
        _lay_out(page, directory, compress)
        file.write(bytes(file.tell() % 2))
        offset = file.tell()
        _write_page(page, directory, file, order, compress)
        end = file.tell()
        file.seek(link)
        file.write(struct.pack(order + "I", offset))
        file.seek(end)
        link = offset + 2 + 12 * len(directory)


def _describe(raster: Raster, directory: Directory) -> None:
    metadata = raster.metadata
    directory.update(exif.resolution_tags(metadata.dpi))
    if metadata.exif:
        tags = Tags(metadata.exif)
        for tag in tags.first.entries.keys() & exif.DESCRIPTIVE:
            kind = tags.first.entries[tag].kind
            if kind in (BYTE, ASCII, UNDEFINED):
                directory.tagtype[tag] = kind
                directory[tag] = tags.content(tags.first, tag).removesuffix(b"\0" * (kind == ASCII))
            elif kind in (SHORT, LONG, IFD):
                directory.tagtype[tag] = SHORT if kind == SHORT else LONG
                directory[tag] = tags.number(tags.first, tag)
    resources = dict(metadata.photoshop)
    _, iptc = resources.pop(photoshop.IPTC, (b"", b""))
    blocks = {
        Tag.XMP: metadata.xmp,
        Tag.IPTC: iptc,
        Tag.PHOTOSHOP: photoshop.packed(resources),
        Tag.PROFILE: raster.profile,
    }
    directory.update({tag: content for tag, content in blocks.items() if content})


def _lay_out(raster: Raster, directory: Directory, compress: bool) -> None:
    channels = raster.samples.shape[2] + (raster.alpha is not None)
    is_float = raster.samples.dtype.kind == "f"
    layout = {
        Tag.WIDTH: raster.size[0],
        Tag.HEIGHT: raster.size[1],
        Tag.BITS: (8 * raster.samples.itemsize,) * channels,
        Tag.COMPRESSION: DEFLATE if compress else UNCOMPRESSED,
        Tag.PHOTOMETRIC: PHOTOMETRIC[raster.model],
        Tag.ORIENTATION: 1,
        Tag.CHANNELS: channels,
        Tag.ROWS_PER_STRIP: max(STRIP_BYTES // raster.samples[0].nbytes, 1),
        Tag.PLANAR: 1,
        Tag.PREDICTOR: compress and not is_float and DIFFERENCES,
        Tag.EXTRA_CHANNELS: raster.alpha is not None and (PREMULTIPLIED if raster.premultiplied else STRAIGHT),
        Tag.SAMPLE_FORMAT: is_float and (FLOATS,) * channels,
    }
    directory.update({tag: value for tag, value in layout.items() if value})


def _write_page(raster: Raster, directory: Directory, file: BinaryIO, order: str, compress: bool) -> None:
    """Its directory, and then its strips."""
    samples, alpha, rows, offset = raster.samples, raster.alpha, directory[Tag.ROWS_PER_STRIP], file.tell()
    tops = range(0, len(samples), rows)

    def write_directory(lengths: list[int]) -> None:
        directory[Tag.STRIP_LENGTHS] = tuple(lengths)
        directory[Tag.STRIP_OFFSETS] = (0, *accumulate(lengths[:-1]))  # Pillow counts them from the directory's end.
        file.seek(offset)
        file.write(directory.tobytes(offset))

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

    write_directory([0] * len(tops))
    with ThreadPoolExecutor() as pool:
        lengths = [file.write(strip) for strip in (pool.map if compress else map)(coded, tops)]
    if (end := file.tell()) > MAX_BYTES:
        raise OSError(errno.EFBIG, "a TIFF holds at most 4 GB")
    write_directory(lengths)
    file.seek(end)
