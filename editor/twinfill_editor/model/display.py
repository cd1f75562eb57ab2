"""Photos and fills in the screen's colours, at every power of two that zooming out needs."""

import weakref
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from twinfill.document.fill import Fill
from twinfill.document.state import State
from twinfill.document.tiled_mask import CELL, box_of, cells_over, paste, unpacked
from twinfill.imaging.boxes import Box
from twinfill.imaging.pixels import as_float
from twinfill.photo import Photo, for_display

LEVELS = 8
"""Each is half the size of the one before, down to cells of two pixels."""
CHEQUER = np.array([[255, 214], [214, 255]], np.uint8)
"""What shows through transparency. Its squares are a fixed part of a cell, so fills line up with the photo."""
CHEQUER_SIDE = CELL // 16


class Display:
    """Converting is slow, so whoever brings a photo or a fill calls `prepare` in the background first."""

    def __init__(self, screen_profile: bytes | None = None) -> None:
        self.screen_profile = screen_profile
        self._levels: weakref.WeakKeyDictionary[Photo | Fill, list[np.ndarray]] = weakref.WeakKeyDictionary()

    def prepare(self, photo: Photo, fills: Sequence[Fill] = ()) -> None:
        self._pyramid(photo, photo)
        for fill in fills:
            self._pyramid(fill, photo)

    def prepare_state(self, state: State) -> None:
        self.prepare(state.job.target.photo, [*state.fills, *(layer.fill for layer in state.layers)])
        for shot in state.job.references:
            self.prepare(shot.photo, shot.fills)

    def hand_over(self, photo: Photo, copy: Photo) -> None:
        """What was prepared for a photo serves its copy, and no longer keeps it alive."""
        first, *halves = self._pyramid(photo, photo)
        self._levels[copy] = [copy.pixels if np.may_share_memory(first, photo.pixels) else first, *halves]

    def crop(self, photo: Photo, fills: Sequence[Fill], level: int, box: Box) -> np.ndarray:
        """BGRA pixels of `box`, which is counted in that level's pixels."""
        pixels = cv2.cvtColor(self._pyramid(photo, photo)[level][box.slices], cv2.COLOR_RGB2BGRA)
        side = CELL >> level
        cells = set(cells_over(box, side)) if fills else set()
        for fill in fills:
            for cell in cells.intersection(fill.hole.cells):
                top = fill.places[cell] * side
                square = cv2.cvtColor(self._pyramid(fill, photo)[level][top : top + side], cv2.COLOR_RGB2BGRA)
                paste(square, box_of(cell, side), pixels, box, cover(fill.hole.cells[cell], level))
        return pixels

    def thumbnail(self, photo: Photo, side: int) -> np.ndarray:
        levels = self._pyramid(photo, photo)
        return next((level for level in reversed(levels) if max(level.shape) >= side), levels[0])

    def detail(self, photo: Photo, box: Box, side: int) -> np.ndarray:
        """The photo at a box and a little around it, at about this size."""
        box = box.grown(max(box.size) // 4 + 8).clipped(Box.of(photo.pixels))
        level = min(max((max(box.size) // side).bit_length() - 1, 0), LEVELS - 1)
        left, top, right, bottom = (at >> level for at in box)
        return self._pyramid(photo, photo)[level][top : bottom + 1, left : right + 1].copy()

    def _pyramid(self, source: Photo | Fill, photo: Photo) -> list[np.ndarray]:
        if source not in self._levels:
            # A fill's cells are converted and halved as one tall picture.
            shown = for_display(source.pixels.reshape(-1, *source.pixels.shape[-2:]), photo, self.screen_profile)
            if source.alpha is not None:
                shown = _over_chequer(shown, source.alpha.reshape(shown.shape[:2]))
            levels = [shown]
            while len(levels) < LEVELS:
                levels.append(_halved(levels[-1]))
            self._levels[source] = levels
        return self._levels[source]


@lru_cache(maxsize=1024)
def cover(bits: bytes, level: int) -> np.ndarray:
    """How much of each pixel a cell of a mask covers at one level, up to 255. Never 0 where it covers any."""
    shrunk = unpacked(bits) * np.uint8(255)
    for _ in range(level):
        shrunk = np.maximum(_halved(shrunk), cv2.dilate(shrunk, np.ones((2, 2)), anchor=(0, 0))[::2, ::2].clip(0, 1))
    return shrunk


def _halved(picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    if height % 2 or width % 2:
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _over_chequer(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    rows, columns = (np.arange(length) // CHEQUER_SIDE % 2 for length in alpha.shape)
    chequer = cv2.cvtColor(CHEQUER[:, columns][rows], cv2.COLOR_GRAY2RGB)
    opacity = as_float(alpha)
    return cv2.blendLinear(np.ascontiguousarray(colours), chequer, opacity, 1 - opacity)
