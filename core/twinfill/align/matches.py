"""Pairs of points that show one spot in the target and in a reference (TransFill, Section 3.1)."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.spatial import KDTree

from twinfill.align.sift import Keypoints
from twinfill.imaging.geometry import Homography, Positions, norm, transform_points

RATIO = 0.85
"""Lowe's test, looser than his 0.8 since the neighbours' test then removes the chance matches."""
NEIGHBOURS = 8
AGREEING_NEIGHBOURS = 3
MIN_FOR_EPIPOLAR = 15


@dataclass(frozen=True, eq=False)
class Matches:
    target_points: Positions
    """(matches, 2) in the target."""
    reference_points: Positions
    """(matches, 2) in the reference."""

    def __len__(self) -> int:
        return len(self.target_points)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(*map(np.ascontiguousarray, (self.target_points[chosen], self.reference_points[chosen])))

    def __add__(self, other: Self) -> Self:
        target_points = np.concatenate([self.target_points, other.target_points])
        return type(self)(target_points, np.concatenate([self.reference_points, other.reference_points]))

    def transformed(self, in_target: Homography, in_reference: Homography) -> Self:
        target_points = transform_points(in_target, self.target_points)
        return type(self)(target_points, transform_points(in_reference, self.reference_points))

    def thinned(self, most: int) -> Self:
        return self[:: len(self) // most + 1]

    def near(self, hole_points: Positions, reach: float, fewest: int) -> np.ndarray:
        """Which matches lie within `reach` of one of the `hole_points`, or else are the `fewest` nearest."""
        distance = KDTree(hole_points).query(self.target_points)[0]
        return distance <= max(reach, np.sort(distance)[:fewest][-1])

    def one_to_one(self, tolerance: float) -> Self:
        """Keep each point's first match. Many points matched to one make a degenerate homography look good."""
        kept = self
        for side in ("target_points", "reference_points"):
            cells = np.round(getattr(kept, side) / tolerance) @ (1, 1e6)
            kept = kept[np.sort(np.unique(cells, return_index=True)[1])]
        return kept


def match_keypoints(target: Keypoints, reference: Keypoints, tolerance: float) -> Matches:
    """The ratio test, then one match a point, most distinctive first."""
    if not len(target.points) or len(reference.points) < 2:
        return Matches(target.points[:0], reference.points[:0])
    likeness = target.descriptors @ reference.descriptors.T
    rows, best = np.arange(len(likeness)), likeness.argmax(1)
    first = 1 - likeness[rows, best]
    likeness[rows, best] = -1
    ratio = np.sqrt(np.maximum(first, 0) / np.maximum(1 - likeness.max(1), 1e-6))
    order = np.argsort(ratio, kind="stable")[: np.count_nonzero(ratio < RATIO)]
    return Matches(target.points[order], reference.points[best[order]]).one_to_one(tolerance)


def filter_by_neighbours(matches: Matches) -> Matches:
    """Keep matches whose neighbours in the target are their neighbours in the reference too.

    This holds on a moved subject as well as on the static scene, and chance matches almost never pass it.
    """
    for _ in range(2):
        if len(matches) <= NEIGHBOURS:
            return matches
        in_target, in_reference = _neighbours(matches.target_points), _neighbours(matches.reference_points)
        shared = (in_target[:, :, None] == in_reference[:, None, :]).sum((1, 2))
        matches = matches[shared >= AGREEING_NEIGHBOURS]
    return matches


def _neighbours(points: Positions) -> np.ndarray:
    return KDTree(points).query(points, NEIGHBOURS + 1)[1][:, 1:]


def fit_fundamental(matches: Matches, tolerance: float) -> tuple[np.ndarray | None, np.ndarray]:
    """The fundamental matrix F, and which matches obey it. All do if there is none."""
    if len(matches) >= MIN_FOR_EPIPOLAR:
        # OpenCV fails an assertion on some matches that all lie on one plane.
        with suppress(cv2.error):
            matrix, obeying = cv2.findFundamentalMat(
                matches.target_points, matches.reference_points, cv2.USAC_MAGSAC, tolerance, 0.999, 3000
            )
            if matrix is not None:
                return matrix, obeying.ravel() > 0
    return None, np.ones(len(matches), bool)


def transfer_error(homography: np.ndarray, matches: Matches) -> np.ndarray:
    """How far each match is from the homography, in target pixels."""
    back = np.c_[matches.reference_points, np.ones(len(matches))] @ np.linalg.inv(homography).T
    return norm(back[:, :2] / np.where(back[:, 2:] == 0, 1e-12, back[:, 2:]) - matches.target_points)
