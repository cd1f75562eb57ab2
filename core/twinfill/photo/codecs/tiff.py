"""Reading TIFF."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.photo import vips
from twinfill.photo.formats import TIFF, ColourModel
from twinfill.photo.limits import MAX_PIXELS
from twinfill.photo.metadata import Metadata, photoshop
from twinfill.photo.metadata.ifd import Directory, Tag, Tags
from twinfill.photo.orientation import upright
from twinfill.photo.raster import Raster, split_alpha

PHOTOMETRIC = {ColourModel.GREY: 1, ColourModel.RGB: 2, ColourModel.CMYK: 5, ColourModel.LAB: 8}
YCBCR, OTHER_LABS, SENSOR_PHOTOMETRICS = 6, (9, 10), (32803, 34892)
SELECTION, PREMULTIPLIED, STRAIGHT = 0, 1, 2
REDUCED, MASK = 1, 4
UNCOMPRESSED, JPEGS = 1, (6, 7)


def size_of(file: Path | bytes) -> Size:
    with _tags_of(file) as tags:
        return tags.number(tags.first, Tag.WIDTH), tags.number(tags.first, Tag.HEIGHT)


def wraps_raw(file: Path | bytes) -> bool:
    """Most RAW formats are a TIFF whose first picture is only a preview."""
    with _tags_of(file) as tags:
        first = tags.first
        inner = map(tags.directory, tags.numbers(first, Tag.SUB_DIRECTORIES))
        return (
            tags.data[8:11] == b"CR\2"
            or Tag.DNG_VERSION in first.entries
            or tags.number(first, Tag.PHOTOMETRIC) in SENSOR_PHOTOMETRICS
            or any(tags.number(directory, Tag.WIDTH) > tags.number(first, Tag.WIDTH) for directory in inner)
        )


def is_uncompressed(data: bytes) -> bool:
    tags = Tags(data)
    return tags.number(tags.first, Tag.COMPRESSION, UNCOMPRESSED) == UNCOMPRESSED


def further_pages(data: bytes) -> list[int]:
    """Not counting thumbnails, pyramid levels and masks, which show what was removed."""
    tags = Tags(data)
    kinds = [tags.number(directory, Tag.SUBFILE_TYPE) for directory in tags.chain()]
    return [page for page, kind in enumerate(kinds) if page and not kind & (REDUCED | MASK)]


def decode_page(data: bytes, page: int) -> Raster:
    """Upright, and with no metadata but its resolution."""
    raster = decode(data, page)
    alpha = None if raster.alpha is None else upright(raster.alpha, raster.orientation)
    samples = upright(raster.samples, raster.orientation)
    return replace(raster, samples=samples, alpha=alpha, orientation=1, metadata=Metadata(dpi=raster.metadata.dpi))


def decode(data: bytes, page: int = 0) -> Raster:
    tags = Tags(data)
    directory = tags.chain()[page]
    photometric = tags.number(directory, Tag.PHOTOMETRIC)
    # libvips would take these for RGB.
    if photometric in OTHER_LABS or (photometric == YCBCR and tags.number(directory, Tag.COMPRESSION) not in JPEGS):
        raise InputError("its colours are YCbCr or a rare kind of Lab: save it as an RGB TIFF")
    is_lab = photometric == PHOTOMETRIC[ColourModel.LAB]
    extra = tags.numbers(directory, Tag.EXTRA_CHANNELS)
    premultiplied = extra[:1] == (PREMULTIPLIED,)
    image = vips.load(_disguised(data, directory) if is_lab or premultiplied else data, page=page, unlimited=True)
    if image.format not in ("uchar", "ushort", "float"):
        raise InputError("its samples are not 8 or 16-bit unsigned integers or 32-bit floats")
    if image.width * image.height * image.bands > 5 * MAX_PIXELS:
        raise InputError(f"page {page + 1} is too large, at {image.width}x{image.height} in {image.bands} channels")
    model = ColourModel.LAB if is_lab else ColourModel.GREY if image.bands - len(extra) == 1 else vips.model_of(image)
    colours = {ColourModel.GREY: 1, ColourModel.CMYK: 4}.get(model, 3)
    # Photoshop saves selections as further channels, which are not transparency.
    kept = min(colours + (extra[:1] != (SELECTION,)), image.bands)
    samples, alpha = split_alpha(vips.to_array(image[:kept]), colours)
    left_out = ["Its saved selections were left out."] if kept < image.bands else []
    if Tag.PHOTOSHOP_LAYERS in directory.entries:
        left_out.append("Its Photoshop layers were left out: they show what was removed.")
    metadata = Metadata(
        xmp=tags.content(directory, Tag.XMP),
        photoshop=photoshop.parsed(tags.content(directory, Tag.PHOTOSHOP), tags.content(directory, Tag.IPTC)),
        dpi=vips.dpi_of(image) if tags.number(directory, Tag.RESOLUTION_UNIT, 2) > 1 else None,
    )
    return Raster(
        TIFF,
        samples,
        model,
        alpha,
        premultiplied=premultiplied and not is_lab,
        bits=8 * samples.itemsize,
        orientation=vips.field(image, "orientation") or 1,
        profile=vips.field(image, "icc-profile-data"),
        metadata=metadata,
        left_out=tuple(left_out),
    )


def _disguised(data: bytes, directory: Directory) -> bytearray:
    """libvips rounds Lab and premultiplied samples as it reads. Told they are plain RGB, it gives them exactly."""
    tags = Tags(copy := bytearray(data))
    if tags.number(directory, Tag.PHOTOMETRIC) == PHOTOMETRIC[ColourModel.LAB]:
        tags.set_number(directory, Tag.PHOTOMETRIC, PHOTOMETRIC[ColourModel.RGB])
    if entry := directory.entries.get(Tag.EXTRA_CHANNELS):
        tags.overwrite(entry.value)
    return copy


@contextmanager
def _tags_of(file: Path | bytes) -> Iterator[Tags]:
    if isinstance(file, bytes):
        yield Tags(file)
    else:
        with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            yield Tags(mapped)
