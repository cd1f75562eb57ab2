"""Rigid alignment on the hole's own rim, for swapping in a face or a person that moved between the shots."""

import cv2
import numpy as np

from twinfill.align.link import Link
from twinfill.align.matches import Matches
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.geometry import Homography, transform_points
from twinfill.imaging.pixels import grey

RIM = 0.12
"""The width that counts, as a part of the hole's size."""
GROUPS = 3
TOLERANCES = (2, 8)
"""Tight for one surface, and loose for the best compromise between several."""
FEWEST = 4
MISFIT_CAP = 0.12


def align_rigidly(link: Link, patches: Matches) -> Homography:
    """Of the flat maps that groups of matches along the hole's rim share, the one that best continues that rim."""
    window, pairing = link.window, link.pairing
    reach = RIM * window.box.area**0.5
    matches = pairing.matches + patches
    matches = matches[matches.near(window.spots, reach, 4 * FEWEST)]
    candidates = [link.plane]
    for tolerance in TOLERANCES:
        left = matches
        for _ in range(GROUPS):
            if len(left) >= FEWEST and (found := _rigid(link, left, tolerance * pairing.tolerance)):
                candidates, left = [*candidates, found[0]], left[~found[1]]
    return min(candidates, key=lambda plane: _misfit(link, plane, reach))


def _rigid(link: Link, matches: Matches, tolerance: float) -> tuple[Homography, np.ndarray] | None:
    """The link's plane, which undoes the change of viewpoint, after a shift, turn and zoom. Also the inliers."""
    seen = transform_points(np.linalg.inv(link.plane), matches.there)
    move, inliers = cv2.estimateAffinePartial2D(matches.here, seen, ransacReprojThreshold=tolerance)
    if move is None or not 0.25 < np.linalg.det(move[:, :2]) < 4:
        return None
    return link.plane @ np.vstack([move, [0, 0, 1]]), inliers.ravel() > 0


def _misfit(link: Link, plane: Homography, reach: float) -> float:
    """How badly the edges that cross the rim are broken."""
    sight = link.window.close
    seen, usable = link.copy.look(transform_points(plane, sight.frame.points))
    nearness = np.exp(-sight.distance * sight.frame.step / reach) * ~sight.hole + 1e-9
    difference = grey(seen - sight.image) * ~sight.hole
    difference -= gaussian_blur(difference, 8)
    return float(np.average(np.where(usable, np.minimum(np.abs(difference), MISFIT_CAP), MISFIT_CAP), weights=nearness))
