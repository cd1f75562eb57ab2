"""What would give a swap away, and how to say so."""

import math
from typing import NamedTuple

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate
from twinfill.objects.heads.outlining import Bust
from twinfill.proposals.swap.site import Site

UNSEEN_STEP = 0.07
"""A smaller step at the seam passes for texture."""
BODY = 3
"""A whole person's outline is about this many times as long as a head's, and has as many more flaws."""


class Flaws(NamedTuple):
    hidden: float = 0.0
    """The part of the face that the reference does not show, and the target would."""
    covered: float = 0.0
    """The part of the new face that would be behind someone, beyond what was so of the old one."""
    cut: float = 0.0
    """The part of the new head that lies where nothing may change."""
    seam: float = 0.0
    """The visible step, summed along the seam, in radii."""
    turned: float = 0.0
    """The part of the neck and shoulders that is there in only one of the two shots."""
    moved: float = 0.0
    """How far the new head is from the old one, in radii. Far off, it sits on the body at an unlikely angle."""
    guessed: float = 0.0
    """The uncovered background, in squared radii, times the doubt about it."""

    @property
    def severity(self) -> float:
        """Above 1 it shows."""
        return float(np.linalg.norm(np.divide(self, LIMITS), 4))

    @property
    def problem(self) -> str | None:
        return PHRASES[np.divide(self, LIMITS).argmax()] if self.severity > 1 else None


LIMITS = Flaws(hidden=0.08, covered=0.12, cut=0.06, seam=0.22, turned=0.4, moved=0.85, guessed=0.045)
"""Lower marks usable takes; higher lets a bad one be the default."""
PHRASES = (
    "shows only part of it",
    "would put the face behind someone",
    "will not fit: the head reaches past the painted area, or into a neighbour",
    "will not join: the pose has changed too much",
    "will not join: the body has turned too far",
    "will not join: the head has moved too far on the shoulders",
    "would uncover background that no shot shows",
)


def _seam(inside: np.ndarray, step: np.ndarray) -> float:
    """`inside` is the signed distance to the seam, and `step` how much the two pictures differ."""
    return float(np.maximum(step - UNSEEN_STEP, 0)[np.abs(inside) < 1].sum())


def patch_flaws(site: Site, usable: Mask, inside: np.ndarray, step: np.ndarray) -> Flaws:
    radius = max(math.sqrt(site.allowed.sum() / math.pi), site.radius)
    return Flaws(hidden=_part(site.core, ~usable), seam=_seam(inside, step) / radius)


def person_flaws(
    site: Site, old: Bust, new: Bust, usable: Mask, doubt: np.ndarray, inside: np.ndarray, step: np.ndarray
) -> Flaws:
    old_person, person, head = old.person > 0, new.person > 0, new.head > 0
    # Where the painted area ends inside both heads, they are joined there, and the seam says how well.
    stray = head & (old.person < -0.08 * site.radius) & ~site.allowed & ~old.in_front
    uncovered = (inside > 0) & old_person & ~dilate(person, 1)
    shoulders = (old.skull.distances(site.frame.shape, 2.2) < 1.8) & (old.head < 0) & ~head
    shoulders &= ~old.in_front & usable & dilate(site.core, round(1.5 * site.radius))
    neighbours = old.in_front & ~old.hands
    size = BODY if old.whole else 1
    return Flaws(
        hidden=_part(new.face, ~usable & site.allowed & ~old.in_front),
        covered=max(_part(new.face, neighbours) - _part(old.face, neighbours), 0),
        cut=_part(head, stray & dilate(inside > 0, round(0.4 * site.radius))),
        seam=_seam(inside, step * ~dilate(old.in_front, 2)) / site.radius / size,
        turned=_part(shoulders & (person | old_person), person != old_person) / size,
        moved=math.dist(new.skull[:2], old.skull[:2]) / site.radius / size,
        guessed=float(doubt[uncovered].sum()) / site.radius**2 / size,
    )


def _part(whole: Mask, part: Mask) -> float:
    return int(np.count_nonzero(whole & part)) / max(int(np.count_nonzero(whole)), 1)
