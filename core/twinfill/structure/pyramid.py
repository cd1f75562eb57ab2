"""The photo around a hole, at the working sizes of the pyramid."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur, gradient_magnitude, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import as_float, grey
from twinfill.imaging.resampling import resample_outside

GRADIENT_WEIGHT = 2.0
"""The paper's beta."""
EDGE_SCALE = 2.0
"""Brings the grey gradient to the size of a difference summed over three colours."""
WHITE_QUANTILE = 0.95
"""Higher lets a lamp near the hole dim everything else into one flat tone."""
HEADROOM = 16
"""In whites. Highlights are matched up to it; past it they would swamp every sum."""


@dataclass(frozen=True, eq=False)
class MaskedPhoto:
    """The target, of which nothing under the hole is ever read."""

    pixels: Image
    hole: Mask
    barred: Mask
    """The hole, and what the user says must never be copied."""
    fringe: int
    """So many pixels around the hole still show the removed object's soft edge."""

    def read(self, frame: Frame) -> tuple[Image, Mask]:
        """The frame's picture, from known pixels alone, and where there were enough of them. Elsewhere it is black."""
        if frame.size != frame.box.size:
            return resample_outside(self.pixels, self.hole, frame.points, frame.step)
        picture, hole = frame.image(self.pixels), self.hole[frame.box.slices]
        picture[hole] = 0
        return picture, ~hole


@dataclass(frozen=True, eq=False)
class PyramidLevel:
    frame: Frame
    picture: np.ndarray
    """(h, w, 4): the colours and beta times the gradient's magnitude (eq. 22). Smooth where nothing is known."""
    hole: Mask
    """What is to be filled."""
    known: Mask
    source: Mask
    """What may be copied."""
    white: float = 1.0
    """The photo's value that is 1 in `picture`."""

    @classmethod
    def of(cls, original: MaskedPhoto, box: Box, frame: Frame) -> Self:
        """The level that fills the holes in `box`."""
        fringe = math.ceil(original.fringe / frame.step)
        missing = dilate(frame.mask(original.hole), fringe)
        source = ~missing if original.barred is original.hole else ~missing & ~frame.mask(original.barred)
        corners = transform_points(frame.from_photo, np.reshape(box, (2, 2)) - 0.5)
        near = (
            Box(*np.floor(corners[0]).astype(int), *np.ceil(corners[1]).astype(int) + 1)
            .grown(1 + fringe)
            .clipped(Box.of(missing))
        )
        hole = np.zeros_like(missing)
        hole[near.slices] = missing[near.slices]
        colours, read = original.read(frame)
        # Under a fine net nearly every working pixel touches the hole, yet most have a known part.
        trusted = read if np.count_nonzero(~missing) <= np.count_nonzero(read) / 2 else ~missing
        gaps = Box.around(missing).grown(2).clipped(Box.of(missing)).slices
        white = _white_level(colours[gaps][trusted[gaps]]) if original.pixels.dtype.kind == "f" else 1.0
        if trusted.any():
            colours[gaps] = membrane(colours[gaps], trusted[gaps])
        else:
            colours[:] = as_float(original.pixels[~original.hole]).mean(0)
        return cls(frame, with_edges(np.clip(colours / white, -HEADROOM, HEADROOM)), hole, ~missing, source, white)

    def downsampled(self, scale: float) -> "PyramidLevel":
        """Its last channel stays the mean of this level's, so fine texture still tells from a flat area."""
        frame = Frame(self.frame.box, Box.of(self.hole).scaled_size(scale))
        if scale > 0.9:
            return self
        shares = resize(cv2.merge([m.view(np.uint8) for m in (self.hole, ~self.known, ~self.source)]) * 255, frame.size)
        hole, missing, barred = (shares[..., channel] > 0 for channel in range(3))
        return PyramidLevel(frame, resize(self.picture, frame.size), hole, ~missing, ~barred, self.white)

    def within(self, pixels: float, hole_pixels: float = np.inf) -> "PyramidLevel":
        return self.downsampled(min(pixels / self.hole.size, hole_pixels / max(len(self.inside), 1)) ** 0.5)

    @cached_property
    def inside(self) -> Positions:
        """The hole's pixels, row by row."""
        return positions_of(self.hole)

    @cached_property
    def corners(self) -> Positions:
        """Of the hole's box, in the photo."""
        left, top, right, bottom = Box.around(self.hole).grown(1)
        return transform_points(
            self.to_photo, np.array([[left, top], [right, top], [left, bottom], [right, bottom]], np.float32)
        )

    @cached_property
    def distance(self) -> np.ndarray:
        """From the hole."""
        return distance_to(self.hole)

    @cached_property
    def depth(self) -> np.ndarray:
        """Into the hole."""
        return np.minimum(distance_to(~self.hole), max(self.hole.shape))

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.picture, cv2.COLOR_RGBA2GRAY)

    @cached_property
    def to_photo(self) -> Homography:
        return self.frame.to_photo

    @cached_property
    def from_photo(self) -> Homography:
        return self.frame.from_photo

    def local(self, transforms: np.ndarray) -> np.ndarray:
        """Transforms of the photo as transforms of this level: S H S^-1, which is what eq. 25 means."""
        return self.from_photo @ transforms @ self.to_photo

    def in_photo(self, transforms: np.ndarray) -> np.ndarray:
        return self.to_photo @ transforms @ self.from_photo


def _white_level(colours: np.ndarray) -> float:
    """Every threshold here expects white at 1, and a float photo may go far above that."""
    return max(float(np.quantile(colours, WHITE_QUANTILE)), 1.0) if colours.size else 1.0


def with_edges(colours: Image) -> np.ndarray:
    edges = gradient_magnitude(grey(colours))
    return cv2.merge([colours, gaussian_blur(edges, 0.7) * (GRADIENT_WEIGHT * EDGE_SCALE)])


def positions_of(mask: Mask) -> Positions:
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    return np.stack([columns, rows], 1).astype(np.float32)


def at(picture: np.ndarray, points: Positions) -> np.ndarray:
    """The pixels nearest to the points."""
    x, y = (np.clip(np.rint(points[..., axis]), 0, picture.shape[1 - axis] - 1).astype(np.intp) for axis in (0, 1))
    return picture[y, x]


def stratified_sample(weights: np.ndarray, count: int) -> Positions:
    """Up to `count` different pixels, spread evenly with a density that follows `weights`."""
    chosen = np.flatnonzero(weights)
    if len(chosen) > count:
        running = np.cumsum(weights.ravel()[chosen], dtype=np.float64)
        marks = (np.arange(count) + np.random.default_rng(0).random(count)) * (running[-1] / count)
        chosen = chosen[np.unique(np.searchsorted(running, marks))]
    return np.stack(np.divmod(chosen, weights.shape[1])[::-1], 1).astype(np.float32)
