"""The file formats, and what each can hold."""

import enum
from dataclasses import dataclass


class ColourModel(enum.StrEnum):
    """What a file's colour channels mean."""

    GREY = "grey"
    RGB = "RGB"
    CMYK = "CMYK"
    LAB = "Lab"


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    bits: int = 8
    """The most to a channel; 32 is floating point."""
    models: tuple[ColourModel, ...] = (ColourModel.RGB,)
    max_side: int = 2**31 - 1
    holds_alpha: bool = True
    holds_hdr: bool = False

    def __reduce__(self) -> str:
        """Pickled by its name in this module, so that it stays the one of its kind."""
        return self.name.split()[-1].upper()


JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    8,
    (ColourModel.GREY, ColourModel.RGB, ColourModel.CMYK),
    65_500,
    holds_alpha=False,
)
PNG = Format("PNG", (".png",), 16, (ColourModel.GREY, ColourModel.RGB), holds_hdr=True)
TIFF = Format("TIFF", (".tif", ".tiff"), 32, tuple(ColourModel))
WEBP = Format("WebP", (".webp",), max_side=16_383)
AVIF = Format("AVIF", (".avif",), 12, max_side=16_384, holds_hdr=True)
HEIC = Format("HEIC", (".heic", ".heif", ".hif"), 12, max_side=16_384, holds_hdr=True)
BMP = Format("BMP", (".bmp",), 8, (ColourModel.GREY, ColourModel.RGB))
PSD = Format("Layered PSD", (".psd",), 16, (ColourModel.GREY, ColourModel.RGB), 30_000)
GIF = Format("GIF", (".gif",))
JXL = Format("JXL", (".jxl",))
RAW = Format(
    "camera RAW",
    (
        *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc", ".mef", ".mos"),
        *(".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
    ),
    16,
)

WRITABLE = (JPEG, PNG, TIFF, WEBP, AVIF, HEIC, BMP, PSD)
EXPORT_FORMATS = {kind.name: kind.suffixes for kind in WRITABLE}
OPEN_SUFFIXES = (*(suffix for kind in (*WRITABLE, GIF, JXL, RAW) for suffix in kind.suffixes), ".mpo")
