"""Matching each reference to the target, trying harder when the first matches are few (TransFill, Section 3.1)."""

from dataclasses import dataclass

import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.image_features import FeatureCache, ImageFeatures
from twinfill.align.matches import Matches, filter_by_neighbours, fit_fundamental, match_keypoints
from twinfill.align.sift import Keypoints, detect_after_warp
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import Reference
from twinfill.progress import CancelToken

MIN_MATCHES = 20
"""Photos of different scenes reach about half of this."""
PLENTY_OF_MATCHES = 120
"""With fewer, a second round is worth its time."""


@dataclass(frozen=True, eq=False)
class PairMatches:
    """A reference and its matches with the whole target. It has none if the two show different scenes."""

    index: int
    reference: Reference
    matches: Matches
    inliers: np.ndarray
    """Which matches obey the epipolar geometry."""
    tolerance: float
    """How exact a match is, in the target's pixels."""


def match_references(
    target: Image, hole: Mask | None, references: list[Reference], cache: FeatureCache, token: CancelToken
) -> list[PairMatches]:
    if not references:
        return []
    own, *others = cache.describe([(target, hole), *((each.image, each.exclude) for each in references)])

    def match(index: int) -> PairMatches:
        token.check()
        return PairMatches(index, references[index], *match_images(own, others[index]), own.frame.step)

    return parallel_map(match, range(len(references)))


def match_images(target: ImageFeatures, reference: ImageFeatures) -> tuple[Matches, np.ndarray]:
    """Matches between the whole photos, and which of them obey the epipolar geometry."""
    tolerance = target.frame.step
    matches = filter_by_neighbours(match_keypoints(target.keypoints, reference.keypoints, tolerance))
    if len(matches) < 1.5 * MIN_MATCHES:
        ours, theirs = (Keypoints.joined([each.keypoints, each.tilted_keypoints]) for each in (target, reference))
        matches = max(matches, filter_by_neighbours(match_keypoints(ours, theirs, tolerance)), key=len)
    if MIN_MATCHES // 2 <= len(matches) < PLENTY_OF_MATCHES:
        more = _match_after_warp(target, reference, matches)
        matches = filter_by_neighbours((matches + more).one_to_one(tolerance))
    if np.count_nonzero(fit_fundamental(matches, 2 * tolerance)[1]) < MIN_MATCHES:
        matches = matches[:0]
    return matches, fit_fundamental(matches, max(tolerance, reference.frame.step))[1]


def _match_after_warp(target: ImageFeatures, reference: ImageFeatures, matches: Matches) -> Matches:
    """Seen from the target's viewpoint, the reference's features look as the target's do."""
    homography = fit_homography(matches, matches.target_points, 6 * target.frame.step)
    if homography is None:
        return matches[:0]
    warp = np.linalg.inv(reference.frame.from_photo @ homography @ target.frame.to_photo)
    warped = detect_after_warp(reference.picture, reference.usable, reference.frame.to_photo, warp, target.frame.size)
    return match_keypoints(target.keypoints, warped, target.frame.step)
