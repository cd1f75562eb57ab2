"""Camera RAW, developed by rawpy. It is read only."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.photo.formats import RAW, ColourModel
from twinfill.photo.profiles import ADOBE_GAMMA, ADOBE_RGB
from twinfill.photo.raster import Raster

ORIENTATIONS = {3: 3, 5: 8, 6: 6}  # From LibRaw's numbers to EXIF's.
UNKNOWN = "is not a JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG XL, GIF, BMP, PSD or camera RAW photo"


def check(file: Path | bytes, *, expected: bool) -> None:
    """For a file that no other codec takes. `expected` says that its name or its header points to RAW."""
    try:
        size_of(file)
    except ValueError as error:
        raise InputError(
            "is a camera RAW file that is damaged, or too new for rawpy" if expected else UNKNOWN
        ) from error


def size_of(file: Path | bytes) -> Size:
    with _opened(file) as raw:
        return raw.sizes.width, raw.sizes.height


def decode(data: bytes) -> Raster:
    import rawpy

    with _opened(data) as raw:
        raw.unpack()
        samples = raw.postprocess(
            use_camera_wb=True, output_bps=16, output_color=rawpy.ColorSpace.Adobe, gamma=(ADOBE_GAMMA, 0)
        )
    if samples.shape[2] == 1:
        return Raster(RAW, samples, ColourModel.GREY, bits=16)
    return Raster(RAW, samples, ColourModel.RGB, bits=16, implied_profile=ADOBE_RGB)


def preview(path: Path) -> tuple[bytes, int]:
    """The camera's own JPEG, and the EXIF orientation that turns it upright."""
    with _opened(path) as raw:
        data = raw.extract_thumb().data
        if not isinstance(data, bytes):
            raise ValueError("its preview is not a JPEG")
        return data, ORIENTATIONS.get(raw.sizes.flip, 1)


@contextmanager
def _opened(file: Path | bytes) -> Iterator[Any]:
    """With only its header read."""
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            if isinstance(file, Path):
                raw.open_file(str(file))
            else:
                raw.open_buffer(io.BytesIO(file))
            yield raw
    except rawpy.LibRawError as error:
        raise ValueError(error) from error
