"""Brush strokes that become fills at once: restoring the original, cloning, healing, and painting from a shot.

Each works on a crop around the stroke, so its cost follows the stroke, not the photo nor the fills before it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twinfill.document.fill import Fill, FillKind, crop_photo, cut_fill
from twinfill.document.job import Shot
from twinfill.document.tiled_mask import TiledMask, whole_cells
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Mask, Size, Tile
from twinfill.imaging.filters import dilate
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import as_float, from_float
from twinfill.photo import PSD_REACH, Photo

HEAL_RIM = 3
"""The width of the ring whose tone is carried across a healed stroke. Wider is steadier, and less local."""


class StrokeCrop(NamedTuple):
    box: Box
    """Whole cells of the photo."""
    photo: Photo
    """As it looks now."""
    stroke: TiledMask

    @classmethod
    def around(cls, target: Shot, stroke: TiledMask, margin: int) -> "StrokeCrop":
        box = whole_cells(stroke.box.grown(margin + PSD_REACH)).clipped(stroke.bounds)
        return cls(box, crop_photo(target.photo, target.fills, box), TiledMask.of(stroke.crop(box)))

    def fill(
        self, kind: FillKind, size: Size, feather: int, tiles: Sequence[Tile], alpha: np.ndarray | None = None
    ) -> Fill:
        """From tiles of the crop, for the photo of `size`."""
        return replace(cut_fill(self.photo, self.stroke, feather, tiles, alpha), kind=kind).placed(self.box, size)


def restore(target: Shot, stroke: TiledMask, feather: int) -> Fill:
    crop = StrokeCrop.around(target, stroke, feather)
    original = crop_photo(target.photo, (), crop.box)
    tile = Tile(Box.of(original.pixels), original.pixels)
    return crop.fill(FillKind.RESTORE, stroke.size, feather, [tile], original.alpha)


def clone(target: Shot, stroke: TiledMask, feather: int, offset: tuple[int, int], *, heal: bool) -> Fill:
    """Copy from `offset` pixels away. Healing keeps the copy's detail and takes the tone of its new surroundings."""
    stroke &= TiledMask.of_box(stroke.size, stroke.bounds.shifted(-offset[0], -offset[1]))
    if not stroke:
        raise InputError("The place to copy from lies outside the photo.")
    crop = StrokeCrop.around(target, stroke, feather)
    source_box = crop.box.shifted(*offset).clipped(stroke.bounds)
    source = crop_photo(target.photo, target.fills, source_box).pixels
    box = source_box.shifted(-offset[0], -offset[1]).within(crop.box)
    if heal:
        source = _healed(source, crop.photo.pixels[box.slices], crop.stroke.dilated(feather).crop(box))
    return crop.fill(FillKind.HEAL if heal else FillKind.CLONE, stroke.size, feather, [Tile(box, source)])


def _healed(source: Image, destination: Image, hole: Mask) -> Image:
    """Pérez, Gangnet and Blake's seamless cloning: the difference on the rim, continued as a membrane."""
    rim = dilate(hole, HEAL_RIM) & ~hole
    return from_float(as_float(source) + membrane(as_float(destination) - as_float(source), rim), source.dtype)


def paint(target: Shot, stroke: TiledMask, feather: int, source: Fill) -> Fill:
    """From a reference that has been aligned over the stroke, wherever that shows anything."""
    stroke &= source.hole
    if not stroke:
        raise InputError("That shot does not show this place.")
    crop = StrokeCrop.around(target, stroke, feather)
    pixels = crop_photo(target.photo, (*target.fills, source), crop.box).pixels
    return crop.fill(FillKind.PAINT, stroke.size, feather, [Tile(Box.of(pixels), pixels)])
