"""Reading TIFF."""

import io
import math
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import PIL.Image
import pyvips

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.photo import losses, vips
from twinfill.photo.formats import TIFF, ColourModel
from twinfill.photo.likeness import shows_part_of
from twinfill.photo.limits import MAX_PIXELS
from twinfill.photo.metadata import Metadata, photoshop
from twinfill.photo.metadata.ifd import Directory, Tag, Tags
from twinfill.photo.orientation import upright
from twinfill.photo.raster import Raster, split_alpha

PHOTOMETRIC = {ColourModel.GREY: 1, ColourModel.RGB: 2, ColourModel.CMYK: 5, ColourModel.LAB: 8}
YCBCR, OTHER_LABS, SENSOR_PHOTOMETRICS = 6, (9, 10), (32803, 34892)
SELECTION, PREMULTIPLIED, STRAIGHT = 0, 1, 2
REDUCED, MASK = 1, 4
UNCOMPRESSED, OLD_JPEG, JPEG = 1, 6, 7
READABLE = {UNCOMPRESSED, 2, 3, 4, 5, JPEG, 8, 32771, 32773, 32946, 50001}
RARE_COMPRESSIONS = {
    OLD_JPEG: "old-style JPEG",
    34712: "JPEG 2000",
    34887: "LERC",
    34925: "LZMA",
    50000: "Zstandard",
    50002: "JPEG XL",
    52546: "JPEG XL",
}
PILLOW_COMPRESSIONS = {OLD_JPEG, 34925, 50000}
MAX_PREVIEW_SHARE = 0.7  # Of the photo's area. The pages of a scanned document differ by less.
THUMBNAIL_SCALE = 3  # A first page this many times narrower than the second is no picture of its own.
THUMBNAIL_SIDE, THUMBNAIL_SHARE = 320, 1 / 8  # A page within both, of the photo's length, is one whatever it shows.


def size_of(file: Path | bytes) -> Size:
    with _tags_of(file) as tags:
        return _size(tags, tags.chain()[_main_page(tags)])


def _size(tags: Tags, directory: Directory) -> Size:
    return tags.number(directory, Tag.WIDTH), tags.number(directory, Tag.HEIGHT)


def _main_page(tags: Tags) -> int:
    """The first, unless that is a thumbnail of the second: flagged so, or far smaller and of the same shape."""
    first, second, *_ = *tags.chain(), None
    if second is None or tags.number(second, Tag.SUBFILE_TYPE) & (REDUCED | MASK):
        return 0
    (width, height), (full_width, full_height) = _size(tags, first), _size(tags, second)
    is_small = THUMBNAIL_SCALE * width <= full_width and abs(width * full_height - height * full_width) <= full_width
    return int(is_small or bool(tags.number(first, Tag.SUBFILE_TYPE) & REDUCED))


def wraps_raw(file: Path | bytes) -> bool:
    """Most RAW formats are a TIFF whose first picture is only a preview."""
    with _tags_of(file) as tags:
        first = tags.first
        inner = [tags.directory(offset) for offset in tags.numbers(first, Tag.SUB_DIRECTORIES)]
        return (
            tags.data[8:11] == b"CR\2"
            or Tag.DNG_VERSION in first.entries
            or any(tags.number(each, Tag.PHOTOMETRIC) in SENSOR_PHOTOMETRICS for each in (*tags.chain(), *inner))
            or any(tags.number(directory, Tag.WIDTH) > tags.number(first, Tag.WIDTH) for directory in inner)
        )


def is_uncompressed(data: bytes) -> bool:
    tags = Tags(data)
    return tags.number(tags.chain()[_main_page(tags)], Tag.COMPRESSION, UNCOMPRESSED) == UNCOMPRESSED


def further_pages(data: bytes, photo: Raster) -> tuple[list[int], bool]:
    """Those that are pictures of their own, and whether there are previews or pyramid levels of the photo."""
    tags = Tags(data)
    pages = {page: each for page, each in enumerate(tags.chain()) if not tags.number(each, Tag.SUBFILE_TYPE) & MASK}
    pages.pop(_main_page(tags), None)

    def is_preview(page: int) -> bool:
        size = _size(tags, pages[page])
        is_tiny = max(size) <= min(THUMBNAIL_SIDE, THUMBNAIL_SHARE * max(photo.size))
        if is_tiny or tags.number(pages[page], Tag.SUBFILE_TYPE) & REDUCED:
            return True
        # Many programs do not flag their previews. One that cannot be read cannot be copied either.
        try:
            is_small = math.prod(size) < MAX_PREVIEW_SHARE * math.prod(photo.size)
            return is_small and shows_part_of(decode_page(data, page).samples, photo.samples)
        except (InputError, pyvips.Error, OSError):
            return True

    kept = [page for page in pages if not is_preview(page)]
    return kept, len(kept) < len(pages)


def decode_page(data: bytes, page: int) -> Raster:
    """Upright, and with no metadata but its resolution."""
    raster = decode(data, page)
    alpha = None if raster.alpha is None else upright(raster.alpha, raster.orientation)
    samples = upright(raster.samples, raster.orientation)
    return replace(raster, samples=samples, alpha=alpha, orientation=1, metadata=Metadata(dpi=raster.metadata.dpi))


def decode(data: bytes, page: int | None = None) -> Raster:
    tags = Tags(data)
    page = _main_page(tags) if page is None else page
    directory = tags.chain()[page]
    photometric = tags.number(directory, Tag.PHOTOMETRIC)
    compression = tags.number(directory, Tag.COMPRESSION, UNCOMPRESSED)
    if compression not in READABLE:  # libvips would give black for these, with no error.
        data, page = _uncompressed(data, page, compression), 0
    # libvips would take these for RGB.
    elif photometric in OTHER_LABS or (photometric == YCBCR and compression != JPEG):
        raise InputError("its colours are YCbCr or a rare kind of Lab: save it as an RGB TIFF")
    if tags.number(directory, Tag.BITS, 1) not in (1, 2, 4, 8, 16, 32):
        raise InputError(f"its samples have {tags.number(directory, Tag.BITS)} bits, not 8, 16 or 32")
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
    left_out = {losses.SELECTIONS: kept < image.bands, losses.LAYERS: Tag.PHOTOSHOP_LAYERS in directory.entries}
    xmp, resources, iptc = (
        tags.content(directory, tag) or tags.content(tags.first, tag) for tag in (Tag.XMP, Tag.PHOTOSHOP, Tag.IPTC)
    )
    metadata = Metadata(
        xmp=xmp,
        photoshop=photoshop.parsed(resources, iptc),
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
        left_out=losses.those(left_out),
    )


def _uncompressed(data: bytes, page: int, compression: int) -> bytes:
    """The page as a plain TIFF. Pillow has more codecs than libvips, but only 8 bits."""
    tags = Tags(data)
    directory = tags.chain()[page]
    is_plain = (
        tags.number(directory, Tag.PHOTOMETRIC) != PHOTOMETRIC[ColourModel.LAB]
        and Tag.EXTRA_CHANNELS not in directory.entries
    )
    if compression in PILLOW_COMPRESSIONS and tags.number(directory, Tag.BITS) == 8 and is_plain:
        with suppress(OSError, ValueError, PIL.Image.DecompressionBombError), PIL.Image.open(io.BytesIO(data)) as image:
            image.seek(page)
            kept = {key: image.info[key] for key in ("dpi", "icc_profile") if key in image.info}
            image.convert("RGB" if image.mode == "YCbCr" else image.mode).save(
                plain := io.BytesIO(), "TIFF", compression="raw", **kept
            )
            return plain.getvalue()
    name = RARE_COMPRESSIONS.get(compression, f"method {compression}")
    raise InputError(f"its {name} compression cannot be read: save it with ZIP or LZW")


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
