"""A proposal from a reference is a recipe, not a bitmap: a map into that photo, and a colour correction."""

import enum
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from twinfill.adjust.colour import ColourGrid
from twinfill.adjust.finish import Finish, match_finish
from twinfill.align.stereo import WorkingCopy
from twinfill.imaging.boxes import Point
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, pixel_grid, transform_points
from twinfill.imaging.sampling import sample
from twinfill.inputs import Nudge, Reference
from twinfill.window import Window


class Kind(enum.Enum):
    PARALLAX = enum.auto()
    SMOOTH = enum.auto()
    PLANE = enum.auto()
    PINS = enum.auto()
    SWAP = enum.auto()


@dataclass(frozen=True, eq=False)
class Warp:
    """A point of the target moves by `flow`, then through `plane` into the reference. All in full-size pixels."""

    plane: Homography
    frame: Frame
    flow: np.ndarray
    """(height, width, 2), over `frame`."""
    stretch: np.ndarray | None = None
    """How thinly the reference is spread, where that is not plain from `plane`."""

    @classmethod
    def flat(cls, plane: Homography, frame: Frame) -> Self:
        return cls(plane, frame, np.zeros((*frame.shape, 2), np.float32))

    def at(self, here: Positions) -> Positions:
        return transform_points(self.plane, here + sample(self.flow, transform_points(self.frame.from_photo, here)))

    @cached_property
    def there(self) -> Positions:
        """Where each pixel of `frame` lies in the reference."""
        return transform_points(self.plane, self.frame.points + self.flow)

    def nudged(self, nudge: Nudge, middle: Point) -> Self:
        forward = np.vstack([cv2.getRotationMatrix2D(middle, -nudge.degrees, nudge.scale), [0, 0, 1]])
        forward[:2, 2] += nudge.right, nudge.down
        back = np.linalg.inv(forward)
        places = transform_points(self.frame.from_photo @ back @ self.frame.to_photo, pixel_grid(self.frame.shape))
        flow = sample(self.flow, places) @ np.asarray(forward[:2, :2].T, np.float32)
        stretch = None if self.stretch is None else sample(self.stretch, places)
        return replace(self, plane=self.plane @ back, flow=flow, stretch=stretch)


@dataclass(frozen=True, eq=False)
class Source:
    """What the proposals of one reference share, in one window."""

    index: int
    reference: Reference
    window: Window
    copy: WorkingCopy
    lead: Warp
    """Its best alignment."""
    colour: ColourGrid

    @cached_property
    def finish(self) -> Finish:
        return match_finish(self.window, self.reference.image, self.lead.at, self.colour)


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    kind: Kind
    source: Source
    warp: Warp
    colour_strength: float = 1.0
