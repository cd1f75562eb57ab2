"""Rigid alignment on the hole's own rim, for swapping in a face or a person that moved between the shots."""

import cv2
import numpy as np

from twinfill.align.link import Link
from twinfill.align.matches import Matches
from twinfill.frames import Homography, blurred, grey, project

RIM = 0.12
"""The width that counts, as a part of the hole's size."""
GROUPS = 4
FEWEST = 4
MISFIT_CAP = 0.12


def align_rigidly(link: Link, patches: Matches) -> Homography:
    """Of the shifts, turns and zooms shared by matches near the hole, the one that best continues its rim."""
    window, pairing = link.window, link.pairing
    reach = RIM * window.box.area**0.5
    matches = pairing.matches + patches
    matches = matches[matches.near(window.spots, 2 * reach, 4 * FEWEST)]
    candidates = [_similarity(Matches(window.spots, project(link.plane, window.spots)), 1e9)[0]]
    for _ in range(GROUPS):
        if len(matches) >= FEWEST:
            candidate, inliers = _similarity(matches, 2 * pairing.tolerance)
            candidates, matches = [*candidates, candidate], matches[~inliers]
    planes = [plane for plane in candidates if plane is not None]
    return min(planes, key=lambda plane: _misfit(link, plane, reach), default=link.plane)


def _similarity(matches: Matches, tolerance: float) -> tuple[Homography | None, np.ndarray]:
    """`tolerance` is in the target's pixels."""
    if len(matches) > 1:
        back, inliers = cv2.estimateAffinePartial2D(matches.there, matches.here, ransacReprojThreshold=tolerance)
        if back is not None and np.linalg.det(back[:, :2]) > 1e-6:
            return np.linalg.inv(np.vstack([back, [0, 0, 1]])), inliers.ravel() > 0
    return None, np.ones(len(matches), bool)


def _misfit(link: Link, plane: Homography, reach: float) -> float:
    """How badly the edges that cross the rim are broken."""
    sight = link.window.close
    seen, usable = link.copy.look(project(plane, sight.frame.points))
    nearness = np.exp(-sight.distance * sight.frame.step / reach) * ~sight.hole + 1e-9
    difference = grey(seen - sight.image) * ~sight.hole
    difference -= blurred(difference, 8)
    return float(np.average(np.where(usable, np.minimum(np.abs(difference), MISFIT_CAP), MISFIT_CAP), weights=nearness))
