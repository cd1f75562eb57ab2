"""Straight edges: finding them, joining those on one line, and the points at which they aim."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from twinfill.imaging.geometry import cross, norm
from twinfill.imaging.pixels import as_bytes
from twinfill.imaging.regression import irls

MIN_SIDE = 16
"""OpenCV's detectors fail on less."""
NO_SEGMENTS = np.empty((0, 2, 2), np.float32)
PARALLEL = 0.99
"""A cosine. It only spares the finer test most pairs."""
OFF_LINE = 0.4
"""How far a segment's ends may lie from the line to another's middle, in pixels. More joins edges by chance."""
MAX_GAP, GAP_LENGTHS = 20, 2
"""Between two segments of a line: so many pixels, and so many lengths of the shorter."""
TRIALS, MAX_VANISHING = 200, 3
"""More find fainter vanishing points."""
AIM_TOLERANCE = np.radians(2)
"""Wider gathers shorter segments, and merges vanishing points."""
MIN_SUPPORT, MIN_SEGMENTS = 0.08, 4
"""A part of all the segments' weight, and a count. With less, chance makes vanishing points."""


def detect_segments(picture: np.ndarray, min_length: float, scale: float = 1.0) -> np.ndarray:
    """(n, 2, 2): the ends of a grey picture's straight edges, as found at that scale."""
    if min(picture.shape) * scale < MIN_SIDE:
        return NO_SEGMENTS
    found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, scale).detect(as_bytes(picture))[0]
    ends = NO_SEGMENTS if found is None else found.reshape(-1, 2, 2)
    return ends[norm(ends[:, 1] - ends[:, 0]) > min_length]


def label_collinear(segments: np.ndarray) -> np.ndarray:
    """The line that each belongs to. The detector breaks an edge wherever another meets it."""
    spans, middles = segments[:, 1] - segments[:, 0], segments.mean(1)
    lengths = norm(spans)
    first, second = np.nonzero(np.triu(np.abs(spans @ spans.T) > PARALLEL * np.outer(lengths, lengths), 1))
    between = middles[second] - middles[first]
    aside = np.maximum(np.abs(cross(spans[first], between)), np.abs(cross(spans[second], between))) / 2
    gap = norm(between) - (lengths[first] + lengths[second]) / 2
    joined = (aside < OFF_LINE * norm(between)) & (gap > -3)
    joined &= gap < MAX_GAP + GAP_LENGTHS * np.minimum(lengths[first], lengths[second])
    links = coo_array((joined[joined], (first[joined], second[joined])), (len(segments),) * 2)
    return connected_components(links, directed=False)[1]


def find_vanishing_points(
    segments: np.ndarray, weights: np.ndarray, side: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each point, homogeneous, and the indices of the segments that aim at it. `side` is the picture's length."""
    scale = np.array([side, side, 1.0])
    first, last = (np.c_[end, np.ones(len(end))] / scale for end in (segments[:, 0], segments[:, 1]))
    lines, middles, free = np.cross(first, last), (first + last) / 2, np.arange(len(segments))
    lines /= np.hypot(lines[:, :1], lines[:, 1:2])
    for _ in range(MAX_VANISHING):
        if len(free) < MIN_SEGMENTS:
            return
        point, support = _fit_vanishing_point(lines[free], middles[free], weights[free])
        if support @ weights[free] < MIN_SUPPORT * weights.sum() or np.count_nonzero(support) < MIN_SEGMENTS:
            return
        yield point * scale, free[support > 0]
        free = free[support == 0]


def _fit_vanishing_point(lines: np.ndarray, middles: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By RANSAC and then IRLS: the point at which most segments aim, and how well each does, from 0 to 1."""

    def squared_distances(points: np.ndarray) -> np.ndarray:
        across, down = (points[..., axis, None] - points[..., 2:] * middles[:, axis] for axis in (0, 1))
        return across**2 + down**2 + 1e-18

    def squared_angles(points: np.ndarray) -> np.ndarray:
        return np.square(points @ lines.T) / squared_distances(points)

    def truncated(squared: np.ndarray) -> np.ndarray:
        return np.maximum(1 - squared, 0)

    def solve(robust: np.ndarray) -> np.ndarray:
        return np.linalg.eigh(lines.T * (robust * weights / squared_distances(start)) @ lines)[1][:, 0]

    pairs = np.random.default_rng(0).choice(len(lines), (2, TRIALS), p=weights / weights.sum())
    trials = np.cross(*lines[pairs[:, pairs[0] != pairs[1]]])
    start = trials[(truncated(squared_angles(trials) / AIM_TOLERANCE**2) @ weights).argmax()]
    point = irls(solve, squared_angles, start, [AIM_TOLERANCE] * 3, truncated)
    return point, truncated(squared_angles(point) / AIM_TOLERANCE**2)
