"""The photo around a hole at the working sizes of the pyramid, and ways to read those."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur, gradient_magnitude, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import jitable
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import as_float, grey
from twinfill.imaging.resampling import resample_outside
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import unlocked_property
from twinfill.structure.transforms import Transforms

CHANNELS, TEXTURE = 4, 3
"""A working picture holds red, green, blue, and `TEXTURE`: the gradient's magnitude (eq. 22)."""
TEXTURE_GAIN = 4.0
"""The paper's beta of 2, doubled since our gradient is grey and colour is summed over three channels."""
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
    """(h, w, CHANNELS), and smooth where nothing is known."""
    hole: Mask
    """What is to be filled."""
    known: Mask
    source: Mask
    """What may be copied."""
    white: float
    """The photo's value that is 1 in `picture`."""

    @classmethod
    def of(cls, photo: MaskedPhoto, box: Box, frame: Frame) -> Self:
        """The level that fills the holes in `box`."""
        fringe = math.ceil(photo.fringe / frame.step)
        missing = dilate(frame.mask(photo.hole), fringe)
        source = ~missing if photo.barred is photo.hole else ~missing & ~frame.mask(photo.barred)
        left, top, right, bottom = transform_points(frame.from_photo, np.reshape(box, (2, 2)) - 0.5).ravel()
        near = Box(math.floor(left), math.floor(top), math.ceil(right) + 1, math.ceil(bottom) + 1)
        near = near.grown(1 + fringe).clipped(Box.of(missing))
        hole = np.zeros_like(missing)
        hole[near.slices] = missing[near.slices]
        colours, white = _smoothly_filled(photo, frame, missing)
        texture = TEXTURE_GAIN * gaussian_blur(gradient_magnitude(grey(colours)), 0.7)
        return cls(frame, cv2.merge([colours, texture]), hole, ~missing, source, white)

    def downsampled(self, scale: float) -> "PyramidLevel":
        """Its texture stays the mean of this level's, so fine texture still tells from a flat area."""
        if scale > 0.9:
            return self
        frame = Frame(self.frame.box, Box.of(self.hole).scaled_size(scale))
        masks = cv2.merge([mask.view(np.uint8) for mask in (self.hole, ~self.known, ~self.source)])
        hole, missing, barred = (share > 0 for share in cv2.split(resize(masks * 255, frame.size)))
        return PyramidLevel(frame, resize(self.picture, frame.size), hole, ~missing, ~barred, self.white)

    def within(self, pixels: float, hole_pixels: float = np.inf) -> "PyramidLevel":
        return self.downsampled(min(pixels / self.hole.size, hole_pixels / max(len(self.inside), 1)) ** 0.5)

    @unlocked_property
    def inside(self) -> Positions:
        """The hole's pixels, row by row."""
        return positions_of(self.hole)

    @unlocked_property
    def corners(self) -> Positions:
        """Of the hole's box, in the photo."""
        left, top, right, bottom = Box.around(self.hole).grown(1)
        corners = np.array([[left, top], [right, top], [left, bottom], [right, bottom]], np.float32)
        return transform_points(self.frame.to_photo, corners)

    @unlocked_property
    def distance(self) -> np.ndarray:
        """From the hole."""
        return distance_to(self.hole)

    @unlocked_property
    def depth(self) -> np.ndarray:
        """Into the hole."""
        return np.minimum(distance_to(~self.hole), max(self.hole.shape))

    @unlocked_property
    def radius(self) -> float:
        """Of the largest disc in the hole: the scale of most distances here."""
        return float(self.depth.max())

    @unlocked_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.picture, cv2.COLOR_RGBA2GRAY)

    @unlocked_property
    def blurred(self) -> np.ndarray:
        return gaussian_blur(self.picture, 1.0)

    def local(self, transforms: Transforms) -> Transforms:
        """Transforms of the photo as transforms of this level: S H S^-1, which is what eq. 25 means."""
        return self.frame.from_photo @ transforms @ self.frame.to_photo

    def in_photo(self, transforms: Transforms) -> Transforms:
        return self.frame.to_photo @ transforms @ self.frame.from_photo


def _smoothly_filled(photo: MaskedPhoto, frame: Frame, missing: Mask) -> tuple[Image, float]:
    """The frame's colours with white at 1, as every threshold here expects, and the photo's value of white."""
    colours, readable = photo.read(frame)
    # Under a fine net nearly every working pixel touches the hole, yet most have a known part.
    trusted = readable if np.count_nonzero(~missing) <= np.count_nonzero(readable) / 2 else ~missing
    gaps = Box.around(missing).grown(2).clipped(Box.of(missing)).slices
    if trusted.any():
        colours[gaps] = membrane(colours[gaps], trusted[gaps])
    else:
        colours[:] = as_float(photo.pixels[~photo.hole]).mean(0)
    if photo.pixels.dtype.kind != "f":
        return colours, 1.0
    white = max(float(np.quantile(colours[gaps], WHITE_QUANTILE)), 1.0)
    return np.clip(colours / white, -HEADROOM, HEADROOM), white


def positions_of(mask: Mask) -> Positions:
    """Row by row."""
    found = cv2.findNonZero(mask.view(np.uint8))
    return np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2).astype(np.float32)


def stratified_sample(weights: np.ndarray, count: int) -> Positions:
    """Up to `count` different pixels, spread evenly with a density that follows `weights`."""
    chosen = np.flatnonzero(weights > 0)
    if len(chosen) > count:
        running = np.cumsum(weights.ravel()[chosen], dtype=np.float64)
        marks = (np.arange(count) + np.random.default_rng(0).random(count)) * (running[-1] / count)
        hits = np.searchsorted(running, marks)
        chosen = chosen[hits[np.diff(hits, prepend=-1) > 0]]
    return np.stack(np.divmod(chosen, weights.shape[1])[::-1], 1).astype(np.float32)


def at(picture: np.ndarray, points: Positions) -> np.ndarray:
    """The pixels nearest to the points."""
    plain = picture.view(np.uint8) if picture.dtype == bool else picture
    return sample(plain, np.asarray(points, np.float32), cv2.INTER_NEAREST).view(picture.dtype)


@jitable
def mask_at(mask: Mask, x: float, y: float) -> bool:
    """False beyond the mask's edges."""
    within = -0.5 < x < mask.shape[1] - 0.5 and -0.5 < y < mask.shape[0] - 0.5
    return within and mask[np.uint32(y + 0.5), np.uint32(x + 0.5)]
