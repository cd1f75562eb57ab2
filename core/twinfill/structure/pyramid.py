"""The photo around a hole, at the working sizes of the pyramid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import distance_to, gaussian_blur, gradient_magnitude, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import grey, white_of
from twinfill.structure.transforms import compiled

MAX_TAPS = 4
"""Along each side of a shrunk pixel, so that a small picture costs the same from any photo."""
SHARPNESS = -0.75
"""Of the cubic kernel, as in OpenCV."""
GRADIENT_WEIGHT = 2.0
"""The paper's beta."""
EDGE_SCALE = 2.0
"""Brings the grey gradient to the size of a difference summed over three colours."""


@dataclass(frozen=True, eq=False)
class MaskedPhoto:
    target: Image
    hole: Mask
    exclude: Mask | None

    def around(self, frame: Frame) -> tuple[Image, Mask]:
        """The frame's picture, from known pixels alone, and where there were enough of them. Elsewhere it is black."""
        if frame.size == frame.box.size:
            picture, hole = frame.image(self.target), self.hole[frame.box.slices]
            picture[hole] = 0
            return picture, ~hole
        colours, read = self._read(frame.points.reshape(-1, 2), frame.step, self.hole)
        return colours.reshape(*frame.shape, 3), read.reshape(frame.shape)

    def mean_colour(self) -> np.ndarray:
        return self.target[~self.hole].mean(0) / white_of(self.target.dtype)

    def copy(self, points: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
        """The colours of pixels `step` wide at (n, 2) points, and whether each could be read."""
        return self._read(points, step, self.hole if self.exclude is None else self.exclude)

    def _read(self, points: np.ndarray, step: float, barred: Mask) -> tuple[np.ndarray, np.ndarray]:
        target, hole, barred = (_frozen(array) for array in (self.target, self.hole, barred))
        colours, read = _read(target, hole, barred, points, step)
        colours *= np.float32(1 / white_of(target.dtype))
        return colours, read


def _frozen(array: np.ndarray) -> np.ndarray:
    """One kind of array, so that the loop is compiled once for each depth."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@compiled
def _taps(centre: float, step: float, side: int, places: np.ndarray, weights: np.ndarray) -> int:
    """Along one axis: cubic at full size, a box when shrinking. Returns how many there are."""
    first = int(np.floor(centre))
    if step < 1.5 and abs(centre - np.rint(centre)) < 0.01:
        count, places[0], weights[0] = 1, int(np.rint(centre)), 1.0
    elif step < 1.5:
        count = 4
        for tap in range(4):
            d = abs(first + tap - 1 - centre)
            places[tap] = first + tap - 1
            weights[tap] = (
                ((SHARPNESS + 2) * d - SHARPNESS - 3) * d * d + 1 if d < 1 else SHARPNESS * (d - 1) * (d - 2) ** 2
            )
    elif step <= MAX_TAPS - 1:
        first = int(np.floor(centre - step / 2 + 0.5))
        count = min(int(np.ceil(centre + step / 2 + 0.5)) - first, MAX_TAPS)
        for tap in range(count):
            places[tap] = first + tap
            weights[tap] = (
                min(first + tap + 0.5, centre + step / 2) - max(first + tap - 0.5, centre - step / 2)
            ) / step
    else:
        count = MAX_TAPS
        for tap in range(count):
            places[tap], weights[tap] = int(np.rint(centre + step * ((tap + 0.5) / count - 0.5))), 1 / count
    for tap in range(count):
        places[tap] = min(max(places[tap], 0), side - 1)
    return count


@compiled
def _read(photo: Image, hole: Mask, barred: Mask, points: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    colours, read = np.zeros((len(points), 3), np.float32), np.zeros(len(points), np.bool_)
    columns, rows = np.empty(MAX_TAPS, np.int64), np.empty(MAX_TAPS, np.int64)
    across, down = np.empty(MAX_TAPS, np.float32), np.empty(MAX_TAPS, np.float32)
    for n in range(len(points)):
        wide = _taps(points[n, 0], step, photo.shape[1], columns, across)
        red = green = blue = total = np.float32(0)
        for j in range(_taps(points[n, 1], step, photo.shape[0], rows, down)):
            y = np.uint64(rows[j])
            for i in range(wide):
                x = np.uint64(columns[i])
                if not (hole[y, x] | barred[y, x]):
                    weight = across[i] * down[j]
                    red += weight * np.float32(photo[y, x, 0])
                    green += weight * np.float32(photo[y, x, 1])
                    blue += weight * np.float32(photo[y, x, 2])
                    total += weight
        if total > 0.3:
            colours[n, 0], colours[n, 1], colours[n, 2], read[n] = red / total, green / total, blue / total, True
    return colours, read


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

    @classmethod
    def of(cls, original: MaskedPhoto, box: Box, frame: Frame) -> Self:
        """The level that fills the holes in `box`."""
        missing = frame.mask(original.hole)
        source = ~missing if original.exclude is None else ~missing & ~frame.mask(original.exclude)
        corners = transform_points(frame.from_photo, np.reshape(box, (2, 2)) - 0.5)
        near = (
            Box(*np.floor(corners[0]).astype(int), *np.ceil(corners[1]).astype(int) + 1)
            .grown(1)
            .clipped(Box.of(missing))
        )
        hole = np.zeros_like(missing)
        hole[near.slices] = missing[near.slices]
        colours, read = original.around(frame)
        # Under a fine net nearly every working pixel touches the hole, yet most have a known part.
        trusted = read if np.count_nonzero(~missing) <= np.count_nonzero(read) / 2 else ~missing
        gaps = Box.around(missing).grown(2).clipped(Box.of(missing)).slices
        colours[gaps] = membrane(colours[gaps], trusted[gaps]) if trusted.any() else original.mean_colour()
        return cls(frame, with_edges(colours), hole, ~missing, source)

    def downsampled(self, scale: float) -> "PyramidLevel":
        """Its last channel stays the mean of this level's, so fine texture still tells from a flat area."""
        frame = Frame(self.frame.box, Box.of(self.hole).scaled_size(scale))
        if scale > 0.9:
            return self
        shares = resize(cv2.merge([m.view(np.uint8) for m in (self.hole, ~self.known, ~self.source)]) * 255, frame.size)
        hole, missing, barred = (shares[..., channel] > 0 for channel in range(3))
        return PyramidLevel(frame, resize(self.picture, frame.size), hole, ~missing, ~barred)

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
