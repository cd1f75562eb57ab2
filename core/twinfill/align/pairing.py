"""Matching a reference to the target, trying harder when the first matches are few."""

import numpy as np

from twinfill.align.features import Features, find_warped_features
from twinfill.align.matches import Matches, coherent, fit_epipolar, match_features
from twinfill.align.planes import fit_plane
from twinfill.align.survey import Survey
from twinfill.imaging.geometry import Positions

FEWEST_MATCHES = 20
"""Photos of different scenes reach about half of this."""
PLENTY_OF_MATCHES = 120


def pair_up(target: Survey, reference: Survey, spots: Positions) -> Matches:
    """Matches between the whole photos; none if they show different scenes. `spots` lie in the hole."""
    tolerance = target.frame.step
    matches = coherent(match_features(target.features, reference.features, tolerance))
    if len(matches) < 1.5 * FEWEST_MATCHES:
        tilted = [Features.joined([survey.features, survey.tilted_features]) for survey in (target, reference)]
        matches = max(matches, coherent(match_features(tilted[0], tilted[1], tolerance)), key=len)
    if FEWEST_MATCHES // 2 <= len(matches) < PLENTY_OF_MATCHES:
        matches = coherent((matches + _match_after_warp(target, reference, matches, spots)).one_to_one(tolerance))
    static = np.count_nonzero(fit_epipolar(matches, 2 * tolerance)[1])
    return matches if static >= FEWEST_MATCHES else matches[:0]


def _match_after_warp(target: Survey, reference: Survey, matches: Matches, spots: Positions) -> Matches:
    """Seen from the target's viewpoint, the reference's features look as the target's do."""
    plane = fit_plane(matches, spots, 6 * target.frame.step)
    if plane is None:
        return matches[:0]
    warp = np.linalg.inv(reference.frame.from_photo @ plane @ target.frame.to_photo)
    warped = find_warped_features(
        reference.picture, reference.usable, reference.frame.to_photo, warp, target.frame.size
    )
    return match_features(target.features, warped, target.frame.step)
