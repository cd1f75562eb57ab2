"""The one reader of photos. A file's content decides how it is read, not its name."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import pyvips

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.photo import icc, vips
from twinfill.photo.atomic import PUBLIC, naming_failures, permissions_of
from twinfill.photo.codecs import bmp, gif, head_of, heif, jpeg, jxl, png, psd, raw, tiff, webp
from twinfill.photo.colour import to_pixels, working_profile
from twinfill.photo.formats import RAW, ColourModel
from twinfill.photo.limits import MAX_FILE_BYTES, check_size
from twinfill.photo.metadata import exif
from twinfill.photo.orientation import turned, upright
from twinfill.photo.profiles import ADOBE_RGB
from twinfill.photo.raster import Photo, Raster

# Each library has its own way to say it.
DAMAGE = (
    pyvips.Error,
    AssertionError,
    OSError,
    EOFError,
    ValueError,
    LookupError,
    SyntaxError,
    RuntimeError,
    struct.error,
)
VIPS_CODECS = {"jpeg": jpeg, "png": png, "tiff": tiff, "webp": webp, "heif": heif, "nsgif": gif}
SIGNED_CODECS = {psd.SIGNATURE: psd, jxl.CODESTREAM: jxl, jxl.CONTAINER: jxl}


def read_photo(path: Path) -> Photo:
    data = read_file(path)
    return _photo_of(data, decode_raster(data, str(path)), Path(path).name, permissions_of(path))


def decode_photo(data: bytes, name: str, *, permissions: int = PUBLIC) -> Photo:
    return _photo_of(data, decode_raster(data, name), name, permissions)


def check_photo(path: Path) -> Size:
    """Refuse at once what the header shows cannot be opened. Gives the size as stored, perhaps not upright."""
    path = Path(path)
    with naming_failures(path, "read"):
        length = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: is {'a folder' if path.is_dir() else 'not an ordinary file'}")
        if length > MAX_FILE_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_FILE_BYTES // 10**9} GB")
        with path.open("rb"):  # So that a file that may not be read is not taken for an unknown format.
            return _identify(path, length, str(path))[1]


def is_raw_file(path: Path) -> bool:
    """Whatever it is called, and even if it is too new to be developed."""
    with suppress(*DAMAGE):
        if not path.is_file():
            return False
        if (codec := _codec_of(path)) is tiff:
            return tiff.wraps_raw(path)
        return codec is None and all(raw.size_of(path))
    return False


def read_file(path: Path) -> bytes:
    check_photo(path)
    with naming_failures(path, "read"):
        return Path(path).read_bytes()


def decode_raster(data: bytes, name: str) -> Raster:
    decode, _ = _identify(data, len(data), name)
    with _naming_damage(name):
        raster = decode(data)
    usable = raster.model is ColourModel.LAB or icc.describes(raster.profile, raster.samples.shape[2])
    adobe = raster.model is ColourModel.RGB and raster.format is not RAW and exif.says_adobe_rgb(raster.metadata.exif)
    dpi = raster.metadata.dpi or exif.dpi_of(raster.metadata.exif)
    return replace(
        raster,
        samples=upright(raster.samples, raster.orientation),
        alpha=None if raster.alpha is None else upright(raster.alpha, raster.orientation),
        profile=raster.profile if usable else None,
        implied_profile=raster.implied_profile or (ADOBE_RGB if adobe else None),
        metadata=replace(raster.metadata, dpi=dpi and turned(dpi, raster.orientation)),
    )


def _photo_of(data: bytes, raster: Raster, name: str, permissions: int) -> Photo:
    with _naming_damage(name):
        pixels, profile = to_pixels(raster), working_profile(raster)
    is_grey, is_raw = raster.model is ColourModel.GREY, raster.format is RAW
    return Photo(name, data, pixels, raster.alpha, profile, is_grey, raster, permissions, is_raw)


def _identify(file: Path | bytes, length: int, name: str) -> tuple[Callable[[bytes], Raster], Size]:
    if not length:
        raise InputError(f"{name}: the file is empty")
    if head_of(file)[4:12] == b"ftypavis":
        raise InputError(f"{name}: is an animated AVIF, which cannot be read")
    named_raw = Path(name).suffix.lower() in RAW.suffixes
    with _naming_damage(name):
        codec = _codec_of(file)
        if codec is None or (codec is tiff and (named_raw or tiff.wraps_raw(file))):
            raw.check(file, expected=named_raw or codec is tiff)
            codec = raw
        size = codec.size_of(file)
    check_size(name, size)
    return codec.decode, size


def _codec_of(file: Path | bytes) -> ModuleType | None:
    head = head_of(file)
    signed = next((codec for signature, codec in SIGNED_CODECS.items() if head.startswith(signature)), None)
    return signed or VIPS_CODECS.get(vips.format_of(file)) or (bmp if bmp.is_bmp(file) else None)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{name}: there is not enough memory to open it") from error
    except DAMAGE as error:
        # The details of libvips's errors are shared by all threads, and may be another file's.
        raise InputError(f"{name}: the file is damaged, cut off or coded in a rare way") from error
