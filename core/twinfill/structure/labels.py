"""The labelling: which transform each pixel of the hole is copied through."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.structure.level import Level, at
from twinfill.structure.transforms import Transforms

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Labels:
    level: Level
    chosen: np.ndarray
    """(h, w) int32: an index into `transforms`, or `UNLABELLED`."""
    transforms: Transforms
    """Of the photo, so that they hold at every size."""
    families: np.ndarray

    def at(self, frame: Frame, points: Positions) -> np.ndarray:
        """The labels at another frame's points. Just outside the hole, those of the nearest pixel in it."""
        widened = cv2.dilate(self.chosen.astype(np.float32), np.ones((3, 3), np.uint8)).astype(np.int32)
        chosen = np.where(self.level.hole, self.chosen, widened)
        return at(chosen, transform_points(self.level.from_photo @ frame.to_photo, points))

    def enlarged(self, level: Level) -> "Labels":
        """Eq. 25."""
        chosen = np.full(level.hole.shape, UNLABELLED, np.int32)
        chosen[level.hole] = self.at(level.frame, level.inside)
        return Labels(level, chosen, self.transforms, self.families)
