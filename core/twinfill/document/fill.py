"""A finished fill, kept as pixels so that it outlives the engine that made it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from twinfill.document.tiled_mask import CELL, Cell, TiledMask, box_of, cells_over, paste, unpacked
from twinfill.imaging.boxes import Box, Tile
from twinfill.photo import Patch, Photo, filled_alpha


@dataclass(frozen=True, eq=False)
class Fill:
    """The photo as it looks after a fill, over each cell that the hole touches. A wire costs only its own cells."""

    hole: TiledMask
    """The pixels that changed, the feathered band included."""
    pixels: np.ndarray
    """(cells, CELL, CELL, 3), of the photo's type and in the order of `places`."""
    alpha: np.ndarray | None
    """(cells, CELL, CELL), if the photo has transparency."""
    unfilled_share: float = 0.0

    @cached_property
    def places(self) -> dict[Cell, int]:
        return {cell: index for index, cell in enumerate(sorted(self.hole.cells))}

    def patches(self) -> list[Patch]:
        """One for each cell."""
        patches = []
        for cell, index in self.places.items():
            box = box_of(cell).clipped(self.hole.bounds)
            part = box.within(box).slices
            alpha = None if self.alpha is None else self.alpha[index][part]
            patches.append(Patch(box, self.pixels[index][part], unpacked(self.hole.cells[cell])[part], alpha))
        return patches


def opacity_over(box: Box, hole: TiledMask, feather: int) -> np.ndarray:
    """How much of a fill shows: all of it in the hole, fading to none across the band that the feather adds."""
    inside = hole.crop(box)
    if not feather:
        return inside.astype(np.float32)
    distance = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    nearness = np.maximum(1 - distance / np.float32(feather + 1), 0)
    return nearness * nearness * (3 - 2 * nearness)


def cut_fill(photo: Photo, hole: TiledMask, feather: int, tiles: Sequence[Tile], unfilled_share: float = 0.0) -> Fill:
    """Keep the engine's full-size `tiles`, which filled `hole` widened by `feather`."""
    widened = hole.dilated(feather)
    alpha = None if photo.alpha is None else _stacked(photo.alpha, widened)
    fill = Fill(widened, _stacked(photo.pixels, widened), alpha, unfilled_share)
    for tile in tiles:
        layers = [(fill.pixels, tile.pixels)]
        if alpha is not None and photo.alpha is not None:
            layers.append((alpha, filled_alpha(photo.alpha, widened.to_array(), tile.box)))
        opacity = opacity_over(tile.box, hole, feather) if feather else None
        for cell in set(cells_over(tile.box)) & widened.cells.keys():
            shared = box_of(cell).clipped(tile.box)
            in_cell, in_tile = shared.within(box_of(cell)).slices, shared.within(tile.box).slices
            for stack, new in layers:
                old = stack[fill.places[cell]][in_cell]
                old[...] = new[in_tile] if opacity is None else _mixed(old, new[in_tile], opacity[in_tile])
    return fill


def lay_fills(fills: Iterable[Fill], box: Box, pixels: np.ndarray, alpha: np.ndarray | None) -> None:
    """Paint `fills`, in order, onto writable copies of one box of their photo."""
    for fill in fills:
        for cell, index in fill.places.items():
            paste(fill.pixels[index], box_of(cell), pixels, box)
            if alpha is not None and fill.alpha is not None:
                paste(fill.alpha[index], box_of(cell), alpha, box)


def as_patches(fills: Iterable[Fill]) -> list[Patch]:
    """One patch for each cell of each fill."""
    return [patch for fill in fills for patch in fill.patches()]


def as_layers(photo: Photo, fills: Sequence[Fill]) -> list[Patch]:
    """One patch for each fill, with the photo as it then was around the hole."""
    layers = []
    for count, fill in enumerate(fills, 1):
        box = fill.hole.box
        pixels = photo.pixels[box.slices].copy()
        alpha = None if photo.alpha is None else photo.alpha[box.slices].copy()
        lay_fills(fills[:count], box, pixels, alpha)
        layers.append(Patch(box, pixels, fill.hole.crop(box), alpha))
    return layers


def _stacked(picture: np.ndarray, hole: TiledMask) -> np.ndarray:
    stack = np.empty((len(hole.cells), CELL, CELL, *picture.shape[2:]), picture.dtype)
    for square, cell in zip(stack, sorted(hole.cells), strict=True):
        part = picture[box_of(cell).slices]
        height, width = part.shape[:2]
        square[:height, :width] = part
        # Repeating the photo's edge keeps shrunken copies of the cell right.
        square[:height, width:] = part[:, -1:]
        square[height:] = square[height - 1]
    return stack


def _mixed(old: np.ndarray, new: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    opacity = opacity[..., None] if old.ndim == 3 else opacity
    mixed = np.where(new == old, old, new * opacity + old * (1 - opacity))
    return mixed if old.dtype.kind == "f" else np.rint(mixed)
