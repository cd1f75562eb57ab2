"""libvips, set up once, and the way between its images and arrays."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from pyvips import Image
from pyvips.vimage import FORMAT_TO_TYPESTR

from twinfill.imaging.boxes import Size
from twinfill.photo.formats import ColourModel

# Its cache would keep every file's bytes alive.
pyvips.cache_set_max(0)
# An Ultra HDR file is then read as the plain JPEG that it also is.
pyvips.operation_block_set("VipsForeignLoadUhdr", True)

File = Path | bytes | bytearray
INTERPRETATIONS = {1: ("b-w", "grey16"), 3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}


def source_of(file: File) -> pyvips.Source:
    if isinstance(file, Path):
        return pyvips.Source.new_from_file(os.fsencode(file))
    return pyvips.Source.new_from_memory(file)


def format_of(file: File) -> str:
    """What libvips takes the content for, such as "jpeg"; empty if it does not know."""
    source = source_of(file)
    loader = pyvips.vips_lib.vips_foreign_find_load_source(source.pointer)
    if loader == pyvips.ffi.NULL:
        pyvips.vips_lib.vips_error_clear()
        return ""
    return pyvips.ffi.string(loader).decode().removeprefix("VipsForeignLoad").removesuffix("Source").lower()


def load(file: File, fail_on: str = "error", **options: Any) -> Image:
    """Reads only the header until pixels are asked for, and fails then if they are cut off."""
    source = source_of(file)
    image = Image.new_from_source(source, "", access="sequential", fail_on=fail_on, **options)
    image._references.append(source)  # pyvips lets the bytes go while libvips still points into them.
    return image


def size_of(file: File, **options: Any) -> Size:
    image = load(file, **options)
    return image.width, image.height


def dpi_of(image: Image) -> tuple[float, float] | None:
    """libvips makes up a resolution for a file that has none, but names a unit only for one that has."""
    return (round(image.xres * 25.4, 3), round(image.yres * 25.4, 3)) if field(image, "resolution-unit") else None


def field(image: Image, name: str) -> Any:
    return image.get(name) if image.get_typeof(name) else None


def model_of(image: Image) -> ColourModel:
    return (
        ColourModel.CMYK if image.interpretation == "cmyk" else ColourModel.GREY if image.bands < 3 else ColourModel.RGB
    )


def to_array(image: Image) -> np.ndarray:
    """Always (height, width, channels)."""
    # In numpy's own memory, whose huge pages save a third of the time that a JPEG takes.
    samples = np.empty((image.height, image.width, image.bands), FORMAT_TO_TYPESTR[image.format])
    image.write(Image.new_from_memory(samples.data, image.width, image.height, image.bands, image.format))
    return samples


def from_array(samples: np.ndarray, alpha: np.ndarray | None = None) -> Image:
    image = Image.new_from_array(np.ascontiguousarray(samples))
    interpretation = INTERPRETATIONS[image.bands][samples.dtype == np.uint16]
    if alpha is not None:
        image = image.bandjoin(Image.new_from_array(np.ascontiguousarray(alpha)))
    return image.copy(interpretation=interpretation)


def with_blobs(image: Image, blobs: dict[str, bytes | None]) -> Image:
    image = image.copy()
    for name, blob in blobs.items():
        if blob:
            image.set_type(pyvips.GValue.blob_type, name, blob)
    return image
