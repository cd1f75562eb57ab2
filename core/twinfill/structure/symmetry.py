"""Bilateral symmetries worth trying (Section III-B)."""

import numpy as np

from twinfill.imaging.filters import gradients
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import (
    NO_TRANSFORMS,
    Transforms,
    angle_between,
    mirror,
    reflection,
    translation_matrices,
)
from twinfill.structure.translation import PatchIndex, offset_peaks

PEAKS = 12
UPRIGHT = np.pi / 2
SAME_AXIS = 0.1
FOLDS = 24


def symmetries(index: PatchIndex, lines: list[float]) -> Transforms:
    """Reflections across each structure line (eq. 14), shifted by the offsets of reflected patches (eq. 13).

    An upright axis is always tried, since so much that is built or grown has one.
    """
    axes = [UPRIGHT, *(line + np.pi / 2 for line in lines[:2] if angle_between(line, 0) > SAME_AXIS)]
    found = [_folds(index.level)]
    for axis in axes:
        offsets = index.offsets(reflection(axis)[:2, :2], every=1 if axis == UPRIGHT else 3)
        found.append(
            translation_matrices(np.concatenate([offset_peaks(offsets, PEAKS, []), offsets[::2]])) @ reflection(axis)
        )
    return index.level.in_photo(np.concatenate(found))


def _folds(level: PyramidLevel) -> Transforms:
    """Mirrors along the hole's rim, which join it without a seam."""
    points = stratified_sample(level.source & (level.distance < 2.5), FOLDS)
    across, down = (at(slope, points) for slope in gradients(level.distance - level.depth))
    return np.array([*map(mirror, points, np.arctan2(down, across) + np.pi / 2)]) if len(points) else NO_TRANSFORMS
