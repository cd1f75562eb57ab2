"""Perspective shifts from features that match within the photo (Section III-C)."""

import cv2
import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import Positions
from twinfill.imaging.pixels import as_bytes
from twinfill.structure.level import Level, at, drawn_from
from twinfill.structure.lookup import copies, reaches
from twinfill.structure.transforms import NONE, Transforms, angle_between, powers

FEATURES = 600
NEIGHBOURS = 3
WIDEST_ANGLE = np.pi / 8
SHORTEST_SHIFT = 6
ROUNDS = 4
FEWEST_INLIERS = 8
LEAST_MAGNITUDE = 0.2
HIGHEST_POWER = 4
KEPT = 4
SMALLEST_SIDE = 16


def perspective_shifts(level: Level, matches: tuple[Positions, Positions], lines: list[float]) -> Transforms:
    """The candidates that agree best around the hole (eq. 19), and their powers, if they fill enough of it."""
    here, there = matches
    angles = np.arctan2(*(there - here).T[::-1])
    along = [angle_between(angles, line) < WIDEST_ANGLE for line in lines]  # Eq. 16
    found = powers(np.concatenate([NONE, *(_vote(here[chosen], there[chosen]) for chosen in along)]), 1)
    found = found[magnitude(level, found) > LEAST_MAGNITUDE]
    repeated = powers(found[np.argsort(-quality(level, found))[:KEPT]], HIGHEST_POWER)
    return level.in_photo(np.concatenate([found, repeated[magnitude(level, repeated) > LEAST_MAGNITUDE]]))


def magnitude(level: Level, transforms: Transforms) -> np.ndarray:
    """The part of the hole that each can fill (eq. 17)."""
    return reaches(level.source, transforms, drawn_from(level.hole, 200)).mean(1)


def quality(level: Level, transforms: Transforms) -> np.ndarray:
    """The correlation of each one's copy with what surrounds the hole (eq. 18)."""
    points = drawn_from(level.known & (level.distance < level.depth.max() + 4), 400)
    seen = reaches(level.source, transforms, points)
    count = np.maximum(seen.sum(1, keepdims=True), 1)
    own, copied = (
        (values - (values * seen).sum(1, keepdims=True) / count) * seen
        for values in (
            at(level.picture, points)[:, :3].sum(-1),
            copies(level.picture, transforms, points)[..., :3].sum(-1),
        )
    )
    return (own * copied).sum(1) / np.sqrt(np.square(own).sum(1) * np.square(copied).sum(1) + 1e-9)


def self_matches(level: Level) -> tuple[Positions, Positions]:
    """Each feature, and those most like it elsewhere in the photo."""
    nothing = np.empty((0, 2), np.float32)
    if min(level.hole.shape) < SMALLEST_SIDE:
        return nothing, nothing
    usable = ~dilate(~level.known, 2)
    keypoints, descriptors = cv2.SIFT_create(FEATURES).detectAndCompute(as_bytes(level.grey), usable.view(np.uint8))
    if len(keypoints) < FEWEST_INLIERS:
        return nothing, nothing
    points = cv2.KeyPoint_convert(keypoints)
    likeness = descriptors @ descriptors.T
    likeness[np.hypot(*(axis - axis[:, None] for axis in points.T)) < SHORTEST_SHIFT] = 0
    nearest = np.argpartition(-likeness, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return points.repeat(NEIGHBOURS, 0), points[nearest.ravel()]


def _vote(here: Positions, there: Positions) -> Transforms:
    """RANSAC, again and again on the outliers.

    Few of a repeating pattern's matches share one shift, too few to draw four of. So the vote is for a
    similarity, which needs two, and a homography grows from its inliers.
    """
    found = []
    for _ in range(ROUNDS):
        if len(here) < FEWEST_INLIERS:
            break
        inliers = (
            cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=3, maxIters=300, refineIters=0)[1][:, 0] > 0
        )
        for _ in range(3):
            fit = cv2.findHomography(here[inliers], there[inliers])[0] if inliers.sum() >= FEWEST_INLIERS else None
            if fit is None:
                break
            inliers = np.abs(cv2.perspectiveTransform(here[None], fit)[0] - there).max(1) < 2
        if fit is not None:
            found.append(fit * np.sign(np.linalg.det(fit)))
        here, there = here[~inliers], there[~inliers]
    return np.array(found).reshape(-1, 3, 3)
