"""EXIF, kept byte for byte but for the pictures hidden in it."""

import io
import re
import struct
import threading
from contextlib import suppress

import PIL.Image
from PIL.TiffTags import LONG

from twinfill.imaging.boxes import Size
from twinfill.photo.metadata.ifd import Tag, Tags

PREFIX = b"Exif\0\0"
INCH, CENTIMETRE = 2, 3
UNCALIBRATED = 0xFFFF
# Some makers overwrite a preview's first byte, so it is not looked for.
JPEG_START = re.compile(rb"(?s).\xd8\xff[\xc0\xc4\xdb\xdd\xe0-\xef\xfe][\x00-\x7f]")
# Blocks that have pictures of their own inside. What else they say is carried apart from EXIF.
CONTAINERS = {Tag.SUB_DIRECTORIES, Tag.XMP, Tag.PHOTOSHOP, Tag.PHOTOSHOP_LAYERS}
# What a TIFF or RAW file's first directory says about the photo, as against how it stores it.
DESCRIPTIVE = {269, 270, 271, 272, 285, 305, 306, 315, 316, 18246, 18249, 33432, Tag.EXIF, 34853, *range(40091, 40096)}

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


def resolution_tags(dpi: tuple[float, float] | None) -> dict[int, float]:
    return {Tag.X_RESOLUTION: dpi[0], Tag.Y_RESOLUTION: dpi[1], Tag.RESOLUTION_UNIT: INCH} if dpi else {}


def minimal(orientation: int, dpi: tuple[float, float] | None) -> bytes:
    block = PIL.Image.Exif()
    block.update(resolution_tags(dpi) | ({} if orientation == 1 else {Tag.ORIENTATION: orientation}))
    return without_prefix(block.tobytes()) if block else b""


def cleaned(exif: bytes, orientation: int, size: Size) -> bytes:
    """With no thumbnail or preview, and true to the rows as they will be stored. Damage shows as struct.error."""
    tags = Tags(data := bytearray(exif))
    details = tags.child(tags.first, Tag.EXIF)
    tags.set_number(tags.first, Tag.ORIENTATION, orientation)
    for directory, width, height in ((tags.first, Tag.WIDTH, Tag.HEIGHT), (details, Tag.PIXEL_WIDTH, Tag.PIXEL_HEIGHT)):
        tags.set_number(directory, width, size[0])
        tags.set_number(directory, height, size[1])
    pictures = _jpegs_in(exif)
    for thumbnail in tags.chain()[1:]:
        strips = zip(*(tags.numbers(thumbnail, tag) for tag in (Tag.STRIP_OFFSETS, Tag.STRIP_LENGTHS)), strict=False)
        pictures += [slice(start, start + length) for start, length in strips]
    for picture in pictures:
        tags.overwrite(picture)
        _forget_length(data, picture.stop - picture.start)
    tags.cut(tags.first, CONTAINERS)
    last = min((picture.start for picture in pictures if not data[picture.start :].strip(b"\0\xff")), default=None)
    return bytes(data[:last])


def _jpegs_in(exif: bytes) -> list[slice]:
    """Every maker hides previews under tags of its own, but they are all JPEG streams."""
    found: list[slice] = []
    for match in JPEG_START.finditer(exif):
        place = match.start() + 2
        if found and place < found[-1].stop:
            continue
        while exif[place : place + 1] == b"\xff" and exif[place + 1 : place + 2] != b"\xda":
            place += 2 + int.from_bytes(exif[place + 2 : place + 4])
        if exif[place : place + 2] == b"\xff\xda":
            end = exif.find(b"\xff\xd9", place)
            found.append(slice(match.start(), len(exif) if end < 0 else end + 2))
    return found


def _forget_length(data: bytearray, length: int) -> None:
    """So that readers of a maker note find no preview, rather than a broken one."""
    for order in "<>":
        entry = struct.pack(order + "HI", LONG, 1)
        data[:] = data.replace(entry + struct.pack(order + "I", length), entry + bytes(4))


def without_maker_note(exif: bytes) -> bytes:
    """Written afresh, and so without any padding either."""
    parsed = PIL.Image.Exif()
    parsed.load(exif)
    parsed.get_ifd(Tag.EXIF).pop(Tag.MAKER_NOTE, None)
    return without_prefix(parsed.tobytes())


def describes_photo(tiff: bytes) -> bool:
    return not DESCRIPTIVE.isdisjoint(Tags(tiff).first.entries)


def gathered_from(file: bytes) -> bytes:
    """The EXIF that a TIFF or RAW file has spread through it, as one block. Exiv2 can move maker notes."""
    import pyexiv2

    # WebP is the simplest carrier that sets no limit on EXIF's length.
    PIL.Image.new("RGB", (1, 1)).save(carrier := io.BytesIO(), "WEBP")
    with _exiv2:
        pyexiv2.set_log_level(4)
        with pyexiv2.ImageData(file) as source, pyexiv2.ImageData(carrier.getvalue()) as destination:
            source.copy_to_another_image(destination, iptc=False, xmp=False, comment=False, icc=False, thumbnail=False)
            block = without_prefix(PIL.Image.open(io.BytesIO(destination.get_bytes())).info.get("exif"))
    if not block:
        return b""
    tags = Tags(data := bytearray(block))
    kept = DESCRIPTIVE | {Tag.ORIENTATION, Tag.X_RESOLUTION, Tag.Y_RESOLUTION, Tag.RESOLUTION_UNIT}
    tags.cut(tags.first, tags.first.entries.keys() - kept)
    return bytes(data) if describes_photo(block) else b""
