"""Random holes: free-form strokes, figures, blobs and boxes, each a union of round-ended bars."""

import numpy as np

FIGURE = np.array(
    [
        [0.0, -0.42, 0.0, -0.40, 0.075],
        [0.0, -0.22, 0.0, 0.02, 0.125],
        [-0.1, -0.26, -0.22, 0.02, 0.05],
        [0.1, -0.26, 0.22, 0.02, 0.05],
        [-0.06, 0.05, -0.1, 0.45, 0.065],
        [0.06, 0.05, 0.1, 0.45, 0.065],
    ]
)
"""Head, body, arms and legs, one unit tall."""
BOX = 0.4


def random_bars(random: np.random.Generator, centre: np.ndarray, extent: float) -> np.ndarray:
    """(bars, 5) of (x, y, x, y, radius), about `extent` across."""
    kind = random.choice(3, p=(0.45, 0.4, 0.15))
    if kind == 0:
        bars = FIGURE * (*[random.uniform(0.8, 1.5), 1] * 2, random.uniform(0.9, 1.5))
        bars[2:, 2:4] += random.normal(0, 0.05, (4, 2))
    elif kind == 1:
        angles = random.uniform(0, 2 * np.pi, random.integers(3, 8))
        path = np.cumsum(np.c_[np.cos(angles), np.sin(angles)] * random.uniform(0.2, 0.45, (len(angles), 1)), 0)
        path -= path.mean(0)
        bars = np.c_[path[:-1], path[1:], np.full(len(path) - 1, random.uniform(0.03, 0.13))]
    else:
        bars = np.c_[random.normal(0, 0.11, (3, 4)), random.uniform(0.08, 0.18, 3)]
    return (bars * extent + (*centre, *centre, 0)).astype(np.float32)


def random_hole(random: np.random.Generator, centre: np.ndarray, extent: float) -> np.ndarray:
    """Bars as `random_bars` gives, or a box that hides things wholly."""
    if random.random() > BOX:
        return random_bars(random, centre, extent)
    half_width, half_height = extent * random.uniform(0.25, 0.42, 2)
    radius = half_height / 6
    rows = np.linspace(radius - half_height, half_height - radius, 11)
    ends = np.full_like(rows, half_width - radius)
    return (np.c_[-ends, rows, ends, rows, np.full_like(rows, radius)] + (*centre, *centre, 0)).astype(np.float32)


def distance_outside(bars: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each of (..., 2) points is from the hole; negative inside it."""
    nearest = np.full(points.shape[:-1], np.inf, np.float32)
    for start_x, start_y, end_x, end_y, radius in bars.tolist():
        x, y, run, rise = points[..., 0] - start_x, points[..., 1] - start_y, end_x - start_x, end_y - start_y
        along = np.clip((x * run + y * rise) / (run**2 + rise**2 + 1e-6), 0, 1)
        nearest = np.minimum(nearest, np.sqrt((x - along * run) ** 2 + (y - along * rise) ** 2) - radius)
    return nearest
