"""The M step: which transform each pixel is copied through, in rounds until none is left (Algorithm 1)."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import unlocked_property
from twinfill.progress import CancelToken
from twinfill.structure.candidates import UNUSABLE, Candidates, CostModel, greedy_cover
from twinfill.structure.energy import label_energy
from twinfill.structure.pyramid import PyramidLevel, at
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, apply_picked

UNLABELLED = -1
POINTS_PER_LABEL = 7
"""Labels are picked by their costs at a sample of the hole. Fewer points overlook its small parts."""
MAX_ROUNDS = 24
"""What is still out of reach after so many is filled smoothly."""


@dataclass(frozen=True, eq=False)
class Labelling:
    level: PyramidLevel
    chosen: np.ndarray
    """(h, w) int32: an index into `transforms`, or `UNLABELLED`."""
    transforms: Transforms
    """Of the photo, so that they hold at every size."""
    families: np.ndarray

    @unlocked_property
    def widened(self) -> np.ndarray:
        """`chosen`, and just outside the hole the label of a neighbour in it."""
        return np.where(self.level.hole, self.chosen, cv2.dilate(self.chosen.astype(np.float32), None).astype(np.int32))

    @unlocked_property
    def seams(self) -> Mask:
        """The pixels next to one of another label."""
        return cv2.morphologyEx(self.widened.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0

    def at(self, frame: Frame, points: Positions) -> np.ndarray:
        """The labels at another frame's points."""
        return at(self.widened, transform_points(self.level.frame.from_photo @ frame.to_photo, points))

    def upsampled(self, level: PyramidLevel) -> "Labelling":
        """Eq. 25."""
        chosen = np.full(level.hole.shape, UNLABELLED, np.int32)
        chosen[level.hole] = self.at(level.frame, level.inside)
        return replace(self, level=level, chosen=chosen)

    def copies(self, owners: Positions, points: Positions) -> np.ndarray:
        """What the label of each pixel of `owners` brings to its point. One with no label leaves what is there."""
        local = np.r_[self.level.local(self.transforms), np.eye(3)[None]]
        return sample(self.level.picture, apply_picked(local, at(self.chosen, owners), points))

    def composite(self) -> np.ndarray:
        """The level's picture, with the copies pasted in."""
        picture = self.level.picture.copy()
        picture[self.level.hole] = self.copies(self.level.inside, self.level.inside)
        return picture


def label_hole(
    level: PyramidLevel, candidates: Candidates, model: CostModel, count: int, token: CancelToken
) -> Labelling:
    """With `count` labels a round. Later rounds may copy what is already filled."""
    labelling = Labelling(level, np.full(level.hole.shape, UNLABELLED, np.int32), NO_TRANSFORMS, np.empty(0, np.int8))
    # With a pixel to spare, the finer pixels of a copy also fall on what may be copied.
    inner = ~dilate(~level.source, 1)
    left = replace(level, source=inner if inner.any() else level.source)
    for _ in range(MAX_ROUNDS):
        token.check()
        points = model.sample_points(left, POINTS_PER_LABEL * count)
        labels = candidates[greedy_cover(model.costs(candidates, left, points), count)]
        if not len(labels.transforms):
            break
        expected = model.costs(labels, left, left.inside)
        reached, filled = expected.min(0) < UNUSABLE, left.hole.copy()
        filled[left.hole] = reached
        now = replace(left, hole=filled)
        best = label_energy(now, labels.transforms, expected.compress(reached, 1)).minimised()
        labelling = _extended(labelling, now, labels, best)
        left = replace(left, hole=left.hole & ~filled, known=left.known | filled, source=left.source | filled)
        if not left.hole.any():
            break
        left = replace(left, picture=labelling.composite())
    return labelling


def _extended(labelling: Labelling, level: PyramidLevel, labels: Candidates, best: np.ndarray) -> Labelling:
    """With the level's hole labelled. A copy of a copy becomes one transform, so that it too reads the original."""
    sources = apply_picked(level.local(labels.transforms), best, level.inside)
    earlier = at(labelling.chosen, sources).astype(np.int64) + 1
    pairs, numbers = np.unique(earlier * len(labels.transforms) + best, return_inverse=True)
    earlier, latest = np.divmod(pairs, len(labels.transforms))
    composed = np.r_[np.eye(3)[None], labelling.transforms][earlier] @ labels.transforms[latest]
    chosen = labelling.chosen.copy()
    chosen[level.hole] = numbers + len(labelling.transforms)
    transforms, families = np.r_[labelling.transforms, composed], np.r_[labelling.families, labels.families[latest]]
    return replace(labelling, chosen=chosen, transforms=transforms, families=families)
