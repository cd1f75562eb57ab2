"""Matching each reference to the target, trying harder when the first matches are few (TransFill, Section 3.1)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from twinfill.align.backdrop import Huddle, match_backdrop
from twinfill.align.edges import SmallPair
from twinfill.align.homographies import fit_homography
from twinfill.align.image_features import FeatureCache, ImageFeatures
from twinfill.align.matches import Matches, filter_by_neighbours, fit_fundamental, match_keypoints
from twinfill.align.semantic import PatchDescriber, match_semantically
from twinfill.align.sift import Keypoints, detect_after_warp
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import Reference
from twinfill.networks.pretrained import DINOV2
from twinfill.progress import CancelToken

COARSE_PIXELS, FINE_PIXELS = (110_000, 190_000), 330_000
"""What SIFT looks at. A fill tries the coarse size first, since dense matching follows."""
COARSE_STEP = 5
"""That size grows to keep a pixel this near the photo's, and shrinks as more photos share the time."""
FEW_PHOTOS = 6
"""Among more, some will match easily, and the time is better spent on those."""
ENOUGH_COARSE = 60
"""Matches. Fewer seldom reach every surface around the hole."""
MIN_MATCHES = 20
"""Photos of different scenes reach about half of this."""
PLENTY_OF_MATCHES = 120
"""With fewer, a second round is worth its time."""
SURE_MATCHES = 45
"""If any reference has so many, DINOv2 is not asked about those that have none. It takes a second or two for each."""
MAX_SEMANTIC = 4
EDGE_SLACK = 1.5
"""How much less exact a match of edges is than one of features."""
INVERTED_BORDER = 0.6
"""The part of the photo's border that an inverted hole must cover."""
NO_MATCHES = Matches(np.empty((0, 2), np.float32), np.empty((0, 2), np.float32))
IS_THE_TARGET = "is the photo itself"
UNRELATED = "does not match the target: it shows another scene, or too little detail"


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
    problem: str | None = None
    """Why it has no matches, as a phrase to follow the reference's name."""


def match_references(
    target: Image,
    hole: Mask | None,
    references: list[Reference],
    cache: FeatureCache,
    token: CancelToken,
    describer: PatchDescriber | None = None,
) -> list[PairMatches]:
    fine = FINE_PIXELS if len(references) <= FEW_PHOTOS else FINE_PIXELS // 2
    least, most = COARSE_PIXELS
    coarse = max(int(min(Box.of(target).area / COARSE_STEP**2, 2 * most / (1 + len(references)))), least)
    tolerance = Frame.fitting(Box.of(target), fine).step
    pairs = [
        PairMatches(index, each, NO_MATCHES, np.ones(0, bool), tolerance, _problem_before_matching(each, target))
        for index, each in enumerate(references)
    ]
    for pixels, match in [(coarse, _match_once)] * (hole is not None) + [(fine, _match_thoroughly)]:
        if unmatched := [pair for pair in pairs if pair.problem == UNRELATED]:
            token.check()
            photos = [(pair.reference.image, pair.reference.exclude) for pair in unmatched]
            own, *others = cache.describe([(target, hole), *photos], pixels)
            matched = parallel_map(partial(match, own, token), others)
            for pair, (matches, inliers) in zip(unmatched, matched, strict=True):
                if len(matches):
                    pairs[pair.index] = replace(pair, matches=matches, inliers=inliers, problem=None)
    for pair in pairs:
        if hole is not None and len(pair.matches) and (huddle := Huddle.beside(hole, pair.matches[pair.inliers])):
            token.check()
            describe = partial(cache.describe, [(target, hole), (pair.reference.image, pair.reference.exclude)], fine)
            if found := match_backdrop(huddle, SmallPair.of(target, hole, pair.reference.image), describe):
                pairs[pair.index] = _by_edges(pair, found)
    if describer is None or any(np.count_nonzero(pair.inliers) >= SURE_MATCHES for pair in pairs):
        return pairs
    weak = [pair for pair in pairs if pair.problem == UNRELATED and not pair.reference.pins][:MAX_SEMANTIC]
    for pair in weak if weak and describer.has(DINOV2) else []:
        if found := match_semantically(target, hole, pair.reference.image, describer):
            pairs[pair.index] = _by_edges(pair, found)
    return pairs


def find_kept(
    target: Image, hole: Mask, references: list[Reference], cache: FeatureCache, token: CancelToken
) -> Mask | None:
    """What is left outside an inverted hole, as in "keep this, replace everything else". None for any other hole.

    The scene then lies under the hole, and it is what was kept that the references lack.
    """
    border = np.concatenate([hole[0], hole[-1], hole[:, 0], hole[:, -1]])
    if not references or border.mean() < INVERTED_BORDER:
        return None
    kept = ~hole
    outside, under = (
        max(len(pair.matches) for pair in match_references(target, hidden, references, cache, token))
        for hidden in (hole, kept)
    )
    return kept if under > outside else None


def _by_edges(pair: PairMatches, matches: Matches) -> PairMatches:
    loose = EDGE_SLACK * max(pair.tolerance, 1)
    return PairMatches(pair.index, pair.reference, matches, np.ones(len(matches), bool), loose)


def _match_once(target: ImageFeatures, token: CancelToken, reference: ImageFeatures) -> tuple[Matches, np.ndarray]:
    token.check()
    matches = filter_by_neighbours(match_keypoints(target.keypoints, reference.keypoints, target.frame.step))
    return _verified(matches, max(target.frame.step, reference.frame.step), ENOUGH_COARSE)


def _match_thoroughly(
    target: ImageFeatures, token: CancelToken, reference: ImageFeatures
) -> tuple[Matches, np.ndarray]:
    token.check()
    tolerance = target.frame.step
    matches = filter_by_neighbours(match_keypoints(target.keypoints, reference.keypoints, tolerance))
    if len(matches) < 1.5 * MIN_MATCHES:
        ours, theirs = (Keypoints.joined([each.keypoints, each.tilted_keypoints]) for each in (target, reference))
        matches = max(matches, filter_by_neighbours(match_keypoints(ours, theirs, tolerance)), key=len)
    if MIN_MATCHES // 2 <= len(matches) < PLENTY_OF_MATCHES:
        more = _match_after_warp(target, reference, matches)
        matches = filter_by_neighbours((matches + more).one_to_one(tolerance))
    return _verified(matches, max(tolerance, reference.frame.step), MIN_MATCHES)


def _verified(matches: Matches, tolerance: float, fewest: int) -> tuple[Matches, np.ndarray]:
    """The matches and which of them obey the epipolar geometry, or none if too few do."""
    inliers = fit_fundamental(matches, tolerance)[1]
    return (matches, inliers) if np.count_nonzero(inliers) >= fewest else (NO_MATCHES, inliers[:0])


def _problem_before_matching(reference: Reference, target: Image) -> str:
    # A few rows tell nearly all photos apart.
    is_same = np.array_equal(reference.image[::64], target[::64]) and np.array_equal(reference.image, target)
    return IS_THE_TARGET if is_same and not reference.pins else UNRELATED


def _match_after_warp(target: ImageFeatures, reference: ImageFeatures, matches: Matches) -> Matches:
    """Seen from the target's viewpoint, the reference's features look as the target's do."""
    homography = fit_homography(matches, matches.target_points, 6 * target.frame.step)
    if homography is None:
        return matches[:0]
    warp = np.linalg.inv(reference.frame.from_photo @ homography @ target.frame.to_photo)
    warped = detect_after_warp(reference.picture, reference.usable, reference.frame.to_photo, warp, target.frame.size)
    return match_keypoints(target.keypoints, warped, target.frame.step)
