"""Writing TIFF, with tifffile.

Only EXIF is placed by hand, since no library copies a maker note that it does not know. EXIF is itself a TIFF, so the
file starts with that block as it is and the pages follow, and none of its offsets move.
"""

import errno
import os
import struct
from collections.abc import Iterable
from mmap import mmap
from typing import BinaryIO

import tifffile
from PIL.TiffTags import ASCII, BYTE, IFD, LONG, SHORT, UNDEFINED

from twinfill.photo.codecs.tiff import PHOTOMETRIC, PREMULTIPLIED, STRAIGHT
from twinfill.photo.metadata import exif, photoshop
from twinfill.photo.metadata.ifd import Tag, Tags
from twinfill.photo.raster import Raster, with_alpha

HEADER_BYTES = 8
MAX_BYTES = 2**32 - 2**26  # Offsets have 32 bits.
# tifffile refuses the tags that point into EXIF. They are written under the unused number before, and renumbered.
STAND_INS: dict[int, int] = {Tag.EXIF: Tag.EXIF - 1, Tag.GPS: Tag.GPS - 1}


def write(raster: Raster, further_pages: Iterable[Raster], file: BinaryIO, *, compress: bool) -> None:
    block = raster.metadata.exif
    with tifffile.TiffWriter(file, byteorder=">" if block.startswith(b"MM") else "<", shaped=False) as writer:
        writer.filehandle.write(block[HEADER_BYTES:] + bytes(len(block) % 2))
        _write_page(writer, raster, compress)
        for page in further_pages:
            _write_page(writer, page, compress)
    file.flush()
    with mmap(file.fileno(), 0) as mapped:
        tags = Tags(mapped)
        for tag, stand_in in STAND_INS.items():
            if entry := tags.first.entries.get(stand_in):
                struct.pack_into(tags.order + "H", mapped, entry.record.start, tag)


def _write_page(writer: tifffile.TiffWriter, raster: Raster, compress: bool) -> None:
    channels, dpi = with_alpha(raster.samples, raster.alpha), raster.metadata.dpi
    if writer.filehandle.tell() + channels.nbytes > MAX_BYTES:
        raise OSError(errno.EFBIG, "a TIFF holds at most 4 GB")
    writer.write(
        channels.squeeze(2) if channels.shape[2] == 1 else channels,
        photometric=PHOTOMETRIC[raster.model],
        planarconfig=None if channels.shape[2] == 1 else "contig",
        extrasamples=[] if raster.alpha is None else [PREMULTIPLIED if raster.premultiplied else STRAIGHT],
        compression="zlib" if compress else None,
        compressionargs={"level": 1} if compress else None,  # Higher levels take far longer for a few percent.
        predictor=compress and channels.dtype.kind != "f",
        maxworkers=os.cpu_count(),
        resolution=dpi,
        resolutionunit="inch" if dpi else None,
        iccprofile=raster.profile,
        software=False,
        metadata=None,
        extratags=_describing(raster),
    )


def _describing(raster: Raster) -> list[tuple]:
    """Each as its number, type, count and value."""
    metadata = raster.metadata
    described: list[tuple] = [(Tag.ORIENTATION, SHORT, 1, 1)]
    if metadata.exif:
        tags = Tags(metadata.exif)
        for tag in tags.first.entries.keys() & exif.DESCRIPTIVE:
            kind = tags.first.entries[tag].kind
            if kind in (BYTE, ASCII, UNDEFINED) and (content := tags.content(tags.first, tag)):
                described.append((tag, kind, len(content), content))
            elif kind in (SHORT, LONG, IFD):
                described.append((STAND_INS.get(tag, tag), min(kind, LONG), 1, tags.number(tags.first, tag)))
    resources = dict(metadata.photoshop)
    _, iptc = resources.pop(photoshop.IPTC, (b"", b""))
    blocks = (
        (Tag.XMP, BYTE, metadata.xmp),
        (Tag.IPTC, UNDEFINED, iptc),
        (Tag.PHOTOSHOP, BYTE, photoshop.packed(resources)),
    )
    return described + [(tag, kind, len(content), content) for tag, kind, content in blocks if content]
