"""How one reference meets one window, before any dense work: one homography, and the matches around the hole."""

from dataclasses import dataclass

import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.matches import Matches, transfer_error
from twinfill.align.matching import PairMatches
from twinfill.align.window import Window
from twinfill.imaging.geometry import Homography

NEAR = 1.5
"""In widths of the window's context. Farther matches steady the fit, but pull it to other surfaces."""
MIN_NEAR = 60
TOLERANCE = 5.0
"""In the matches' own error. Loose, so that the homography is a compromise between all depths around the hole."""
REACH = 0.2
"""As a part of the window's side: about the most parallax that dense matching finds."""


@dataclass(frozen=True, eq=False)
class CoarseAlignment:
    pair: PairMatches
    homography: Homography
    near: np.ndarray
    """Which matches lie around the hole."""


def align_coarsely(pair: PairMatches, window: Window) -> CoarseAlignment | None:
    if not len(pair.matches):
        return None
    near = pair.matches.near(window.hole_points, NEAR * window.context, MIN_NEAR)
    for chosen in (near & pair.inliers, pair.inliers):
        homography = fit_homography(pair.matches[chosen], window.hole_points, TOLERANCE * pair.tolerance)
        if homography is not None:
            return CoarseAlignment(pair, _within_reach(homography, pair.matches[chosen], window), near)
    return None


def _within_reach(homography: Homography, matches: Matches, window: Window) -> Homography:
    """One wall's plane can leave the rest of a street too far off. A looser fit then lies between them."""
    reach = REACH * window.wide.frame.box.area**0.5
    if np.percentile(transfer_error(homography, matches), 90) < reach:
        return homography
    looser = fit_homography(matches, window.hole_points, reach)
    return homography if looser is None else looser
