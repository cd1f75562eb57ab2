"""Multi-homography proposals (TransFill, Section 3.1)."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from twinfill.align.matches import Matches, transfer_error
from twinfill.imaging.geometry import Homography, Positions, area_scale, norm, transform_points

LAYERS = 5
FEWEST_FOR_HOMOGRAPHY = 10
FEWEST_FOR_PLANE = 5
FEWEST_ON_MOVED_PLANE = 12
MOST_SQUASH = 4.0
MOST_ZOOM_SPREAD = 12.0
"""In area, between the two ends of the hole."""


@dataclass(frozen=True, eq=False)
class Planes:
    homographies: list[Homography]
    """Target to reference. The first is fitted to all the matches."""
    layers: np.ndarray
    """The depth layer of each match."""


def propose_planes(matches: Matches, static: np.ndarray, spots: Positions, tolerance: float) -> Planes:
    """Fit one homography to all matches, one to each depth layer, and one to whatever moved.

    `static` marks the matches that obey the epipolar geometry. `spots` are points spread over the hole.
    """
    layers = np.full(len(matches), -1)
    overall = fit_plane(matches[static], spots, 3 * tolerance)
    if overall is None:
        return Planes([], layers)
    layers[static] = cluster_by_depth(matches[static], overall, tolerance)
    planes = [overall, *(fit_plane(matches[layers == layer], spots, tolerance) for layer in range(LAYERS))]
    planes.append(fit_plane(matches[~static], spots, tolerance, fewest=FEWEST_ON_MOVED_PLANE))
    return Planes(distinct([plane for plane in planes if plane is not None], spots, tolerance), layers)


def cluster_by_depth(matches: Matches, overall: Homography, tolerance: float) -> np.ndarray:
    """Depth shows as parallax against the overall plane. Without parallax, as from a tripod, position decides."""
    if len(matches) < 2 * FEWEST_FOR_PLANE:
        return np.zeros(len(matches), int)
    parallax = transform_points(np.linalg.inv(overall), matches.there) - matches.here
    reach = np.percentile(norm(parallax), 90) + tolerance
    traits = np.c_[np.clip(parallax / reach, -2, 2), matches.here / (np.ptp(matches.here, axis=0).max() + 1)]
    return fcluster(ward(traits), min(LAYERS, len(matches) // FEWEST_FOR_PLANE), "maxclust") - 1


def fit_plane(
    matches: Matches, spots: Positions, tolerance: float, fewest: int = FEWEST_FOR_PLANE
) -> Homography | None:
    """A homography by RANSAC, or an affine map where the matches cannot hold one steady."""
    if len(matches) < fewest:
        return None
    zoom = (matches.there.var(0).sum() / max(matches.here.var(0).sum(), 1e-6)) ** 0.5
    candidates = []
    if len(matches) >= FEWEST_FOR_HOMOGRAPHY:
        candidates.append(cv2.findHomography(matches.here, matches.there, cv2.USAC_MAGSAC, tolerance * zoom)[0])
    affine = cv2.estimateAffine2D(matches.here, matches.there, ransacReprojThreshold=tolerance * zoom, maxIters=200)[0]
    if affine is not None:
        candidates.append(np.vstack([affine, [0, 0, 1]]))
    plausible = (plane for plane in candidates if plane is not None and is_plausible(plane, spots))
    return next(
        (p for p in plausible if np.count_nonzero(transfer_error(p, matches) < 1.5 * tolerance) >= fewest), None
    )


def is_plausible(plane: Homography, spots: Positions) -> bool:
    """False if it mirrors, folds or flattens the hole, as no second view of a surface does."""
    zoom = area_scale(plane, spots)
    if not (zoom > 1e-4).all() or zoom.max() > MOST_ZOOM_SPREAD * zoom.min():
        return False
    moved = transform_points(plane, spots.mean(0, dtype=np.float64) + np.array([[0, 0], [1, 0], [0, 1]]))
    return bool(np.linalg.cond(moved[1:] - moved[0]) < MOST_SQUASH)


def distinct(planes: list[Homography], spots: Positions, tolerance: float) -> list[Homography]:
    kept: list[Homography] = []
    for plane in planes:
        if all(separation(plane, other, spots) > 1.5 * tolerance for other in kept):
            kept.append(plane)
    return kept


def separation(first: Homography, second: Homography, spots: Positions) -> float:
    """How far apart two planes put the same content, in target pixels."""
    return float(norm(transform_points(np.linalg.inv(second) @ first, spots) - spots).mean())
