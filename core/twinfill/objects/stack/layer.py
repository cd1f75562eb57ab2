"""A shot in the form in which it is compared with others."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.geometry import Positions
from twinfill.imaging.sampling import sample, sample_mask

VISIBLE = 14
"""The difference, in levels, from which two shots show different things. Lower takes noise for change."""


@dataclass(frozen=True, eq=False)
class Layer:
    """One shot, in the stack's frame and the target's tones."""

    image: np.ndarray
    """uint8 levels, in which one difference is about as visible in any photo."""
    valid: Mask
    darkest: np.ndarray
    """Within a pixel or so. With `lightest`, it lets a comparison forgive a slip."""
    lightest: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, valid: Mask, slack: int = 1) -> Self:
        soft, square = cv2.GaussianBlur(image, (3, 3), 0), np.ones((2 * slack + 1,) * 2, np.uint8)
        return cls(soft, valid, cv2.erode(soft, square), cv2.dilate(soft, square))

    def part(self, box: Box) -> "Layer":
        return Layer(*(each[box.slices] for each in (self.image, self.valid, self.darkest, self.lightest)))

    def sampled(self, places: Positions) -> "Layer":
        image, darkest, lightest = (sample(each, places) for each in (self.image, self.darkest, self.lightest))
        return Layer(image, sample_mask(self.valid, places), darkest, lightest)

    def difference(self, other: "Layer") -> np.ndarray:
        """uint8: how far either's colour lies outside all that the other has near by."""
        beyond = cv2.max(self._beyond(other), other._beyond(self))
        red, green, blue = cv2.split(beyond)
        return cv2.max(cv2.max(red, green), blue)

    def _beyond(self, other: "Layer") -> np.ndarray:
        return cv2.max(cv2.subtract(self.image, other.lightest), cv2.subtract(other.darkest, self.image))
