"""Perspective shifts, from features that match within the photo (Section III-C) and from vanishing points."""

import itertools

import cv2
import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import Positions
from twinfill.imaging.pixels import as_bytes
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, angle_between, lands_in, powers, warp_points

FEATURES = 600
NEIGHBOURS = 3
WIDEST_ANGLE = np.pi / 8
SHORTEST_SHIFT = 6
ROUNDS = 4
MIN_INLIERS = 8
MIN_MAGNITUDE = 0.2
HIGHEST_POWER = 4
KEPT = 4
SMALLEST_SIDE = 16
SHORTEST_SEGMENT = 8
MAX_SEGMENTS = 400
MAX_POINTS = 3
TRIALS = 300
TOLERANCE = np.radians(2)
MIN_SUPPORT = 0.08
MIN_SEGMENTS = 4
STEPS = 40


def perspective_shifts(level: PyramidLevel, matches: tuple[Positions, Positions], lines: list[float]) -> Transforms:
    """The candidates that agree best around the hole (eq. 19), and their powers, if they fill enough of it."""
    target_points, source_points = matches
    angles = np.arctan2(*(source_points - target_points).T[::-1])
    along = [angle_between(angles, line) < WIDEST_ANGLE for line in lines]  # Eq. 16
    found = powers(
        np.concatenate(
            [NO_TRANSFORMS, *(_sequential_ransac(target_points[chosen], source_points[chosen]) for chosen in along)]
        ),
        1,
    )
    found = found[magnitude(level, found) > MIN_MAGNITUDE]
    repeated = powers(found[np.argsort(-quality(level, found))[:KEPT]], HIGHEST_POWER)
    return level.in_photo(np.concatenate([found, repeated[magnitude(level, repeated) > MIN_MAGNITUDE]]))


def magnitude(level: PyramidLevel, transforms: Transforms) -> np.ndarray:
    """The part of the hole that each can fill (eq. 17)."""
    return lands_in(level.source, transforms, stratified_sample(level.hole, 200)).mean(1)


def quality(level: PyramidLevel, transforms: Transforms) -> np.ndarray:
    """The correlation of each one's copy with what surrounds the hole (eq. 18)."""
    points = stratified_sample(level.known & (level.distance < level.depth.max() + 4), 400)
    seen = lands_in(level.source, transforms, points)
    count = np.maximum(seen.sum(1, keepdims=True), 1)
    own, copied = (
        (values - (values * seen).sum(1, keepdims=True) / count) * seen
        for values in (
            at(level.picture, points)[:, :3].sum(-1),
            warp_points(level.picture, transforms, points)[..., :3].sum(-1),
        )
    )
    return (own * copied).sum(1) / np.sqrt(np.square(own).sum(1) * np.square(copied).sum(1) + 1e-9)


def self_matches(level: PyramidLevel) -> tuple[Positions, Positions]:
    """Each feature, and those most like it elsewhere in the photo."""
    nothing = np.empty((0, 2), np.float32)
    if min(level.hole.shape) < SMALLEST_SIDE:
        return nothing, nothing
    usable = ~dilate(~level.known, 2)
    keypoints, descriptors = cv2.SIFT_create(FEATURES).detectAndCompute(as_bytes(level.grey), usable.view(np.uint8))
    if len(keypoints) < MIN_INLIERS:
        return nothing, nothing
    points = cv2.KeyPoint_convert(keypoints)
    likeness = descriptors @ descriptors.T
    likeness[np.hypot(*(axis - axis[:, None] for axis in points.T)) < SHORTEST_SHIFT] = 0
    nearest = np.argpartition(-likeness, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    return points.repeat(NEIGHBOURS, 0), points[nearest.ravel()]


def _sequential_ransac(target_points: Positions, source_points: Positions) -> Transforms:
    """RANSAC, again and again on the outliers.

    Few of a repeating pattern's matches share one shift, too few to draw four of. So the vote is for a
    similarity, which needs two, and a homography grows from its inliers.
    """
    found = []
    for _ in range(ROUNDS):
        if len(target_points) < MIN_INLIERS:
            break
        inliers = (
            cv2.estimateAffinePartial2D(
                target_points, source_points, ransacReprojThreshold=3, maxIters=300, refineIters=0
            )[1][:, 0]
            > 0
        )
        for _ in range(3):
            fit = (
                cv2.findHomography(target_points[inliers], source_points[inliers])[0]
                if inliers.sum() >= MIN_INLIERS
                else None
            )
            if fit is None:
                break
            inliers = np.abs(cv2.perspectiveTransform(target_points[None], fit)[0] - source_points).max(1) < 2
        if fit is not None:
            found.append(fit * np.sign(np.linalg.det(fit)))
        target_points, source_points = target_points[~inliers], source_points[~inliers]
    return np.array(found).reshape(-1, 3, 3)


def vanishing_points(level: PyramidLevel) -> np.ndarray:
    """(n, 3) homogeneous, in the level's pixels, of the straight edges near the hole."""
    ends, weights = _segments(level)
    scale = np.array([*[max(level.hole.shape)] * 2, 1.0])
    first, last = (np.c_[end, np.ones(len(end))] / scale for end in (ends[:, :2], ends[:, 2:]))
    lines, middles = np.cross(first, last), (first + last) / 2
    lines /= np.hypot(lines[:, :1], lines[:, 1:2])
    random, least = np.random.default_rng(0), MIN_SUPPORT * weights.sum()
    points: list[np.ndarray] = []
    while len(points) < MAX_POINTS and len(lines) >= MIN_SEGMENTS:
        pairs = random.choice(len(lines), (2, TRIALS), p=weights / weights.sum())
        trials = np.cross(*lines[pairs[:, pairs[0] != pairs[1]]])
        point = trials[(_agreement(trials, lines, middles)[0] @ weights).argmax()]
        for _ in range(3):
            (agreement,), (distance,) = _agreement(point[None], lines, middles)
            rows = lines * (np.sqrt(agreement * weights) / distance)[:, None]
            point = np.linalg.eigh(rows.T @ rows)[1][:, 0]
        if agreement @ weights < least or np.count_nonzero(agreement) < MIN_SEGMENTS:
            break
        points.append(point * scale)
        lines, middles, weights = (part[agreement == 0] for part in (lines, middles, weights))
    return np.array(points).reshape(-1, 3)


def slides(level: PyramidLevel, points: np.ndarray) -> Transforms:
    """I + t v a^T keeps every line through v in its place, and the axis a fixed.

    With the horizon of a plane as the axis it is a step along that plane; with the line at infinity, a zoom on v.
    """
    centre, reach = np.append(level.inside.mean(0), 1), 5 * level.depth.max() + 8
    pairs = [(v, np.cross(v, other)) for v, other in itertools.permutations(points, 2)]
    lengths = reach * np.linspace(0.2, 1, STEPS) ** 2
    found = [NO_TRANSFORMS]
    for point, axis in [*pairs, *((v, np.array([0, 0, 1.0])) for v in points)]:
        speed = np.hypot(*(point[:2] - point[2] * centre[:2])) + abs(point[2]) * reach / 2
        if abs(side := axis @ centre) > 1e-9:
            found.append(np.eye(3) + np.r_[lengths, -lengths][:, None, None] * np.outer(point / speed, axis / side))
    return level.in_photo(np.concatenate(found))


def _segments(level: PyramidLevel) -> tuple[np.ndarray, np.ndarray]:
    """(n, 4) ends, and a weight that grows with length and with nearness to the hole."""
    found = None
    if min(level.hole.shape) >= SMALLEST_SIDE:
        found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, 1.0).detect(as_bytes(level.grey))[0]
    ends = np.empty((0, 4)) if found is None else found.reshape(-1, 4).astype(np.float64)
    middles, lengths = (ends[:, :2] + ends[:, 2:]) / 2, np.hypot(*(ends[:, :2] - ends[:, 2:]).T)
    weights = lengths / (1 + at(level.distance, middles) / (level.depth.max() + 8))
    usable = np.flatnonzero((lengths > SHORTEST_SEGMENT) & ~at(dilate(~level.known, 1), middles))
    best = usable[np.argsort(-weights[usable])[:MAX_SEGMENTS]]
    return ends[best], weights[best]


def _agreement(points: np.ndarray, lines: np.ndarray, middles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(points, segments): how well each segment aims at each point, from 0 to 1, and how far away it is."""
    across, down = (points[:, axis, None] - points[:, 2:] * middles[:, axis] for axis in (0, 1))
    distance = np.sqrt(across**2 + down**2) + 1e-9
    return np.maximum(1 - np.square(points @ lines.T / (distance * TOLERANCE)), 0), distance
