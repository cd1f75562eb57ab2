"""BMP. Pillow reads it; OpenCV writes it, since Pillow's header would not declare alpha."""

import io
import struct
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from twinfill.imaging.boxes import Size
from twinfill.photo.codecs.png import INCHES_PER_METRE
from twinfill.photo.formats import BMP, ColourModel
from twinfill.photo.metadata import Metadata
from twinfill.photo.raster import Raster, split_alpha, with_alpha

RESOLUTION_OFFSET = 38


def is_bmp(file: Path | bytes) -> bool:
    try:
        size_of(file)
    except (SyntaxError, OSError):
        return False
    return True


def size_of(file: Path | bytes) -> Size:
    with BmpImageFile(file if isinstance(file, Path) else io.BytesIO(file)) as image:
        return image.size


def decode(data: bytes) -> Raster:
    image = BmpImageFile(io.BytesIO(data))
    is_grey = image.mode in ("1", "L")
    channels = np.array(image.convert("L" if is_grey else "RGBA" if image.has_transparency_data else "RGB"))
    samples, alpha = split_alpha(channels, 1 if is_grey else 3)
    dpi = image.info.get("dpi", (0, 0))
    return Raster(
        BMP,
        samples,
        ColourModel.GREY if is_grey else ColourModel.RGB,
        alpha,
        metadata=Metadata(dpi=dpi if all(dpi) else None),
    )


def encode(raster: Raster, file: BinaryIO, quality: int | None) -> None:
    samples = cv2.cvtColor(raster.samples, cv2.COLOR_RGB2BGR) if raster.model is ColourModel.RGB else raster.samples
    _, coded = cv2.imencode(".bmp", with_alpha(samples, raster.alpha))
    struct.pack_into("<ii", coded, RESOLUTION_OFFSET, *raster.metadata.whole_dots(INCHES_PER_METRE))
    file.write(coded)
