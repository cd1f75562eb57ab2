"""Perspective shifts, from features that match within the photo (Section III-C) and from vanishing points."""

import itertools

import cv2
import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.pixels import as_bytes
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.imaging.segments import MIN_SIDE, find_vanishing_points
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, about, angle_between, apply_each, powers

MAX_ANGLE, MIN_MAGNITUDE, HIGHEST_POWER = np.pi / 8, 0.2, 4
"""The paper's lambda_theta, lambda_mag and lambda_Z."""
FEATURES, NEIGHBOURS, ROUNDS = 500, 3, 3
"""Features, matches for each, and homographies for each structure line. More find weaker repeats, and take longer."""
MIN_SHIFT = 6
"""A feature's likeness to what is nearer than this is its own."""
MIN_INLIERS = 8
"""Fewer would fit a homography to chance."""
NO_MATCHES = (np.empty((0, 2), np.float32),) * 2
BEST_SHIFTS = 4
"""So many have their powers taken. Eq. 19 keeps one, which serves one plane only."""

MAX_SEGMENTS = 400
"""More find fainter vanishing points, and take longer."""
SLIDES = 32
"""Each way along each axis. With fewer, a period can fall between two, out of alignment's reach."""


def self_matches(level: PyramidLevel) -> tuple[Positions, Positions]:
    """Each feature, and those most like it elsewhere in the photo."""
    if min(level.hole.shape) < MIN_SIDE:
        return NO_MATCHES
    usable = ~dilate(~level.known, 2)
    keypoints, descriptors = cv2.SIFT_create(FEATURES).detectAndCompute(as_bytes(level.grey), usable.view(np.uint8))
    if len(keypoints) < MIN_INLIERS:
        return NO_MATCHES
    points = cv2.KeyPoint_convert(keypoints)
    likeness = descriptors @ descriptors.T
    likeness[sum(np.square(axis - axis[:, None]) for axis in points.T) < MIN_SHIFT**2] = 0
    nearest = np.argpartition(-likeness, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return points.repeat(NEIGHBOURS, 0), points[nearest.ravel()]


def perspective_shifts(level: PyramidLevel, matches: tuple[Positions, Positions], lines: list[float]) -> Transforms:
    """The candidates that agree best around the hole (eq. 19), and their powers, if they fill enough of it."""
    starts, ends = matches
    angles = np.arctan2(ends[:, 1] - starts[:, 1], ends[:, 0] - starts[:, 0])
    along_lines = [angle_between(angles, line) < MAX_ANGLE for line in lines]  # Eq. 16
    fitted = [fit for along in along_lines for fit in _sequential_ransac(starts[along], ends[along])]
    found = _far_reaching(level, powers(np.reshape(fitted, (-1, 3, 3)), 1))
    best = found[np.argsort(-_information_quality(level, found))[:BEST_SHIFTS]]
    return level.in_photo(np.r_[found, _far_reaching(level, powers(best, HIGHEST_POWER))])


def _far_reaching(level: PyramidLevel, transforms: Transforms) -> Transforms:
    """Those that can fill enough of the hole (eq. 17)."""
    reached = sample_mask(level.source, apply_each(transforms, stratified_sample(level.hole, 200)))
    return transforms[reached.mean(1) > MIN_MAGNITUDE]


def _information_quality(level: PyramidLevel, transforms: Transforms) -> np.ndarray:
    """The correlation of each one's copy with what surrounds the hole (eq. 18)."""
    points = stratified_sample(level.known & (level.distance < level.radius + 4), 400)
    sources = apply_each(transforms, points)
    seen = sample_mask(level.source, sources)

    def centred(values: np.ndarray) -> np.ndarray:
        return (values - (values * seen).sum(1, keepdims=True) / (seen.sum(1, keepdims=True) + 1e-9)) * seen

    own, copied = centred(at(level.grey, points)), centred(sample(level.grey, sources))
    return (own * copied).sum(1) / np.sqrt(np.square(own).sum(1) * np.square(copied).sum(1) + 1e-9)


def _sequential_ransac(starts: Positions, ends: Positions) -> list[np.ndarray]:
    """Homographies, each fitted to what the last left over.

    Few of a repeating pattern's matches share one shift, too few to draw four of. So the vote is for a
    similarity, which needs two, and a homography grows from its inliers.
    """
    found = []
    for _ in range(ROUNDS):
        if len(starts) < MIN_INLIERS:
            break
        inliers = cv2.estimateAffinePartial2D(starts, ends, maxIters=300, refineIters=0)[1][:, 0] > 0
        for _ in range(3):
            fit = cv2.findHomography(starts[inliers], ends[inliers])[0] if inliers.sum() >= MIN_INLIERS else None
            if fit is None:
                break
            inliers = np.abs(cv2.perspectiveTransform(starts[None], fit)[0] - ends).max(1) < 2
        if fit is not None:
            found.append(fit * np.sign(np.linalg.det(fit)))
        starts, ends = starts[~inliers], ends[~inliers]
    return found


def vanishing_points(level: PyramidLevel, segments: np.ndarray) -> np.ndarray:
    """(n, 3) homogeneous, in the photo's pixels, of the straight edges near the hole."""
    ends = transform_points(level.frame.from_photo, segments).astype(np.float64)
    weights = np.hypot(*(ends[:, 1] - ends[:, 0]).T) / (1 + at(level.distance, ends.mean(1)) / (level.radius + 8))
    best = np.argsort(-weights)[:MAX_SEGMENTS]
    found = find_vanishing_points(ends[best], weights[best], max(level.hole.shape))
    return np.reshape([level.frame.to_photo @ point for point, _ in found], (-1, 3))


def slides(level: PyramidLevel, vanishing: np.ndarray) -> Transforms:
    """I + t v a^T keeps every line through the vanishing point v in its place, and the axis a fixed.

    With the horizon of a plane as the axis it is a step along that plane; with the line at infinity, a zoom on v.
    """
    points = vanishing @ level.frame.from_photo.T
    centre, reach = np.append(level.inside.mean(0), 1), 5 * level.radius + 8
    along_planes = [(point, np.cross(point, other)) for point, other in itertools.permutations(points, 2)]
    towards_points = [(point, np.array([0, 0, 1.0])) for point in points]
    lengths = reach * np.linspace(0.2, 1, SLIDES) ** 2
    found = [NO_TRANSFORMS]
    for point, axis in along_planes + towards_points:
        speed = np.hypot(*(point[:2] - point[2] * centre[:2])) + abs(point[2]) * reach / 2
        if abs(side := axis @ centre) > 1e-9:
            found.append(np.eye(3) + np.r_[lengths, -lengths][:, None, None] * np.outer(point / speed, axis / side))
    return level.in_photo(np.concatenate(found))


def zooms(level: PyramidLevel) -> Transforms:
    """About the hole's middle and corners: a way into any hole, when nothing better was found."""
    centres = np.vstack([level.corners, level.corners.mean(0)])
    return np.concatenate([about(centres, np.diag([zoom, zoom, 1])) for zoom in (0.7, 1.4, 2)])
