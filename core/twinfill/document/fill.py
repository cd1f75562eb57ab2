"""A finished fill, kept as pixels so that it outlives the engine that made it."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.document.tiled_mask import CELL, Cell, TiledMask, box_of, cells_over, paste, unpacked
from twinfill.imaging.boxes import Box, Size, Tile
from twinfill.photo import PSD_REACH, Patch, Photo, filled_alpha


class FillKind(enum.StrEnum):
    REMOVAL = "removal"
    SWAP = "swap"
    SPOT = "spot"
    RESTORE = "restore"
    CLONE = "clone"
    HEAL = "heal"
    PAINT = "paint"


@dataclass(frozen=True, eq=False)
class Fill:
    """New pixels over the cells at a hole, so a wire costs only its own cells. They count only inside the hole."""

    hole: TiledMask
    """The pixels that changed, the feathered band included."""
    places: dict[Cell, int]
    """Where in `pixels` each cell is. These are the hole's cells, and those within `PSD_REACH` of it."""
    pixels: np.ndarray
    """(cells, CELL, CELL, 3), of the photo's type."""
    alpha: np.ndarray | None
    """(cells, CELL, CELL), if the photo has transparency."""
    unfilled_share: float = 0.0
    kind: FillKind = FillKind.REMOVAL

    def patches(self) -> list[Patch]:
        """One for each cell of the hole."""
        patches = []
        for cell, bits in self.hole.cells.items():
            box, index = box_of(cell).clipped(self.hole.bounds), self.places[cell]
            part = box.within(box).slices
            alpha = None if self.alpha is None else self.alpha[index][part]
            patches.append(
                Patch(box, self.pixels[index][part], unpacked(bits)[part], alpha, self.kind is FillKind.SWAP)
            )
        return patches

    def placed(self, box: Box, size: Size) -> "Fill":
        """From a crop of whole cells, back into the photo of `size` from which `box` was cut."""
        right, down = box.left // CELL, box.top // CELL
        cells = {(column + right, row + down): bits for (column, row), bits in self.hole.cells.items()}
        places = {(column + right, row + down): index for (column, row), index in self.places.items()}
        return replace(self, hole=TiledMask(size, cells), places=places)


def opacity_over(box: Box, hole: TiledMask, feather: int) -> np.ndarray:
    """How much of a fill shows: all of it in the hole, fading to none across the band that the feather adds."""
    inside = hole.crop(box)
    if not feather:
        return inside.astype(np.float32)
    distance = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    nearness = np.maximum(1 - distance / np.float32(feather + 1), 0)
    return nearness * nearness * (3 - 2 * nearness)


def cut_fill(
    photo: Photo, hole: TiledMask, feather: int, tiles: Sequence[Tile], alpha: np.ndarray | None = None
) -> Fill:
    """Keep full-size `tiles`, which filled `hole` widened by `feather`.

    The photo's transparency is continued across the hole, unless the new `alpha` is given at the photo's size.
    """
    widened = hole.dilated(feather)
    places = {cell: index for index, cell in enumerate(sorted(widened.cells_within(PSD_REACH)))}
    old_alpha = None if photo.alpha is None else _stacked(photo.alpha, places)
    fill = Fill(widened, places, _stacked(photo.pixels, places), old_alpha)
    for tile in tiles:
        planes = [(fill.pixels, photo.pixels, tile.pixels)]
        if fill.alpha is not None and photo.alpha is not None:
            new = filled_alpha(photo.alpha, widened.to_array(), tile.box) if alpha is None else alpha[tile.box.slices]
            planes.append((fill.alpha, photo.alpha, new))
        opacity = np.where(widened.crop(tile.box), opacity_over(tile.box, hole, feather), 1) if feather else None
        for cell in set(cells_over(tile.box)) & places.keys():
            shared = box_of(cell).clipped(tile.box)
            in_cell, in_tile = shared.within(box_of(cell)).slices, shared.within(tile.box).slices
            for stack, before, after in planes:
                old, new = before[shared.slices], after[in_tile]
                mixed = new if opacity is None else _mixed(old, new, opacity[in_tile])
                # Tiles may overlap, and each holds the photo where it has nothing to say.
                np.copyto(stack[places[cell]][in_cell], mixed, where=new != old)
    return fill


def lay_fills(fills: Iterable[Fill], box: Box, onto: Photo, *, past_the_hole: bool = False) -> None:
    """Paint `fills`, in order, onto a writable copy of one box of their photo."""
    for fill in fills:
        for cell in fill.places if past_the_hole else fill.hole.cells:
            if box_of(cell).clipped(box).area:
                inside = None if past_the_hole else unpacked(fill.hole.cells[cell])
                for stack, plane in ((fill.pixels, onto.pixels), (fill.alpha, onto.alpha)):
                    if stack is not None and plane is not None:
                        paste(stack[fill.places[cell]], box_of(cell), plane, box, inside)


def crop_photo(photo: Photo, fills: Iterable[Fill], box: Box) -> Photo:
    """One box of the photo, as it looks under `fills`."""
    pixels, alpha = photo.pixels[box.slices].copy(), None if photo.alpha is None else photo.alpha[box.slices].copy()
    crop = replace(photo.without_file(), pixels=pixels, alpha=alpha)
    lay_fills(fills, box, crop)
    return crop


def as_patches(fills: Iterable[Fill]) -> list[Patch]:
    """One patch for each cell of each fill."""
    return [patch for fill in fills for patch in fill.patches()]


def as_layers(photo: Photo, fills: Sequence[Fill]) -> list[Patch]:
    """One patch for each fill, with its pixels a little past its hole."""
    layers = []
    for count, fill in enumerate(fills):
        box = fill.hole.box.grown(PSD_REACH).clipped(fill.hole.bounds)
        crop = crop_photo(photo, fills[:count], box)
        lay_fills([fill], box, crop, past_the_hole=True)
        layers.append(Patch(box, crop.pixels, fill.hole.crop(box), crop.alpha, fill.kind is FillKind.SWAP))
    return layers


def _stacked(picture: np.ndarray, places: dict[Cell, int]) -> np.ndarray:
    stack = np.empty((len(places), CELL, CELL, *picture.shape[2:]), picture.dtype)
    for square, cell in zip(stack, places, strict=True):
        part = picture[box_of(cell).slices]
        height, width = part.shape[:2]
        square[:height, :width] = part
        # Repeating the photo's edge keeps shrunken copies of the cell right.
        square[:height, width:] = part[:, -1:]
        square[height:] = square[height - 1]
    return stack


def _mixed(old: np.ndarray, new: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    opacity = opacity[..., None] if old.ndim == 3 else opacity
    mixed = new * opacity + old * (1 - opacity)
    return (mixed if old.dtype.kind == "f" else np.rint(mixed)).astype(old.dtype)
