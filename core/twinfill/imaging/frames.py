"""Working copies of a photo: a box of it at some size, and the way between their coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Size
from twinfill.imaging.filters import dilate, resize
from twinfill.imaging.geometry import Homography, Positions, pixel_grid, transform_points
from twinfill.imaging.pixels import as_float
from twinfill.imaging.sampling import sample, sample_mask

THIN, WIDESPREAD = 1.4, 0.15
"""A hole is thin if it touches this many times its own area at the working size, and this part of the frame."""
MIN_KNOWN = 0.4
"""The part of a working pixel that must be known. Less keeps more pixels, each farther off its place."""


@dataclass(frozen=True)
class Frame:
    """A box of a photo, sampled at `size`."""

    box: Box
    size: Size

    @classmethod
    def fitting(cls, box: Box, pixels: float) -> Self:
        """Full size, or less so as to hold about `pixels`."""
        return cls(box, box.scaled_size(min(1.0, (pixels / box.area) ** 0.5)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.size[::-1]

    @property
    def step(self) -> float:
        """The side of one of its pixels, in the photo's."""
        return (self.box.area / (self.size[0] * self.size[1])) ** 0.5

    @cached_property
    def to_photo(self) -> Homography:
        x, y = self.box.width / self.size[0], self.box.height / self.size[1]
        return np.array([[x, 0, self.box.left + (x - 1) / 2], [0, y, self.box.top + (y - 1) / 2], [0, 0, 1]])

    @cached_property
    def from_photo(self) -> Homography:
        return np.linalg.inv(self.to_photo)

    @cached_property
    def points(self) -> Positions:
        """Where each of its pixels lies in the photo."""
        return transform_points(self.to_photo, pixel_grid(self.shape))

    def image(self, photo: Image) -> Image:
        return as_float(resize(photo[self.box.slices], self.size))

    def read(self, values: np.ndarray, places: Positions) -> np.ndarray:
        """A map of this frame, at places in the photo. Beyond the frame a mask is false, and anything else goes on."""
        return (sample_mask if values.dtype == bool else sample)(values, transform_points(self.from_photo, places))

    def known(self, photo: Image, hole: Mask) -> tuple[Image, Mask]:
        """The photo without the hole's pixels, and where that leaves it blank.

        A fence or a net would leave nothing, so pixels that a thin hole only crosses keep the mean of their rest.
        """
        blank, part = self.mask(hole), hole[self.box.slices]
        if self.size == self.box.size or blank.mean() < max(THIN * np.count_nonzero(part) / part.size, WIDESPREAD):
            return self.image(photo) * ~blank[..., None], blank
        known = (~part).view(np.uint8)
        sums = as_float(resize(cv2.copyTo(photo[self.box.slices], known), self.size))
        share = as_float(resize(known * np.uint8(255), self.size))
        blank = share < MIN_KNOWN
        return sums * (~blank / np.maximum(share, MIN_KNOWN))[..., None], blank

    def mask(self, mask: Mask) -> Mask:
        """Every pixel that the mask touches at all, so that nothing under it leaks into a working copy."""
        if self.size == self.box.size:
            return mask[self.box.slices].copy()
        part = mask[self.box.slices]
        for side in self.shape:
            # Whole rows at a time, which is far quicker than `reduceat`.
            edges = np.arange(side + 1) * len(part) // side
            first, last = edges[:-1], np.maximum(edges[1:] - 1, edges[:-1])
            touched = part[first]
            for offset in range(1, int((last - first).max()) + 1):
                touched |= part[np.minimum(first + offset, last)]
            part = np.ascontiguousarray(touched.T)
        return dilate(part, 1)
