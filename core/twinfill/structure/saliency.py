"""What stands out from the hole's surroundings, and so would be noticed twice."""

import cv2
import numpy as np

from twinfill.imaging.filters import dilate, gaussian_blur, resize
from twinfill.imaging.geometry import norm, pixel_grid, transform_points
from twinfill.imaging.pixels import as_bytes
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.structure.candidates import rim_density
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import Transforms, unit_vector

PIXELS = 25_000
COLOUR_WEIGHT = 0.4
FIGURE_WEIGHT = 2.0
SKIN_WEIGHT = 3.0
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3, 0, 0], [1, -1, 0, 0, 0.55], [0.5, 0.5, -1, 0, 0.55]])
"""Brightness and two hues, each to about 0..1."""
BINS = 10
TWIN_SIZE = 2.5
NEAREST_TWIN = 8
COMMON, RAREST = 0.25, 0.01
"""Frequencies of a colour near the hole, as parts of the usual one."""
FIGURE_SIZE = 0.7
"""In depths of the hole."""
FAINTEST_FIGURE = 25
ALIKE, UNLIKE = 0.5, 0.8
"""A twin's difference, as a part of the local contrast."""


def saliency(level: PyramidLevel) -> np.ndarray:
    """Over the level: the part by which the cost of copying each pixel rises."""
    small = level.within(PIXELS)
    near = stratified_sample(rim_density(small, max(float(small.depth.max()), 3.0)), 1500)
    if not len(near):
        return np.zeros_like(level.depth)
    rare = COLOUR_WEIGHT * _rare_colours(small, near) + FIGURE_WEIGHT * _figures(small, near)
    rare = (rare + SKIN_WEIGHT * _skin(small, near)) * small.known
    # Spread, so that an object's ordinary parts go with its striking ones.
    spread = cv2.dilate(rare.astype(np.float32), np.ones((3, 3), np.uint8))
    return resize(gaussian_blur(spread, 1.0), level.frame.size)


def uniqueness(level: PyramidLevel, transforms: Transforms) -> np.ndarray:
    """Over the level: 0 where a thing has a twin under one of the transforms, as a window has, and 1 where not."""
    small = level.within(PIXELS)
    detail = (small.grey - gaussian_blur(small.grey, 2 * TWIN_SIZE)) * small.known
    contrast, grid = gaussian_blur(np.abs(detail), TWIN_SIZE) + 0.005, pixel_grid(detail.shape)
    least = np.ones_like(detail)
    for transform in small.local(transforms):
        places = transform_points(transform, grid)
        seen = sample_mask(small.known, places) & (norm(places - grid) > NEAREST_TWIN)
        apart = np.where(seen, np.abs(sample(detail, places) - detail), contrast)
        least = np.minimum(least, gaussian_blur(apart, TWIN_SIZE) / contrast)
    return resize(np.clip((least - ALIKE) / (UNLIKE - ALIKE), 0, 1), level.frame.size)


def _rare_colours(level: PyramidLevel, near: np.ndarray) -> np.ndarray:
    """From 0 to 1, by how seldom each pixel's colour occurs at the points near the hole."""
    looks = np.clip(cv2.transform(gaussian_blur(level.picture, 1.0), OPPONENTS) * BINS, 0, BINS - 1).astype(np.int32)
    bins = looks @ BINS ** np.arange(3)
    frequency = np.bincount(at(bins, near), minlength=BINS**3).reshape((BINS,) * 3).astype(float)
    smoothing = np.eye(BINS) + 0.3 * (np.eye(BINS, k=1) + np.eye(BINS, k=-1))
    for _ in range(3):
        frequency = np.tensordot(frequency, smoothing, (0, 0))
    seen = frequency.ravel()[bins]
    return np.log(np.clip(seen / at(seen, near).mean(), RAREST, COMMON) / COMMON) / np.log(RAREST / COMMON)


def _figures(level: PyramidLevel, near: np.ndarray) -> np.ndarray:
    """From 0 to 1: compact things that differ from their ground, which is what a median filter leaves."""
    colours, reach = as_bytes(level.picture[..., :3]), int(np.clip(FIGURE_SIZE * level.depth.max(), 3, 30))
    apart = cv2.absdiff(colours, cv2.medianBlur(colours, 2 * reach + 1)) @ np.ones(3, np.float32)
    apart = gaussian_blur(apart * level.known, 1.0)
    # A line is no figure. It goes on in some direction, so an opening along that direction keeps it.
    strokes = (_stroke(2 * reach, angle) for angle in np.arange(8) * np.pi / 8)
    lines = np.max([cv2.morphologyEx(apart, cv2.MORPH_OPEN, stroke) for stroke in strokes], 0)
    usual = np.median(at(apart, near)) + FAINTEST_FIGURE
    return np.clip((apart - lines) / usual - 0.7, 0, 1)


def _skin(level: PyramidLevel, near: np.ndarray) -> np.ndarray:
    """From 0 to 1: the hue of skin, unless it is also that of the surroundings, as with brick or sand."""
    hue, saturation, value = cv2.split(cv2.cvtColor(np.ascontiguousarray(level.picture[..., :3]), cv2.COLOR_RGB2HSV))
    skin = (hue > 5) & (hue < 32) & (saturation > 0.3) & (value > 0.15)
    return dilate(skin, 1) * np.clip(2 - 6 * at(skin, near).mean(), 0, 1)


def _stroke(reach: int, angle: float) -> np.ndarray:
    way = np.rint(reach * unit_vector(angle)).astype(int)
    return cv2.line(np.zeros((2 * reach + 1,) * 2, np.uint8), (reach - way).tolist(), (reach + way).tolist(), 1)
