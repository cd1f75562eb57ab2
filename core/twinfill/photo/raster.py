"""A photo as its file has it, and as the engine and the window use it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from twinfill.imaging.boxes import Image, Mask, Size
from twinfill.imaging.pixels import white_of
from twinfill.photo.atomic import PUBLIC
from twinfill.photo.formats import PNG, ColourModel, Format
from twinfill.photo.metadata import Metadata

NEARLY_OPAQUE = 0.98  # Lossy formats wobble by a few levels.


@dataclass(frozen=True, eq=False)
class Raster:
    """What a decoder gives and an encoder takes: the file's own channels, and all that describes them."""

    format: Format
    samples: np.ndarray
    """(height, width, channels) of uint8, uint16 or float32, upright, without alpha."""
    model: ColourModel
    alpha: np.ndarray | None = None
    premultiplied: bool = False
    bits: int = 8
    """To a channel, in the file. `samples` span their whole type even so."""
    lossless: bool = True
    orientation: int = 1
    """The EXIF orientation by which the file's rows were turned upright."""
    profile: bytes | None = None
    """The ICC profile in the file."""
    implied_profile: bytes | None = None
    """One made to match what the file says of its colours in some other way."""
    cicp: tuple[int, int] | None = None
    """Primaries and transfer curve, as numbered by ITU-T H.273."""
    metadata: Metadata = field(default_factory=Metadata)
    gain_map: bytes = field(default=b"", repr=False)
    """A JPEG of how much brighter each pixel is on an HDR screen, stored as the file's rows are."""
    left_out: tuple[str, ...] = ()
    """A sentence for each thing in the file that no export carries."""

    @property
    def size(self) -> Size:
        return self.samples.shape[1], self.samples.shape[0]


@dataclass(frozen=True, eq=False)
class Photo:
    """An opened file. Treat its arrays as read-only."""

    name: str
    data: bytes = field(repr=False)
    pixels: Image
    """Upright RGB, in the colour space of `profile`."""
    alpha: np.ndarray | None = None
    profile: bytes | None = field(default=None, repr=False)
    """An RGB ICC profile, or None for sRGB."""
    is_grey: bool = False
    decoded: Raster | None = field(default=None, repr=False)
    permissions: int = PUBLIC
    """The most that a file made from it may allow."""
    is_raw: bool = False

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def original(self) -> Raster:
        """What its file held. One made from arrays counts as a PNG."""
        bits = 8 * self.pixels.itemsize
        return self.decoded or Raster(PNG, self.pixels, ColourModel.RGB, self.alpha, bits=bits, profile=self.profile)

    def without_file(self) -> Self:
        """Enough to fill and show, and light to send to another process."""
        return replace(self, data=b"", decoded=None)


def transparent_part(photo: Photo, *, below: float = NEARLY_OPAQUE) -> Mask:
    """Where the photo's opacity, from 0 to 1, is under `below`."""
    if photo.alpha is None:
        return np.zeros(photo.pixels.shape[:2], bool)
    return photo.alpha < photo.alpha.dtype.type(below * white_of(photo.alpha.dtype))


def with_alpha(samples: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    return samples if alpha is None else np.dstack([samples, alpha])


def split_alpha(channels: np.ndarray, colours: int) -> tuple[np.ndarray, np.ndarray | None]:
    channels = np.atleast_3d(channels)
    alpha = np.ascontiguousarray(channels[..., colours]) if channels.shape[2] > colours else None
    return np.ascontiguousarray(channels[..., :colours]), alpha
