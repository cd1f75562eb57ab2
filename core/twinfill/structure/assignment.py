"""The M step, repeated until nothing is left unfilled (Algorithm 1)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.structure.energy import energy_of
from twinfill.structure.labels import UNLABELLED, Labels
from twinfill.structure.level import Level, at, drawn_from
from twinfill.structure.pool import UNUSABLE, Pool, cover
from twinfill.structure.transforms import NONE

SPOTS = 200
MOST_ROUNDS = 24


def assign(level: Level, pool: Pool, count: int, check: Callable[[], None]) -> Labels:
    """Label the hole with `count` of the pool's transforms a round. Later rounds may copy what is filled."""
    labels = Labels(level, np.full(level.hole.shape, UNLABELLED, np.int32), NONE, np.empty(0, np.int8))
    # With a pixel to spare, the finer pixels of a copy also fall on what may be copied.
    inner = ~dilate(~level.source, 1)
    left = replace(level, source=inner if inner.any() else level.source)
    for _ in range(MOST_ROUNDS):
        check()
        if not left.hole.any():
            break
        picked = cover(pool.costs(left, drawn_from(left.hole, SPOTS)), count)
        if not len(picked):
            break
        expected = pool.costs(left, left.inside, picked)
        reached, filled = expected.min(0) < UNUSABLE, left.hole.copy()
        filled[left.hole] = reached
        now = replace(left, hole=filled)
        energy = energy_of(now, pool.transforms[picked], np.ascontiguousarray(expected[:, reached]))
        best = energy.minimised()
        labels = _extended(labels, now, pool, picked[best])
        picture = left.picture.copy()
        picture[filled] = energy.values[best, np.arange(len(best))]
        left = Level(level.frame, picture, left.hole & ~filled, left.known | filled, left.source | filled)
    return labels


def _extended(labels: Labels, level: Level, pool: Pool, picks: np.ndarray) -> Labels:
    """With the level's hole labelled. A copy of a copy becomes one transform, so that it too reads the original."""
    places = np.einsum("nij,nj->ni", level.local(pool.transforms)[picks], np.c_[level.inside, np.ones(len(picks))])
    earlier = at(labels.chosen, places[:, :2] / places[:, 2:])
    pairs, chosen = np.unique((earlier.astype(np.int64) + 1) * len(pool.transforms) + picks, return_inverse=True)
    first, then = np.divmod(pairs, len(pool.transforms))
    transforms = np.r_[np.eye(3)[None], labels.transforms][first] @ pool.transforms[then]
    extended = labels.chosen.copy()
    extended[level.hole] = chosen + len(labels.transforms)
    return Labels(
        labels.level, extended, np.r_[labels.transforms, transforms], np.r_[labels.families, pool.families[then]]
    )
