"""Objects and heads that the engine has found, as masks that the window can draw, click and add to the hole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point, Size, Tile


@dataclass(frozen=True, eq=False)
class FoundObject:
    outline: TiledMask
    mask: TiledMask
    """What it adds to the hole."""
    core: TiledMask
    """The part of its outline that no other's mask covers. It is taken when most of this is in the hole."""
    removed: bool
    """At first."""

    @property
    def centre(self) -> Point:
        left, top, right, bottom = self.outline.box
        return (left + right) / 2, (top + bottom) / 2


def found_objects(size: Size, found: Sequence[tuple[Tile, Tile, bool]]) -> list[FoundObject]:
    """From the outline and the mask of each, and whether it is removed."""
    masks = [TiledMask.of_tiles(size, [mask]) for _, mask, _ in found]
    objects = []
    for (tile, _, removed), mask in zip(found, masks, strict=True):
        outline = TiledMask.of_tiles(size, [tile])
        core = reduce(TiledMask.__sub__, (other & outline for other in masks if other is not mask), outline)
        objects.append(FoundObject(outline, mask, core or outline, removed))
    return objects
