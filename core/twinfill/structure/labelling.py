"""The M step: which transform each pixel is copied through, in rounds until none is left (Algorithm 1)."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.progress import CancelToken
from twinfill.structure.candidates import UNUSABLE, CandidatePool, greedy_cover
from twinfill.structure.energy import energy_of
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms

UNLABELLED = -1
HOLE_POINTS = 200
MAX_ROUNDS = 24


@dataclass(frozen=True, eq=False)
class Labelling:
    level: PyramidLevel
    chosen: np.ndarray
    """(h, w) int32: an index into `transforms`, or `UNLABELLED`."""
    transforms: Transforms
    """Of the photo, so that they hold at every size."""
    families: np.ndarray

    def at(self, frame: Frame, points: Positions) -> np.ndarray:
        """The labels at another frame's points. Just outside the hole, those of the nearest pixel in it."""
        widened = cv2.dilate(self.chosen.astype(np.float32), np.ones((3, 3), np.uint8)).astype(np.int32)
        chosen = np.where(self.level.hole, self.chosen, widened)
        return at(chosen, transform_points(self.level.from_photo @ frame.to_photo, points))

    def upsampled(self, level: PyramidLevel) -> "Labelling":
        """Eq. 25."""
        chosen = np.full(level.hole.shape, UNLABELLED, np.int32)
        chosen[level.hole] = self.at(level.frame, level.inside)
        return Labelling(level, chosen, self.transforms, self.families)


def label_hole(level: PyramidLevel, pool: CandidatePool, count: int, token: CancelToken) -> Labelling:
    """Label the hole with `count` of the pool's transforms a round. Later rounds may copy what is filled."""
    labels = Labelling(level, np.full(level.hole.shape, UNLABELLED, np.int32), NO_TRANSFORMS, np.empty(0, np.int8))
    # With a pixel to spare, the finer pixels of a copy also fall on what may be copied.
    inner = ~dilate(~level.source, 1)
    left = replace(level, source=inner if inner.any() else level.source)
    for _ in range(MAX_ROUNDS):
        token.check()
        if not left.hole.any():
            break
        picked = greedy_cover(pool.costs(left, stratified_sample(left.hole, HOLE_POINTS)), count)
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
        left = replace(
            left, picture=picture, hole=left.hole & ~filled, known=left.known | filled, source=left.source | filled
        )
    return labels


def _extended(labels: Labelling, level: PyramidLevel, pool: CandidatePool, picks: np.ndarray) -> Labelling:
    """With the level's hole labelled. A copy of a copy becomes one transform, so that it too reads the original."""
    places = np.einsum("nij,nj->ni", level.local(pool.transforms)[picks], np.c_[level.inside, np.ones(len(picks))])
    earlier = at(labels.chosen, places[:, :2] / places[:, 2:])
    pairs, chosen = np.unique((earlier.astype(np.int64) + 1) * len(pool.transforms) + picks, return_inverse=True)
    first, then = np.divmod(pairs, len(pool.transforms))
    transforms = np.r_[np.eye(3)[None], labels.transforms][first] @ pool.transforms[then]
    extended = labels.chosen.copy()
    extended[level.hole] = chosen + len(labels.transforms)
    return Labelling(
        labels.level, extended, np.r_[labels.transforms, transforms], np.r_[labels.families, pool.families[then]]
    )
