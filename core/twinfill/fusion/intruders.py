"""Finding what stands in one reference alone, such as a passer-by, so that it is not copied into the hole."""

import numpy as np

from twinfill.frames import blurred, grown
from twinfill.oddity import mismatch, outline
from twinfill.regions import Image, Mask

SLACK = 1
ODD = 0.09
"""A mismatch, as a part of the contrast, that is as likely an intruder as not."""
STIFFNESS = 3.0
LEAST_MERIT = 8.0
KNOWN_WEIGHT = 2.0
MARGIN = 2


def find_intruders(pictures: list[Image], valid: list[Mask], target: Image, hole: Mask) -> list[Mask]:
    """For each reference, seen from the target at unit contrast, where it shows something that the scene lacks.

    Where two disagree, the intruder is the one that also differs from the target beyond the rim, and whose own
    edges enclose the disagreement.
    """
    found = [np.zeros_like(hole) for _ in pictures]
    if len(pictures) < 2:
        return found
    claims = []
    for index, picture in enumerate(pictures):
        others = [
            np.where(valid[n], mismatch(picture, pictures[n], SLACK), np.inf)
            for n in range(len(pictures))
            if n != index
        ]
        nearest = np.min(others, axis=0)
        known = mismatch(picture, np.where(hole[..., None], picture, target), SLACK)
        inside = np.where(np.isfinite(nearest), _evidence(nearest), -0.02)
        evidence = np.where(hole, inside, KNOWN_WEIGHT * _evidence(np.minimum(known, 2 * nearest))) * valid[index]
        claims += [(odd.merit, index, odd.region) for odd in outline(picture, blurred(evidence, 0.7), STIFFNESS)]
    clear = np.stack(valid)
    for merit, index, region in sorted(claims, key=lambda claim: -claim[0]):
        explained = np.any(found, axis=0) & (clear.sum(0) < 2)
        if merit > LEAST_MERIT and explained[region & hole].sum() <= (region & hole).sum() / 2:
            found[index] |= grown(region, MARGIN) & ~explained
            clear[index] &= ~found[index]
    return found


def _evidence(difference: np.ndarray) -> np.ndarray:
    """An intruder may look like what it hides, so agreement says less than disagreement does."""
    return np.interp(difference, (0, ODD, 3 * ODD), (-0.4, 0, 1))
