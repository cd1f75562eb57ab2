"""EXIF, kept byte for byte but for the pictures hidden in it."""

import io
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from mmap import mmap

import PIL.Image
from PIL.ExifTags import Base

from twinfill.imaging.boxes import Size
from twinfill.photo.metadata.ifd import Tag, Tags
from twinfill.photo.metadata.previews import find_previews

PREFIX = b"Exif\0\0"
INCH, CENTIMETRE = 2, 3
SRGB, UNCALIBRATED = 1, 0xFFFF
COLOUR_TAGS = {Base.WhitePoint, Base.PrimaryChromaticities}
# Blocks that have pictures of their own inside. What else they say is carried apart from EXIF.
CONTAINERS = {Tag.SUB_DIRECTORIES, Tag.XMP, Tag.PHOTOSHOP, Tag.PHOTOSHOP_LAYERS}
# What a TIFF or RAW file's first directory says about the photo, as against how it stores it.
DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.PageName, Base.Software, Base.DateTime),
    *(Base.Artist, Base.HostComputer, Base.Rating, Base.RatingPercent, Base.Copyright, Tag.EXIF, Tag.GPS),
    *range(Base.XPTitle, Base.XPSubject + 1),
}

_exiv2 = threading.Lock()


def without_prefix(block: bytes | None) -> bytes:
    block = (block or b"").removeprefix(PREFIX)
    return block if block[:4] in (b"II*\0", b"MM\0*") else b""


def orientation_of(exif: bytes) -> int:
    with suppress(struct.error):
        tags = Tags(exif)
        if 1 <= (orientation := tags.number(tags.first, Tag.ORIENTATION)) <= 8:
            return orientation
    return 1


def dpi_of(exif: bytes) -> tuple[float, float] | None:
    with suppress(struct.error, ValueError, ZeroDivisionError, KeyError):
        tags = Tags(exif)
        (x, per_x), (y, per_y) = (tags.numbers(tags.first, tag) for tag in (Tag.X_RESOLUTION, Tag.Y_RESOLUTION))
        per_inch = {INCH: 1.0, CENTIMETRE: 2.54}[tags.number(tags.first, Tag.RESOLUTION_UNIT, INCH)]
        return (abs(x / per_x) * per_inch, abs(y / per_y) * per_inch) if x and y else None
    return None


def says_adobe_rgb(exif: bytes) -> bool:
    """Cameras declare it by the interoperability index R03, with no profile."""
    with suppress(struct.error):
        tags = Tags(exif)
        details = tags.child(tags.first, Tag.EXIF)
        index = tags.content(tags.child(details, Tag.INTEROPERABILITY), 1)
        return index.startswith(b"R03") and tags.number(details, Tag.COLOUR_SPACE, UNCALIBRATED) == UNCALIBRATED
    return False


def minimal(orientation: int, dpi: tuple[float, float] | None) -> bytes:
    block = PIL.Image.Exif()
    if dpi:
        block.update({Tag.X_RESOLUTION: dpi[0], Tag.Y_RESOLUTION: dpi[1], Tag.RESOLUTION_UNIT: INCH})
    if orientation != 1:
        block[Tag.ORIENTATION] = orientation
    return without_prefix(block.tobytes()) if block else b""


def cleaned(
    exif: bytes, orientation: int, size: Size, colour_space: int | None, is_kept: Callable[[str], bool]
) -> bytes:
    """With no preview, and true to the pixels as they will be stored. Damage shows as struct.error.

    `colour_space` is None if the camera's tags for it still hold. `is_kept` chooses among the keywords.
    """
    tags = Tags(data := bytearray(exif))
    details = tags.child(tags.first, Tag.EXIF)
    interoperability = tags.child(details, Tag.INTEROPERABILITY)
    previews = find_previews(exif)
    for part in (*previews.pictures, *previews.lengths):
        tags.overwrite(part)

    tags.set_number(tags.first, Tag.ORIENTATION, orientation)
    for directory, width, height in ((tags.first, Tag.WIDTH, Tag.HEIGHT), (details, Tag.PIXEL_WIDTH, Tag.PIXEL_HEIGHT)):
        tags.set_number(directory, width, size[0])
        tags.set_number(directory, height, size[1])
    if colour_space and details:
        tags.set_number(details, Tag.COLOUR_SPACE, colour_space)
        tags.cut(details, {Tag.GAMMA})
        if colour_space == SRGB and interoperability and tags.content(interoperability, 1).startswith(b"R03"):
            tags.overwrite(interoperability.entries[1].value, b"R98")
    keywords = tags.content(tags.first, Tag.WINDOWS_KEYWORDS).decode("utf-16-le", "ignore").rstrip("\0").split(";")
    if not all(map(is_kept, keywords)):
        kept = ";".join(filter(is_kept, keywords)).encode("utf-16-le")
        tags.overwrite(tags.first.entries[Tag.WINDOWS_KEYWORDS].value, kept)
    tags.cut(tags.first, CONTAINERS | COLOUR_TAGS if colour_space else CONTAINERS)

    # A preview at the end is cut off, unless a tag's value lies there.
    trailing = (part.start for part in previews.pictures if not data[part.start :].strip(b"\0\xff"))
    return bytes(data[: max(min(trailing, default=len(data)), previews.end_of_tags)])


def without_maker_note(exif: bytes) -> bytes:
    """Written afresh, and so without any padding either."""
    parsed = PIL.Image.Exif()
    parsed.load(exif)
    parsed.get_ifd(Tag.EXIF).pop(Tag.MAKER_NOTE, None)
    return without_prefix(parsed.tobytes())


def describes_photo(tiff: bytes) -> bool:
    return not DESCRIPTIVE.isdisjoint(Tags(tiff).first.entries)


def gathered_from(file: bytes | mmap) -> bytes:
    """The EXIF that a TIFF or RAW file has spread through it, as one block. Exiv2 can move maker notes."""
    import exiv2

    # WebP is the simplest carrier that sets no limit on EXIF's length.
    PIL.Image.new("RGB", (1, 1)).save(carrier := io.BytesIO(), "WEBP")
    empty = carrier.getvalue()
    with _exiv2:
        exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
        try:
            source, destination = exiv2.ImageFactory.open(file), exiv2.ImageFactory.open(empty)
            source.readMetadata()
            destination.setExifData(source.exifData())
            destination.writeMetadata()
        except exiv2.Exiv2Error as error:
            raise ValueError(error) from error
        block = without_prefix(PIL.Image.open(io.BytesIO(bytes(destination.io().mmap()))).info.get("exif"))
    if not block:
        return b""
    tags = Tags(data := bytearray(block))
    kept = DESCRIPTIVE | {Tag.ORIENTATION, Tag.X_RESOLUTION, Tag.Y_RESOLUTION, Tag.RESOLUTION_UNIT}
    tags.cut(tags.first, tags.first.entries.keys() - kept)
    return bytes(data) if describes_photo(block) else b""
