"""What stands out from the hole's surroundings, and so would be noticed twice."""

import cv2
import numpy as np

from twinfill.frames import blurred, grown, pixel_grid, resized
from twinfill.structure.level import Level
from twinfill.structure.offsets import PatchIndex
from twinfill.structure.rim import rim_density

BINS = 10
COMMON = 0.25
"""A look is rare when it is less frequent near the hole than this part of the usual."""
RAREST = 0.01
WEIGHT = 0.6
OPPONENTS = np.float32([[1 / 3, 1 / 3, 1 / 3, 0, 0], [1, -1, 0, 0, 0.55], [0.5, 0.5, -1, 0, 0.55]])
"""Brightness and two hues, each to about 0..1."""
BLUR = 1.0


UNIQUE_PIXELS = 4500
UNIQUE_WEIGHT = 1.0
UNIQUE_FROM = 1.3


def rarity(level: Level) -> np.ndarray:
    return _rare_colours(level) + UNIQUE_WEIGHT * _unique_patches(level)


def _unique_patches(level: Level) -> np.ndarray:
    """From 0 to 1, by how much less each patch resembles any other than those around the hole do."""
    small = level.within(UNIQUE_PIXELS)
    index, points = PatchIndex(small, 1), pixel_grid(small.hole.shape)[::2, ::2]
    distances = index.nearest(points.reshape(-1, 2), np.eye(2))[1].reshape(points.shape[:2])
    whole = ~grown(~small.known, 1)[::2, ::2]
    weights = rim_density(small, max(float(small.depth.max()), 3.0))[::2, ::2] * whole
    distances = np.minimum(distances, 1) * whole
    usual = (distances * weights).sum() / (weights.sum() + 1e-12) + 0.01
    unique = np.clip(distances / usual - UNIQUE_FROM, 0, 1).astype(np.float32)
    return resized(blurred(cv2.dilate(unique, np.ones((2, 2), np.uint8), anchor=(0, 0)), 0.7), level.frame.size)


def _rare_colours(level: Level) -> np.ndarray:
    """From 0 to `WEIGHT`, by how seldom each pixel's colour occurs around the hole."""
    looks = np.clip(cv2.transform(blurred(level.picture, BLUR), OPPONENTS) * BINS, 0, BINS - 1).astype(np.int32)
    bins, weights = looks @ BINS ** np.arange(3), rim_density(level, max(float(level.depth.max()), 3.0))
    frequency = np.bincount(bins.ravel(), weights.ravel(), BINS**3).reshape((BINS,) * 3)
    smoothing = np.eye(BINS) + 0.3 * (np.eye(BINS, k=1) + np.eye(BINS, k=-1))
    for _ in range(3):
        frequency = np.tensordot(frequency, smoothing, (0, 0))
    seen = frequency.ravel()[bins]
    usual = (seen * weights).sum() / (weights.sum() + 1e-12) + 1e-12
    rare = np.log(np.clip(seen / usual, RAREST, COMMON) / COMMON) / np.log(RAREST / COMMON) * level.known
    # Spread, so that an object's ordinary parts go with its striking ones.
    return WEIGHT * blurred(cv2.dilate(rare.astype(np.float32), np.ones((3, 3), np.uint8)), 1.5)
