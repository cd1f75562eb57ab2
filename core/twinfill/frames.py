"""Working copies of a photo: a box of it at some size, and the way between their coordinates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from twinfill.regions import Box, Image, Mask, Size

Homography = np.ndarray
"""(3, 3) float64, acting on (x, y, 1)."""
Positions = np.ndarray
"""(..., 2) float32 of (x, y)."""

LARGE_PICTURE = 6_000_000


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
        return project(self.to_photo, pixel_grid(self.shape))

    def image(self, photo: Image) -> Image:
        return as_float(resized(photo[self.box.slices], self.size))

    def mask(self, mask: Mask) -> Mask:
        """Every pixel that the mask touches at all, so that nothing under it leaks into a working copy."""
        if self.size == self.box.size:
            return mask[self.box.slices].copy()
        part = mask[self.box.slices]
        for side in self.shape:
            # Whole rows at a time, which is far quicker than `reduceat`.
            edges = np.arange(side + 1) * len(part) // side
            rows = np.minimum(
                edges[:-1, None] + np.arange(np.diff(edges).max()), np.maximum(edges[1:] - 1, edges[:-1])[:, None]
            )
            part = np.ascontiguousarray(part[rows].any(1).T)
        return grown(part, 1)


def as_float(image: np.ndarray) -> np.ndarray:
    return np.divide(image, np.float32(white_of(image.dtype)), dtype=np.float32)


def from_float(image: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        return np.clip(image, 0, 1)
    return (np.clip(image, 0, 1) * white_of(dtype) + 0.5).astype(dtype)


def white_of(dtype: np.dtype) -> int:
    return int(np.iinfo(dtype).max) if dtype.kind == "u" else 1


def as_bytes(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)


def grey(image: Image) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def resized(picture: np.ndarray, size: Size) -> np.ndarray:
    if size == picture.shape[1::-1]:
        return picture
    factor = min(picture.shape[1] / size[0], picture.shape[0] / size[1])
    if factor > 2 and picture.size > LARGE_PICTURE:
        # Averaging areas is slow but for exact halving. 64 samples a pixel are as good as all of them.
        for times in (4, 2, 1) if factor > 4 else (2, 1):
            picture = cv2.resize(picture, (size[0] * times, size[1] * times))
        return picture
    shrinking = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma)


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def distance_to(mask: Mask) -> np.ndarray:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)


def pixel_grid(shape: tuple[int, ...]) -> Positions:
    grid = np.empty((*shape[:2], 2), np.float32)
    grid[..., 0], grid[..., 1] = np.arange(shape[1]), np.arange(shape[0])[:, None]
    return grid


def project(homography: Homography, points: Positions) -> Positions:
    if not points.size:
        return points
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), homography).reshape(points.shape)


def to_unit(points: Any, box: Box) -> Any:
    """Positions, in an array or a tensor, with the box's edges at -1 and 1."""
    unit = points * (2 / box.width)
    unit[..., 0] += (1 - 2 * box.left) / box.width - 1
    unit[..., 1] = points[..., 1] * (2 / box.height) + ((1 - 2 * box.top) / box.height - 1)
    return unit


def sample(picture: np.ndarray, positions: Positions, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """`positions` is a picture of them or a list. Beyond its edges the picture goes on as it ends."""
    return _remap(picture, positions, interpolation, cv2.BORDER_REPLICATE)


def sample_mask(mask: Mask, positions: Positions) -> Mask:
    """False beyond the mask's edges."""
    return _remap(mask.view(np.uint8), positions, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT) > 0


def _remap(picture: np.ndarray, positions: Positions, interpolation: int, border: int) -> np.ndarray:
    shape = positions.shape[:-1] + picture.shape[2:]
    if not positions.size:
        return np.empty(shape, picture.dtype)
    rows = positions if positions.ndim == 3 else positions[None]
    return cv2.remap(picture, rows, None, interpolation, borderMode=border).reshape(shape)


def gradients(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Scharr(picture, -1, 1, 0, scale=1 / 32), cv2.Scharr(picture, -1, 0, 1, scale=1 / 32)


def steepness_of(picture: np.ndarray) -> np.ndarray:
    """Not by `cv2.magnitude`, whose rounding varies with where its arrays lie in memory."""
    x, y = gradients(picture)
    return np.sqrt(x * x + y * y)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(vectors) @ np.ones(vectors.shape[-1], vectors.dtype))


def zoom_at(homography: Homography, points: Positions) -> np.ndarray:
    """By how much the homography enlarges an area at each point; negative where it mirrors."""
    return np.linalg.det(homography) / (points @ homography[2, :2] + homography[2, 2]) ** 3
