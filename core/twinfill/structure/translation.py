"""Translations worth trying (Section III-A)."""

import numpy as np

from twinfill.imaging.geometry import Positions
from twinfill.structure.level import Level
from twinfill.structure.offsets import commonest
from twinfill.structure.transforms import Transforms, heading, shifts

PEAKS = 40
COMPASS = np.arange(12) * np.pi / 6


def translations(level: Level, offsets: Positions, lines: list[float]) -> Transforms:
    """The commonest offsets and their repeats, each patch's own, and slides that reach across any hole."""
    peaks, depth = commonest(offsets, PEAKS, lines), level.depth.max()
    repeats = [peaks * times for times in (1, -1)] + [peaks[: PEAKS // 4] * times for times in (2, -2, 3, -3)]
    slides = [heading(line) * depth * np.linspace(-6, 6, 24)[:, None] for line in lines]
    around = [heading(COMPASS) * (depth * times + 1) for times in (0.5, 1.2, 2.2)]
    return level.in_photo(shifts(np.unique(np.concatenate([*repeats, offsets, *slides, *around]), axis=0)))
