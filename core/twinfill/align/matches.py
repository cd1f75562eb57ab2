"""Pairs of points that show one spot in the target and in a reference (TransFill, Section 3.1)."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.spatial import KDTree

from twinfill.align.features import Features
from twinfill.imaging.geometry import Homography, Positions, norm, transform_points

RATIO = 0.85
NEIGHBOURS = 8
AGREEING_NEIGHBOURS = 3
FEWEST_FOR_EPIPOLAR = 15


@dataclass(frozen=True, eq=False)
class Matches:
    here: Positions
    """(matches, 2) in the target."""
    there: Positions
    """(matches, 2) in the reference."""

    def __len__(self) -> int:
        return len(self.here)

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(self.here[chosen], self.there[chosen])

    def __add__(self, other: Self) -> Self:
        return type(self)(np.concatenate([self.here, other.here]), np.concatenate([self.there, other.there]))

    def moved(self, here: Homography, there: Homography) -> Self:
        return type(self)(transform_points(here, self.here), transform_points(there, self.there))

    def thinned(self, most: int) -> Self:
        return self[:: len(self) // most + 1]

    def near(self, spots: Positions, reach: float, fewest: int) -> np.ndarray:
        """Which matches lie within `reach` of one of the `spots`, or else are the `fewest` nearest."""
        distance = KDTree(spots).query(self.here)[0]
        return distance <= max(reach, np.sort(distance)[:fewest][-1])

    def one_to_one(self, tolerance: float) -> Self:
        """Keep the first match of each point. Many points matched to one make a degenerate plane look good."""
        kept = self
        for side in ("here", "there"):
            cells = np.round(getattr(kept, side) / tolerance) @ (1, 1e6)
            kept = kept[np.sort(np.unique(cells, return_index=True)[1])]
        return kept


def match_features(target: Features, reference: Features, tolerance: float) -> Matches:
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


def coherent(matches: Matches) -> Matches:
    """Keep matches whose neighbours in the target are their neighbours in the reference too.

    This holds on a moved subject as well as on the static scene, and chance matches almost never pass it.
    """
    for _ in range(2):
        if len(matches) <= NEIGHBOURS:
            return matches
        near_here, near_there = _neighbours(matches.here), _neighbours(matches.there)
        shared = (near_here[:, :, None] == near_there[:, None, :]).sum((1, 2))
        matches = matches[shared >= AGREEING_NEIGHBOURS]
    return matches


def _neighbours(points: Positions) -> np.ndarray:
    return KDTree(points).query(points, NEIGHBOURS + 1)[1][:, 1:]


def fit_epipolar(matches: Matches, tolerance: float) -> tuple[np.ndarray | None, np.ndarray]:
    """The fundamental matrix F, with there' F here = 0, and which matches obey it. All do if there is none."""
    if len(matches) >= FEWEST_FOR_EPIPOLAR:
        # OpenCV fails an assertion on some matches that all lie on one plane.
        with suppress(cv2.error):
            matrix, obeying = cv2.findFundamentalMat(
                matches.here, matches.there, cv2.USAC_MAGSAC, tolerance, 0.999, 3000
            )
            if matrix is not None:
                return matrix, obeying.ravel() > 0
    return None, np.ones(len(matches), bool)


def transfer_error(homography: np.ndarray, matches: Matches) -> np.ndarray:
    """How far each match is from the plane, in target pixels."""
    back = np.c_[matches.there, np.ones(len(matches))] @ np.linalg.inv(homography).T
    return norm(back[:, :2] / np.where(back[:, 2:] == 0, 1e-12, back[:, 2:]) - matches.here)
