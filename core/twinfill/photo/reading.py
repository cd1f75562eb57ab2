"""The one reader of photos. A file's content decides how it is read, not its name."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyvips

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.photo import icc, vips
from twinfill.photo.atomic import naming_failures
from twinfill.photo.codecs import bmp, heif, jpeg, png, raw, tiff, webp
from twinfill.photo.colour import to_pixels, working_profile
from twinfill.photo.formats import RAW, Model
from twinfill.photo.limits import MOST_FILE_BYTES, check_size
from twinfill.photo.metadata import exif
from twinfill.photo.orientation import turned, upright
from twinfill.photo.picture import Photo, Picture
from twinfill.photo.profiles import ADOBE_RGB

# Each library has its own way to say it.
DAMAGE = (pyvips.Error, OSError, EOFError, ValueError, LookupError, SyntaxError, RuntimeError, struct.error)
VIPS_CODECS = {"jpeg": jpeg, "png": png, "tiff": tiff, "webp": webp, "heif": heif}


def read_photo(path: Path) -> Photo:
    data = read_file(path)
    return _photo_of(data, decode_picture(data, str(path)), Path(path).name)


def decode_photo(data: bytes, name: str) -> Photo:
    return _photo_of(data, decode_picture(data, name), name)


def check_photo(path: Path) -> Size:
    """Refuse at once what the header shows cannot be opened. Gives the size as stored, perhaps not upright."""
    path = Path(path)
    with naming_failures(path, "read"):
        length = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: is {'a folder' if path.is_dir() else 'not an ordinary file'}")
        if length > MOST_FILE_BYTES:
            raise InputError(f"{path}: is over the limit of {MOST_FILE_BYTES // 10**9} GB")
        with path.open("rb"):  # So that a file that may not be read is not taken for an unknown format.
            return _identify(path, length, str(path))[1]


def read_file(path: Path) -> bytes:
    check_photo(path)
    with naming_failures(path, "read"):
        return Path(path).read_bytes()


def decode_picture(data: bytes, name: str) -> Picture:
    decode, _ = _identify(data, len(data), name)
    with _naming_damage(name):
        picture = decode(data)
    usable = picture.model is Model.LAB or icc.describes(picture.profile, picture.samples.shape[2])
    adobe = picture.model is Model.RGB and picture.format is not RAW and exif.says_adobe_rgb(picture.metadata.exif)
    dpi = picture.metadata.dpi or exif.dpi_of(picture.metadata.exif)
    return replace(
        picture,
        samples=upright(picture.samples, picture.orientation),
        alpha=None if picture.alpha is None else upright(picture.alpha, picture.orientation),
        profile=picture.profile if usable else None,
        implied_profile=picture.implied_profile or (ADOBE_RGB if adobe else None),
        metadata=replace(picture.metadata, dpi=dpi and turned(dpi, picture.orientation)),
    )


def _photo_of(data: bytes, picture: Picture, name: str) -> Photo:
    with _naming_damage(name):
        pixels, profile = to_pixels(picture), working_profile(picture)
    return Photo(name, data, pixels, picture.alpha, profile, picture.model is Model.GREY, picture)


def _identify(file: Path | bytes, length: int, name: str) -> tuple[Callable[[bytes], Picture], Size]:
    if not length:
        raise InputError(f"{name}: the file is empty")
    codec = VIPS_CODECS.get(vips.format_of(file))
    named_raw = Path(name).suffix.lower() in RAW.suffixes
    with _naming_damage(name):
        if codec is None and bmp.is_bmp(file):
            codec = bmp
        elif codec is None or (codec is tiff and (named_raw or tiff.wraps_raw(file))):
            raw.check(file, expected=named_raw or codec is tiff)
            codec = raw
        size = codec.size_of(file)
    check_size(name, size)
    return codec.decode, size


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{name}: there is not enough memory to open it") from error
    except DAMAGE as error:
        detail = error.detail if isinstance(error, pyvips.Error) else ""
        reason = detail.partition("\n")[0].rpartition(": ")[2].strip()
        cause = "the file is damaged, cut off or coded in a rare way"
        raise InputError(f"{name}: {cause}" + (f" ({reason})" if reason else "")) from error
