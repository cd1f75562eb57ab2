"""Vanishing points, and the shifts that slide the photo along the lines that meet in them."""

import itertools

import cv2
import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.pixels import as_bytes
from twinfill.structure.level import Level, at
from twinfill.structure.transforms import NONE, Transforms

SHORTEST_SEGMENT = 8
MOST_SEGMENTS = 400
MOST_POINTS = 3
TRIALS = 300
TOLERANCE = np.radians(2)
LEAST_SUPPORT = 0.08
FEWEST_SEGMENTS = 4
STEPS = 40
SMALLEST_SIDE = 16


def vanishing_points(level: Level) -> np.ndarray:
    """(n, 3) homogeneous, in the level's pixels, of the straight edges near the hole."""
    ends, weights = _segments(level)
    scale = np.array([*[max(level.hole.shape)] * 2, 1.0])
    first, last = (np.c_[end, np.ones(len(end))] / scale for end in (ends[:, :2], ends[:, 2:]))
    lines, middles = np.cross(first, last), (first + last) / 2
    lines /= np.hypot(lines[:, :1], lines[:, 1:2])
    random, least = np.random.default_rng(0), LEAST_SUPPORT * weights.sum()
    points: list[np.ndarray] = []
    while len(points) < MOST_POINTS and len(lines) >= FEWEST_SEGMENTS:
        pairs = random.choice(len(lines), (2, TRIALS), p=weights / weights.sum())
        trials = np.cross(*lines[pairs[:, pairs[0] != pairs[1]]])
        point = trials[(_agreement(trials, lines, middles)[0] @ weights).argmax()]
        for _ in range(3):
            (agreement,), (distance,) = _agreement(point[None], lines, middles)
            rows = lines * (np.sqrt(agreement * weights) / distance)[:, None]
            point = np.linalg.eigh(rows.T @ rows)[1][:, 0]
        if agreement @ weights < least or np.count_nonzero(agreement) < FEWEST_SEGMENTS:
            break
        points.append(point * scale)
        lines, middles, weights = (part[agreement == 0] for part in (lines, middles, weights))
    return np.array(points).reshape(-1, 3)


def slides(level: Level, points: np.ndarray) -> Transforms:
    """I + t v a^T keeps every line through v in its place, and the axis a fixed.

    With the horizon of a plane as the axis it is a step along that plane; with the line at infinity, a zoom on v.
    """
    centre, reach = np.append(level.inside.mean(0), 1), 5 * level.depth.max() + 8
    pairs = [(v, np.cross(v, other)) for v, other in itertools.permutations(points, 2)]
    lengths = reach * np.linspace(0.2, 1, STEPS) ** 2
    found = [NONE]
    for point, axis in [*pairs, *((v, np.array([0, 0, 1.0])) for v in points)]:
        speed = np.hypot(*(point[:2] - point[2] * centre[:2])) + abs(point[2]) * reach / 2
        if abs(side := axis @ centre) > 1e-9:
            found.append(np.eye(3) + np.r_[lengths, -lengths][:, None, None] * np.outer(point / speed, axis / side))
    return level.in_photo(np.concatenate(found))


def _segments(level: Level) -> tuple[np.ndarray, np.ndarray]:
    """(n, 4) ends, and a weight that grows with length and with nearness to the hole."""
    found = None
    if min(level.hole.shape) >= SMALLEST_SIDE:
        found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, 1.0).detect(as_bytes(level.grey))[0]
    ends = np.empty((0, 4)) if found is None else found.reshape(-1, 4).astype(np.float64)
    middles, lengths = (ends[:, :2] + ends[:, 2:]) / 2, np.hypot(*(ends[:, :2] - ends[:, 2:]).T)
    weights = lengths / (1 + at(level.distance, middles) / (level.depth.max() + 8))
    usable = np.flatnonzero((lengths > SHORTEST_SEGMENT) & ~at(dilate(~level.known, 1), middles))
    best = usable[np.argsort(-weights[usable])[:MOST_SEGMENTS]]
    return ends[best], weights[best]


def _agreement(points: np.ndarray, lines: np.ndarray, middles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(points, segments): how well each segment aims at each point, from 0 to 1, and how far away it is."""
    across, down = (points[:, axis, None] - points[:, 2:] * middles[:, axis] for axis in (0, 1))
    distance = np.sqrt(across**2 + down**2) + 1e-9
    return np.maximum(1 - np.square(points @ lines.T / (distance * TOLERANCE)), 0), distance
