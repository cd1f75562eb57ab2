"""Multi-homography proposals (TransFill, Section 3.1)."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from twinfill.align.matches import Matches, transfer_error
from twinfill.imaging.geometry import Homography, Positions, area_scale, norm, transform_points

LAYERS = 5
"""As in the paper. Each is one more proposal to assess."""
MIN_FOR_HOMOGRAPHY = 10
MIN_FOR_PLANE = 5
MIN_ON_MOVED_PLANE = 12
MAX_SQUASH = 4.0
MAX_ZOOM_SPREAD = 12.0
"""In area, between the two ends of the hole."""


@dataclass(frozen=True, eq=False)
class LayeredHomographies:
    homographies: list[Homography]
    """Target to reference. The first is fitted to all the matches."""
    layers: np.ndarray
    """The depth layer of each match."""


def propose_homographies(
    matches: Matches, inliers: np.ndarray, hole_points: Positions, tolerance: float
) -> LayeredHomographies:
    """Fit one homography to all matches, one to each depth layer, and one to whatever moved.

    `inliers` marks the matches that obey the epipolar geometry. `hole_points` are points spread over the hole.
    """
    layers = np.full(len(matches), -1)
    overall = fit_homography(matches[inliers], hole_points, 3 * tolerance)
    if overall is None:
        return LayeredHomographies([], layers)
    layers[inliers] = cluster_by_depth(matches[inliers], overall, tolerance)
    fitted = [overall, *(fit_homography(matches[layers == layer], hole_points, tolerance) for layer in range(LAYERS))]
    fitted.append(fit_homography(matches[~inliers], hole_points, tolerance, fewest=MIN_ON_MOVED_PLANE))
    return LayeredHomographies(distinct([each for each in fitted if each is not None], hole_points, tolerance), layers)


def cluster_by_depth(matches: Matches, overall: Homography, tolerance: float) -> np.ndarray:
    """Depth shows as parallax against the overall plane. Without parallax, as from a tripod, position decides."""
    if len(matches) < 2 * MIN_FOR_PLANE:
        return np.zeros(len(matches), int)
    parallax = transform_points(np.linalg.inv(overall), matches.reference_points) - matches.target_points
    reach = np.percentile(norm(parallax), 90) + tolerance
    position = matches.target_points / (np.ptp(matches.target_points, axis=0).max() + 1)
    # scikit-learn's agglomerative clustering runs this too, but takes a second to load.
    tree = ward(np.c_[np.clip(parallax / reach, -2, 2), position])
    labels = fcluster(tree, min(LAYERS, len(matches) // MIN_FOR_PLANE), "maxclust") - 1
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]  # The largest layer comes first.


def fit_homography(
    matches: Matches, hole_points: Positions, tolerance: float, fewest: int = MIN_FOR_PLANE
) -> Homography | None:
    """A homography by RANSAC, or an affine map where the matches cannot hold one steady."""
    if len(matches) < fewest:
        return None
    zoom = (matches.reference_points.var(0).sum() / max(matches.target_points.var(0).sum(), 1e-6)) ** 0.5
    candidates = []
    if len(matches) >= MIN_FOR_HOMOGRAPHY:
        candidates.append(
            cv2.findHomography(matches.target_points, matches.reference_points, cv2.USAC_MAGSAC, tolerance * zoom)[0]
        )
    affine = cv2.estimateAffine2D(
        matches.target_points, matches.reference_points, ransacReprojThreshold=tolerance * zoom, maxIters=200
    )[0]
    if affine is not None:
        candidates.append(np.vstack([affine, [0, 0, 1]]))
    plausible = (
        homography for homography in candidates if homography is not None and is_plausible(homography, hole_points)
    )
    return next(
        (p for p in plausible if np.count_nonzero(transfer_error(p, matches) < 1.5 * tolerance) >= fewest), None
    )


def is_plausible(homography: Homography, hole_points: Positions) -> bool:
    """False if it mirrors, folds or flattens the hole, as no second view of a surface does."""
    zoom = area_scale(homography, hole_points)
    if not (zoom > 1e-4).all() or zoom.max() > MAX_ZOOM_SPREAD * zoom.min():
        return False
    moved = transform_points(homography, hole_points.mean(0, dtype=np.float64) + np.array([[0, 0], [1, 0], [0, 1]]))
    return bool(np.linalg.cond(moved[1:] - moved[0]) < MAX_SQUASH)


def distinct(homographies: list[Homography], hole_points: Positions, tolerance: float) -> list[Homography]:
    kept: list[Homography] = []
    for homography in homographies:
        if all(separation(homography, other, hole_points) > 1.5 * tolerance for other in kept):
            kept.append(homography)
    return kept


def separation(first: Homography, second: Homography, hole_points: Positions) -> float:
    """How far apart two planes put the same content, in target pixels."""
    return float(norm(transform_points(np.linalg.inv(second) @ first, hole_points) - hole_points).mean())
