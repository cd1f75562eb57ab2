"""The transforms under trial, each with its error on the rim, and the choice of the few that become labels."""

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import Family
from twinfill.structure.level import Level
from twinfill.structure.rim import Rim
from twinfill.structure.strain import strains
from twinfill.structure.transforms import NONE, SYMMETRY, TRANSLATION, Transforms, families_of, moved, shifts

UNUSABLE = 1e3
CERTAIN, DOUBTFUL = 0.5, 0.8
"""A transform that the rim confirms may copy what stands out: it is a true repeat."""
RIGID, NEARLY_RIGID = 0.004, 0.03
"""When translation is left out, so is a perspective shift that is one in all but name."""
BATCH = 250
SHORTLIST = 14
GUIDED_COST = 0.35
MIRROR_COST = 1.08
"""A false symmetry catches the eye more than a false repeat."""
SAME_PLACE = 1.0
WORTHWHILE = 0.002


class Pool:
    """`level` is the one that is cut. `vanishing` holds the vanishing points in its pixels, and `rarity` covers it."""

    def __init__(
        self, rim: Rim, level: Level, allowed: frozenset[Family], vanishing: np.ndarray, rarity: np.ndarray
    ) -> None:
        self.rim, self.rarity, self._level, self._allowed, self._vanishing = rim, rarity, level, allowed, vanishing
        self.transforms, self.families, self._errors = NONE, np.empty(0, np.int8), rim.errors(NONE)
        self._guided = np.empty(0, bool)

    def emptied(self, rim: Rim) -> "Pool":
        return Pool(rim, self._level, self._allowed, self._vanishing, self.rarity)

    def add(self, transforms: Transforms, *, guided: bool = False) -> None:
        """Those of an allowed family. `guided` ones are the user's, which are favoured and never charged strain."""
        corners = self._level.corners
        depths = np.append(corners.mean(0), 1) @ transforms[:, 2].T
        sound = np.isfinite(transforms).all((1, 2)) & (np.abs(depths) > 1e-9)
        transforms = transforms[sound] / np.abs(depths[sound, None, None])
        families = families_of(transforms, corners, RIGID if Family.TRANSLATION in self._allowed else NEARLY_RIGID)
        # By whole pixels, a translation copies the photo's grain untouched.
        plain = families == TRANSLATION
        transforms[plain] = shifts(np.rint((moved(transforms[plain], corners) - corners).mean(1)))
        allowed = np.array([family in self._allowed for family in Family])[families]
        transforms, families = transforms[allowed], families[allowed]
        errors = parallel_map(self.rim.errors, np.array_split(transforms, len(transforms) // BATCH + 1))
        self.transforms, self.families = np.r_[self.transforms, transforms], np.r_[self.families, families]
        self._errors = np.concatenate([self._errors, *errors])
        self._guided = np.r_[self._guided, np.full(len(transforms), guided)]

    def costs(self, level: Level, points: Positions, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(transforms, points of the level): the error to expect, or `UNUSABLE`."""
        ratio, typical = self.rim.expected(self._errors[chosen], transform_points(level.to_photo, points))
        doubt = np.clip((ratio - CERTAIN) / (DOUBTFUL - CERTAIN), 0, 1)
        strain = strains(
            level.source, self.rarity, level.local(self.transforms[chosen]), points, self._vanishing, doubt
        )
        strain[self.families[chosen] == SYMMETRY] *= MIRROR_COST
        strain[self._guided[chosen]] = GUIDED_COST * (strain[self._guided[chosen]] > 0)
        return np.where(strain > 0, ratio * typical * strain, np.float32(UNUSABLE))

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
