"""WebP. Pillow writes it, since it passes EXIF through untouched."""

import struct
from typing import BinaryIO

import PIL.Image

from twinfill.photo import losses, vips
from twinfill.photo.codecs import trailer
from twinfill.photo.formats import WEBP, ColourModel
from twinfill.photo.metadata import Metadata, exif
from twinfill.photo.raster import Raster, split_alpha, with_alpha

DEFAULT_QUALITY = 95
LOSSY_METHOD, LOSSLESS_EFFORT = 2, {"method": 1, "quality": 0}  # The defaults are far slower, for a few percent.

size_of = vips.size_of


def decode(data: bytes) -> Raster:
    image = vips.load(data)
    samples, alpha = split_alpha(vips.to_array(image), 3)
    block = exif.without_prefix(vips.field(image, "exif-data"))
    end = 8 + int.from_bytes(data[4:8], "little")
    return Raster(
        WEBP,
        samples,
        ColourModel.RGB,
        alpha,
        lossless=_is_lossless(data),
        orientation=exif.orientation_of(block),
        profile=vips.field(image, "icc-profile-data"),
        metadata=Metadata(block, vips.field(image, "xmp-data") or b""),
        left_out=(losses.FURTHER_FRAMES,) * (image.get_n_pages() > 1) + trailer.left_out(data, end),
    )


def encode(raster: Raster, file: BinaryIO, quality: int | None) -> None:
    PIL.Image.fromarray(with_alpha(raster.samples, raster.alpha)).save(
        file,
        "WEBP",
        lossless=raster.lossless,
        exact=True,
        icc_profile=raster.profile,
        exif=raster.metadata.exif,
        xmp=raster.metadata.xmp,
        **(LOSSLESS_EFFORT if raster.lossless else {"method": LOSSY_METHOD, "quality": quality or DEFAULT_QUALITY}),
    )


def _is_lossless(data: bytes) -> bool:
    """Neither library tells."""
    place = 12
    while place + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, place)
        if kind == b"VP8 ":
            return False
        place += 8 + length + length % 2
    return True
