"""The transforms under trial, each with its error on the rim, and the choice of the few that become labels."""

from copy import copy

import numpy as np

from twinfill.frames import Positions, project
from twinfill.inputs import Family
from twinfill.parallel import in_parallel
from twinfill.structure.level import Level
from twinfill.structure.rim import Rim
from twinfill.structure.strain import strains
from twinfill.structure.transforms import NONE, SYMMETRY, TRANSLATION, Transforms, families_of, moved, shifts

UNUSABLE = 1e3
CERTAIN, DOUBTFUL = 0.5, 0.8
"""A transform that the rim confirms may copy what stands out: it is a true repeat."""
BATCH = 250
SHORTLIST = 14
MIRROR_TRUST = 0.85
"""A false symmetry catches the eye more than a false repeat."""
SAME_PLACE = 1.0
WORTHWHILE = 0.002


class Pool:
    """`level` is the one that is cut, and `vanishing` holds the vanishing points in its pixels."""

    def __init__(
        self, rim: Rim, level: Level, allowed: frozenset[Family], vanishing: np.ndarray, rarity: np.ndarray
    ) -> None:
        self.rim, self._corners, self._vanishing, self._rarity = rim, level.corners, vanishing, rarity
        self._allowed = np.array([family in allowed for family in Family])
        self.transforms, self.families, self._errors = NONE, np.empty(0, np.int8), rim.errors(NONE)
        self._trust = np.empty(0, np.float32)

    def emptied(self, rim: Rim) -> "Pool":
        pool = copy(self)
        pool.rim, pool.transforms, pool.families, pool._errors, pool._trust = (
            rim,
            NONE,
            self.families[:0],
            rim.errors(NONE),
            self._trust[:0],
        )
        return pool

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
        self._errors = np.concatenate(
            [self._errors, *in_parallel(self.rim.errors, np.array_split(transforms, len(transforms) // BATCH + 1))]
        )
        self._trust = np.r_[self._trust, np.where(families == SYMMETRY, MIRROR_TRUST * trust, trust).astype(np.float32)]

    def costs(self, level: Level, points: Positions, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(transforms, points of the level): the error to expect, or `UNUSABLE`."""
        ratio, typical = self.rim.expected(self._errors[chosen], project(level.to_photo, points))
        doubt = np.clip((ratio - CERTAIN) / (DOUBTFUL - CERTAIN), 0, 1)
        strain = strains(
            level.source, self._rarity, level.local(self.transforms[chosen]), points, self._vanishing, doubt
        )
        return np.where(strain > 0, ratio * typical * strain / self._trust[chosen, None], np.float32(UNUSABLE))

    def shortlist(self, level: Level, points: Positions) -> Transforms:
        """Those that are among the cheapest at any of the points."""
        return self.transforms[_cheapest(self.costs(level, points), SHORTLIST)]

    def distinct(self, order: np.ndarray, count: int, near: Positions) -> np.ndarray:
        """The first `count` of `order` that take these points of the photo to different places."""
        order = order[: 6 * count]
        places = moved(self.transforms[order], near).reshape(len(order), 2 * len(near)).astype(np.float32, order="F")
        same = np.abs(places.T[:, :, None] - places.T[:, None]).max(0) < SAME_PLACE * self.rim.level.frame.step
        return order[~np.tril(same, -1).any(1)][:count]


def cover(costs: np.ndarray, count: int) -> np.ndarray:
    """Rows that between them are cheap in every column, and then runners-up, for the cut to choose among."""
    rows = _cheapest(costs, count)
    relative = np.where(costs[rows] < UNUSABLE, np.minimum(costs[rows] / costs.min(0, initial=UNUSABLE), 4), 6)
    chosen: list[int] = []
    best = np.full(costs.shape[1], 6, np.float32)
    while len(chosen) < min(count, len(rows)):
        gains = np.maximum(best - relative, 0).mean(1)
        if gains.max() < WORTHWHILE and best.min() < 6:
            best[:] = 6
            continue
        pick = int(gains.argmax())
        chosen.append(pick)
        best, relative[pick] = np.minimum(best, relative[pick]), 7
    return rows[chosen]


def _cheapest(costs: np.ndarray, count: int) -> np.ndarray:
    """The usable rows that are among the `count` cheapest of any column."""
    rows = np.argpartition(costs.T, count)[:, :count].T if len(costs) > count else np.indices(costs.shape)[0]
    return np.unique(rows[np.take_along_axis(costs, rows, 0) < UNUSABLE])
