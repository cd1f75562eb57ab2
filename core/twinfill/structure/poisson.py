"""Poisson fusion, as a smooth tone to add to the copied pixels. It is solved coarse to fine."""

import numpy as np

from twinfill.imaging.filters import resize
from twinfill.imaging.jit import compiled, jitable
from twinfill.structure.labelling import Labelling
from twinfill.structure.transforms import Transforms, bilinear, transform_point

FIRST_SWEEPS = 80
SWEEPS = 12
OVERSHOOT = 1.7
LARGEST_STEP = 0.18
"""A larger step at a seam is an edge that does not meet, and to spread it would smear it."""
FADING = 0.001
NEIGHBOURS = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])


def poisson_offset(labels: Labelling, coarser: np.ndarray | None) -> np.ndarray:
    """(h, w, 4) over the level. With it, the fill has the gradients of its copies and meets the rim."""
    level = labels.level
    tone = np.zeros_like(level.picture)
    if coarser is not None:
        tone[level.hole] = resize(coarser, level.frame.size)[level.hole]
    points = level.inside.astype(np.int32)
    steps, links = _steps(level.picture, level.hole, level.known, labels.chosen, level.local(labels.transforms), points)
    _relax(tone, points, steps, links, FIRST_SWEEPS if coarser is None else SWEEPS)
    return tone


@jitable
def _copied(
    picture: np.ndarray, transforms: Transforms, label: int, x: int, y: int
) -> tuple[float, float, float, float]:
    u, v = transform_point(transforms[label], float(x), float(y)) if label >= 0 else (float(x), float(y))
    return bilinear(picture, u, v)


@compiled
def _steps(
    picture: np.ndarray,
    hole: np.ndarray,
    known: np.ndarray,
    chosen: np.ndarray,
    transforms: Transforms,
    points: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel: by how much its neighbours' copies differ from its own at their seams, and which it has."""
    steps, links = np.zeros((len(points), 3), np.float32), np.zeros((len(points), 4), np.bool_)
    for n in range(len(points)):
        x, y = int(points[n, 0]), int(points[n, 1])
        for side in range(4):
            u, v = x + NEIGHBOURS[side, 0], y + NEIGHBOURS[side, 1]
            links[n, side] = 0 <= u < hole.shape[1] and 0 <= v < hole.shape[0] and (hole[v, u] or known[v, u])
            if not links[n, side] or chosen[v, u] == chosen[y, x]:
                continue
            own, other = chosen[y, x], chosen[v, u]
            a, b = _copied(picture, transforms, other, u, v), _copied(picture, transforms, own, u, v)
            c, d = (
                (_copied(picture, transforms, other, x, y), _copied(picture, transforms, own, x, y))
                if hole[v, u]
                else (a, b)
            )
            red, green, blue = (
                (a[0] - b[0] + c[0] - d[0]) / 2,
                (a[1] - b[1] + c[1] - d[1]) / 2,
                (a[2] - b[2] + c[2] - d[2]) / 2,
            )
            kept = 1 / np.sqrt(1 + (red * red + green * green + blue * blue) / (3 * LARGEST_STEP * LARGEST_STEP))
            steps[n, 0] += kept * red
            steps[n, 1] += kept * green
            steps[n, 2] += kept * blue
    return steps, links


@compiled
def _relax(tone: np.ndarray, points: np.ndarray, steps: np.ndarray, links: np.ndarray, sweeps: int) -> None:
    for _ in range(sweeps):
        for n in range(len(points)):
            x, y = points[n, 0], points[n, 1]
            red, green, blue, count = steps[n, 0], steps[n, 1], steps[n, 2], np.float32(FADING)
            for side in range(4):
                if links[n, side]:
                    u, v = np.uint32(x + NEIGHBOURS[side, 0]), np.uint32(y + NEIGHBOURS[side, 1])
                    red, green, blue, count = (
                        red + tone[v, u, 0],
                        green + tone[v, u, 1],
                        blue + tone[v, u, 2],
                        count + np.float32(1),
                    )
            tone[y, x, 0] += OVERSHOOT * (red / count - tone[y, x, 0])
            tone[y, x, 1] += OVERSHOOT * (green / count - tone[y, x, 1])
            tone[y, x, 2] += OVERSHOOT * (blue / count - tone[y, x, 2])
