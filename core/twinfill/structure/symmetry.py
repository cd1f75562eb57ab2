"""Bilateral symmetries (Section III-B)."""

import numpy as np

from twinfill.imaging.filters import gradients
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import Transforms, about, angle_between, reflection, shift_by
from twinfill.structure.translation import PatchIndex, offset_peaks

PEAKS, FOLDS = 12, 24
"""More of either catch rarer symmetries, and each must be judged."""
UPRIGHT, SAME_AXIS = np.pi / 2, 0.1


def symmetries(index: PatchIndex, lines: list[float]) -> Transforms:
    """Reflections across each structure line (eq. 14), shifted by the offsets of reflected patches (eq. 13).

    An upright axis is always tried, since so much that is built or grown has one.
    """
    axes = [UPRIGHT, *(line + np.pi / 2 for line in lines[:2] if angle_between(line, 0) > SAME_AXIS)]
    found = [_folds(index.level)]
    for axis in axes:
        offsets = index.offsets(reflection(axis)[:2, :2], every=1 if axis == UPRIGHT else 3)
        found.append(shift_by(np.r_[offset_peaks(offsets, PEAKS, []), offsets[::2]]) @ reflection(axis))
    return index.level.in_photo(np.concatenate(found))


def _folds(level: PyramidLevel) -> Transforms:
    """Mirrors along the hole's rim, which join it without a seam."""
    points = stratified_sample(level.source & (level.distance < 2.5), FOLDS)
    across, down = (at(slope, points) for slope in gradients(level.distance - level.depth))
    return about(points, np.reshape([reflection(angle) for angle in np.arctan2(across, -down)], (-1, 3, 3)))
