"""The transforms under trial, each with its error on the rim, and the choice of the few that become labels."""

import numpy as np

from twinfill.frames import Positions, project
from twinfill.inputs import Family
from twinfill.structure.level import Level
from twinfill.structure.lookup import enlargements
from twinfill.structure.rim import Rim, typical_errors
from twinfill.structure.transforms import NONE, TRANSLATION, Transforms, families_of, moved, shifts

UNUSABLE = 1e3
ENLARGING = 0.25
SHRINKING = 0.05
"""An enlarged copy is soft, which shows more than a shrunk one's finer grain."""
SAME_PLACE = 1.0
WORTHWHILE = 0.002


class Pool:
    def __init__(self, rim: Rim, allowed: frozenset[Family], corners: Positions) -> None:
        self.rim, self._corners = rim, corners
        self._allowed = np.array([family in allowed for family in Family])
        self.transforms, self.families, self._errors = NONE, np.empty(0, np.int8), rim.errors(NONE)
        self._trust = np.empty(0, np.float32)
        self._typical: np.ndarray | None = None

    def add(self, transforms: Transforms, trust: float = 1.0) -> None:
        """Those of an allowed family. Their errors are divided by `trust`."""
        depths = np.append(self._corners.mean(0), 1) @ transforms[:, 2].T
        sound = np.isfinite(transforms).all((1, 2)) & (np.abs(depths) > 1e-9)
        transforms = transforms[sound] / np.abs(depths[sound, None, None])
        families = families_of(transforms, self._corners)
        # By whole pixels, a translation copies the photo's grain untouched.
        plain = families == TRANSLATION
        transforms[plain] = shifts(np.rint((moved(transforms[plain], self._corners) - self._corners).mean(1)))
        transforms, families = transforms[self._allowed[families]], families[self._allowed[families]]
        self.transforms, self.families = np.r_[self.transforms, transforms], np.r_[self.families, families]
        self._errors = np.r_[self._errors, self.rim.errors(transforms)]
        self._trust = np.r_[self._trust, np.full(len(transforms), trust, np.float32)]

    def costs(self, level: Level, points: Positions, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(transforms, points of the level): the error to expect, or `UNUSABLE`."""
        zooms = enlargements(level.source, level.local(self.transforms[chosen]), points)
        stretch = np.log(np.maximum(zooms, 1e-3))
        penalty = (1 + np.maximum(ENLARGING * stretch, -SHRINKING * stretch)) / self._trust[chosen, None]
        if self._typical is None:
            self._typical = typical_errors(self._errors)
        expected = self.rim.expected(self._errors[chosen], self._typical, project(level.frame.to_photo, points))
        return np.where(zooms > 0, expected * penalty, np.float32(UNUSABLE))

    def distinct(self, order: np.ndarray, count: int, near: Positions) -> np.ndarray:
        """The first `count` of `order` that take these points of the photo to different places."""
        order = order[: 6 * count]
        places = moved(self.transforms[order], near).reshape(len(order), 2 * len(near)).astype(np.float32)
        same = np.abs(places[:, None] - places).max(2) < SAME_PLACE * self.rim.level.frame.step
        return order[~np.tril(same, -1).any(1)][:count]


def cover(costs: np.ndarray, count: int) -> np.ndarray:
    """Rows that between them are cheap in every column, and then runners-up, for the cut to choose among."""
    usable = costs < UNUSABLE
    if not usable.any():
        return np.empty(0, np.intp)
    relative = np.where(usable, np.minimum(costs / costs.min(0), 4), 6).astype(np.float32)
    ranks = np.partition(relative, min(count, len(costs) - 1), axis=0)[min(count, len(costs) - 1)]
    rows = np.flatnonzero((usable & (relative <= ranks)).any(1))
    relative, chosen, best = relative[rows], [], np.full(costs.shape[1], 6, np.float32)
    while len(chosen) < min(count, len(rows)):
        gains = np.maximum(best - relative, 0).mean(1)
        if gains.max() < WORTHWHILE and best.min() < 6:
            best[:] = 6
            continue
        pick = int(gains.argmax())
        chosen.append(pick)
        best, relative[pick] = np.minimum(best, relative[pick]), 7
    return rows[chosen]
