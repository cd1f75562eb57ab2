"""How common each colour is in each part of a picture. What is merely misaligned has the scene's own colours."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from twinfill.imaging.boxes import Mask

BINS = (14, 10, 10)
"""Of luma and the two chromas."""
CHROMA_RANGE = 45
FLOOR = 2e-4
"""The density of a colour that was never seen."""
RARE, COMMON = 6e-4, 4e-3
"""Densities at which a colour is wholly foreign, and wholly at home."""
MAX_SAMPLES = 30_000

_LUMA = np.arange(256) * BINS[0] // 256
_CHROMA = np.clip((np.arange(256) - 128 + CHROMA_RANGE) * BINS[1] // (2 * CHROMA_RANGE), 0, BINS[1] - 1)
_BIN_PARTS = np.stack([_LUMA * BINS[1] * BINS[2], _CHROMA * BINS[2], _CHROMA], 1).astype(np.int32)[None]


@dataclass(frozen=True, eq=False)
class ColourDensity:
    """A smoothed histogram for each cell of a grid over the picture."""

    table: np.ndarray
    starts: np.ndarray
    """For each pixel, where its cell's histogram starts in the table."""

    @classmethod
    def of(cls, image: np.ndarray, where: Mask, cells: int = 1) -> Self:
        """Of a uint8 picture's colours, with `cells` along its longer side."""
        height, width = where.shape
        rows, columns = (max(round(cells * side / max(where.shape)), 1) for side in where.shape)
        cell = (np.arange(height) * rows // height)[:, None] * columns + np.arange(width) * columns // width
        starts = (cell * np.prod(BINS)).astype(np.int32)
        stride = int((np.count_nonzero(where) / MAX_SAMPLES) ** 0.5) + 1
        sampled = np.s_[::stride, ::stride]
        entries = (starts[sampled] + _bins(image[sampled]))[where[sampled]]
        counts = np.bincount(entries, minlength=rows * columns * np.prod(BINS)).reshape(rows, columns, *BINS)
        smooth = gaussian_filter(counts.astype(np.float32), (0.8, 0.8, 0.6, 0.6, 0.6), truncate=3)
        # A cell with few samples of its own takes after the whole picture.
        smooth += 0.05 * smooth.mean((0, 1)) + 1e-9
        return cls((smooth / smooth.sum((2, 3, 4), keepdims=True)).ravel() + np.float32(FLOOR), starts)

    def at(self, image: np.ndarray) -> np.ndarray:
        return self.table[self.starts + _bins(image)]

    def foreignness(self, image: np.ndarray) -> np.ndarray:
        """From 0 for a common colour to 1 for one that is all but absent."""
        return np.clip(np.log(COMMON / self.at(image)) / np.float32(np.log(COMMON / RARE)), 0, 1)


def _bins(image: np.ndarray) -> np.ndarray:
    luma, red, blue = cv2.split(cv2.LUT(cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2YCrCb), _BIN_PARTS))
    return luma + red + blue
