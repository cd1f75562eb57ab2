"""A map from the target into a reference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Point
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, cross, pixel_grid, transform_points
from twinfill.imaging.sampling import sample
from twinfill.inputs import Nudge

ZOOM_PLACES = 12


@dataclass(frozen=True, eq=False)
class Warp:
    """A point of the target moves by `flow`, then through `homography` into the reference. In full-size pixels."""

    homography: Homography
    frame: Frame
    flow: np.ndarray
    """(height, width, 2), over `frame`."""
    stretch: np.ndarray | None = None
    """How thinly the reference is spread, where that is not plain from the homography."""

    @classmethod
    def planar(cls, homography: Homography, frame: Frame) -> Self:
        return cls(homography, frame, np.zeros((*frame.shape, 2), np.float32))

    def at(self, target_points: Positions) -> Positions:
        flow = sample(self.flow, transform_points(self.frame.from_photo, target_points))
        return transform_points(self.homography, target_points + flow)

    @cached_property
    def reference_points(self) -> Positions:
        """Where each pixel of `frame` lies in the reference."""
        return transform_points(self.homography, self.frame.points + self.flow)

    @cached_property
    def zoom(self) -> float:
        """How many of the reference's pixels lie across one of the target's, about the middle of the frame.

        The flow counts: after a step forward, the far street is enlarged much less than the walls beside it.
        """
        grid = Frame(self.frame.box, (ZOOM_PLACES,) * 2)
        places = self.at(grid.points[2:-2, 2:-2])
        across, down = np.diff(places, axis=1)[1:], np.diff(places, axis=0)[:, 1:]
        return float(np.median(np.abs(cross(across, down))) ** 0.5 / grid.step)

    def flow_to(self, other: "Warp") -> np.ndarray:
        """What would have to be added to the flow to make this the other warp."""
        return transform_points(np.linalg.inv(self.homography), other.reference_points) - self.flow - self.frame.points

    def nudged(self, nudge: Nudge, middle: Point) -> Self:
        forward = np.vstack([cv2.getRotationMatrix2D(middle, -nudge.degrees, nudge.scale), [0, 0, 1]])
        forward[:2, 2] += nudge.right, nudge.down
        back = np.linalg.inv(forward)
        places = transform_points(self.frame.from_photo @ back @ self.frame.to_photo, pixel_grid(self.frame.shape))
        flow = sample(self.flow, places) @ np.asarray(forward[:2, :2].T, np.float32)
        stretch = None if self.stretch is None else sample(self.stretch, places)
        return replace(self, homography=self.homography @ back, flow=flow, stretch=stretch)
