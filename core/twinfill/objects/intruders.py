"""Finding what stands in a reference but not in the scene, such as a passer-by, so that it is not copied."""

import numpy as np
from scipy.ndimage import gaussian_filter

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur, gradients
from twinfill.imaging.geometry import norm
from twinfill.imaging.graph_cut import mismatch, outline

SUSPECTED, SURE = 1, 2
SLACK = 1
ODD = 0.09
"""A mismatch, as a part of the contrast, that is as likely an intruder as not."""
STIFFNESS = 3.0
MIN_MERIT = 8.0
KNOWN_WEIGHT = 2.0
MARGIN = 2
BLAME_REACH = 2.0
BLAMELESS = (0.25, 0.42)
PLAINLY_TO_BLAME = 0.62
COLOUR_BINS = 20
FOREIGN = 1.3
"""The logarithm of how much commoner a colour must be on intruders than in the scene, to count as theirs."""
MIN_FOREIGN = 0.3
"""The part of an intruder that must be of such colours. What is merely misaligned has the scene's own."""


def find_intruders(pictures: list[Image], valid: list[Mask], target: Image, hole: Mask) -> list[np.ndarray]:
    """For each reference, seen from the target at unit contrast, a map of `SUSPECTED` and `SURE` intruders.

    Where two disagree, the intruder is the one that also differs from the target beyond the rim, and whose own
    edges enclose the disagreement. Its colours then trace it on, to where no other reference can tell.
    """
    found = [np.zeros(hole.shape, np.uint8) for _ in pictures]
    if len(pictures) < 2 or hole.all() or not np.any(claims := _claim(pictures, valid, target, hole)):
        return found
    witnessed, beside = np.sum(valid, axis=0) > 1, dilate(np.any(claims, axis=0), 2 * MARGIN)
    foreignness = _foreignness(pictures, claims, target[~hole & ~beside if (~hole & ~beside).any() else ~hole])
    for marks, picture, claim, foreign in zip(found, pictures, claims, foreignness, strict=True):
        marks[dilate(claim & witnessed, MARGIN)] = SUSPECTED
        if claim.any() and np.mean(foreign[claim] > 0) > MIN_FOREIGN:
            evidence = np.where(claim, 1, np.clip(foreign / 2, -0.3, 0.8) * hole - 0.3 * ~hole)
            for odd in outline(picture, evidence, STIFFNESS / 2):
                if (odd.region & beside).any() and np.mean(foreign[odd.region] > 0) > MIN_FOREIGN:
                    marks[dilate(odd.region, MARGIN)] = SURE
    return found


def _claim(pictures: list[Image], valid: list[Mask], target: Image, hole: Mask) -> list[Mask]:
    """The best outlines first. One that only mirrors another reference's intruder is dropped."""
    outlines = []
    for index, picture in enumerate(pictures):
        nearest, blame = np.full(hole.shape, np.inf, np.float32), np.zeros(hole.shape, np.float32)
        for other, seen in zip(pictures, valid, strict=True):
            if other is not picture:
                np.minimum(nearest, mismatch(picture, other, SLACK), out=nearest, where=seen)
                np.maximum(blame, _blame(picture, other), out=blame, where=seen)
        known = mismatch(picture, np.where(hole[..., None], picture, target), SLACK)
        inside = np.minimum(_evidence(nearest), np.interp(blame, BLAMELESS, (-0.3, 1)))
        inside[np.isinf(nearest)] = -0.05
        evidence = np.where(hole, inside, KNOWN_WEIGHT * _evidence(np.minimum(known, 2 * nearest))) * valid[index]
        for odd in outline(picture, gaussian_blur(evidence, 0.7), STIFFNESS):
            outlines.append((odd.merit, index, odd.region, blame[odd.region].mean() > PLAINLY_TO_BLAME))
    claims, clear = np.zeros((len(pictures), *hole.shape), bool), np.stack(valid)
    for merit, index, region, blamed in sorted(outlines, key=lambda found: -found[0]):
        explained = dilate(claims.sum(0) > 0, MARGIN) & (clear.sum(0) < 2) & ~blamed
        if merit > MIN_MERIT and explained[region & hole].sum() <= (region & hole).sum() / 2:
            claims[index] |= region & ~explained & valid[index]
            clear[index] &= ~dilate(claims[index], MARGIN)
    return list(claims)


def _blame(picture: Image, other: Image) -> np.ndarray:
    """The picture's share of the edges that their difference has."""
    own, others, between = (norm(np.dstack(gradients(each))) for each in (picture, other, picture - other))
    own, others = (gaussian_blur(edges * between, BLAME_REACH) + 1e-3 for edges in (own, others))
    return own / (own + others)


def _evidence(difference: np.ndarray) -> np.ndarray:
    """An intruder may look like what it hides, so agreement says less than disagreement does."""
    return np.interp(difference, (0, ODD, 3 * ODD), (-0.4, 0, 1))


def _foreignness(pictures: list[Image], claims: list[Mask], scene: np.ndarray) -> np.ndarray:
    """Positive where a colour belongs to the intruders. They are pooled, since one subject may be in every shot."""
    stacked, shape = np.stack(pictures), (COLOUR_BINS,) * 3
    lightest = max(stacked.max(), scene.max(), 1e-6)

    def bins(colours: np.ndarray) -> np.ndarray:
        levels = (np.sqrt(colours.clip(0) / lightest) * (COLOUR_BINS - 0.01)).astype(int)
        return levels @ (COLOUR_BINS**2, COLOUR_BINS, 1)

    def density(chosen: np.ndarray) -> np.ndarray:
        counts = np.bincount(chosen, minlength=COLOUR_BINS**3).reshape(shape)
        return gaussian_filter(counts / len(chosen), 0.7).ravel() + 1e-4

    places = bins(stacked)
    return np.log(density(places[np.stack(claims)]) / density(bins(scene)))[places] - FOREIGN
