"""Plain facts about a fill, light enough to show or send without loading the engine."""

import enum
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask, Point, Size, Tile

KEPT_SHARE = 0.2
"""Lower keeps a neighbour whom a stroke only grazes; higher removes someone who was meant to stay."""


class View(enum.StrEnum):
    """The pictures that a proposal can draw of itself."""

    WARP = "warp"
    """The reference through the bare homography."""
    IMAGE = "image"
    """After the warp and colour are adjusted."""
    CONFIDENCE = "confidence"
    WEIGHT = "weight"


@dataclass(frozen=True, eq=False)
class ReferenceReport:
    """How one reference served. If it could not, `problem` says why, as a phrase to follow its name."""

    name: str
    problem: str | None
    coverage: float
    """The part of the hole that it sees, from 0 to 1."""
    target_points: np.ndarray
    """(matches, 2), in full-size pixels."""
    reference_points: np.ndarray
    layers: np.ndarray
    """(matches,): the depth layer of each, or -1 for one that is far from the hole."""
    clear: float = 0.0
    """The part of the hole that it shows with nothing in the way."""
    set_aside: tuple[Tile, ...] = ()
    """Boolean, over boxes of the reference: what was found in the way, and is not copied."""
    repeats: bool = False
    """Whether it shows only the painted thing again. It may then serve for a swap."""

    @property
    def matches(self) -> int:
        return len(self.target_points)


class ObjectKind(enum.StrEnum):
    PERSON = "person"
    VEHICLE = "vehicle"
    ANIMAL = "animal"
    OTHER = "other"


@dataclass(frozen=True, eq=False)
class SceneObject:
    kind: ObjectKind
    tile: Tile
    """Boolean and full-size. It holds what the object carries, its shadow and reflection, and a margin."""
    removed: bool
    margin: int = 0
    """In pixels."""

    def body(self) -> Mask:
        """Over the tile's box, without the margin."""
        square = np.ones((3, 3), np.uint8)
        return cv2.erode(self.tile.pixels.view(np.uint8), square, iterations=round(0.7 * self.margin)) > 0


@dataclass(frozen=True, eq=False)
class Findings:
    """The objects that were found in a photo of that `size`, from left to right."""

    size: Size
    objects: tuple[SceneObject, ...]
    notes: tuple[str, ...] = ()

    def hole(self) -> Mask:
        """Over the removed objects, and never over a kept one. It may be empty."""
        hole = np.zeros(self.size[::-1], bool)
        for each in self.objects:
            if each.removed:
                hole[each.tile.box.slices] |= each.tile.pixels
        for each in self.objects:
            if not each.removed:
                hole[each.tile.box.slices] &= ~each.body()
        return hole

    def at(self, point: Point) -> int | None:
        """The index of the smallest object there."""
        x, y = map(round, point)
        pixel = Box(x, y, x + 1, y + 1)
        there = [
            index
            for index, each in enumerate(self.objects)
            if pixel.clipped(each.tile.box).area and each.tile.pixels[pixel.within(each.tile.box).slices].any()
        ]
        return min(there, key=lambda index: np.count_nonzero(self.objects[index].tile.pixels), default=None)

    def toggled(self, index: int) -> Self:
        objects = list(self.objects)
        objects[index] = replace(objects[index], removed=not objects[index].removed)
        return replace(self, objects=tuple(objects))

    def keeping(self, mask: Mask) -> Self:
        """Keep all of each object that the mask covers a fair part of, or that holds a fair part of one stroke."""
        count, strokes = cv2.connectedComponents(np.ascontiguousarray(mask).view(np.uint8))
        if count < 2 or not self.objects:
            return self
        under = np.array(
            [np.bincount(strokes[each.tile.box.slices][each.tile.pixels], minlength=count) for each in self.objects]
        )
        stroke_areas = np.maximum(under[:, 1:].sum(0), 1)
        kept = (under[:, 1:].sum(1) > KEPT_SHARE * under.sum(1)) | (under[:, 1:] > KEPT_SHARE * stroke_areas).any(1)
        objects = (
            replace(each, removed=False) if keep else each for each, keep in zip(self.objects, kept, strict=True)
        )
        return replace(self, objects=tuple(objects))
