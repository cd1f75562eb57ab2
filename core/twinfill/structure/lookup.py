"""Reading a working picture through transforms, in compiled loops."""

import numba
import numpy as np

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

CHANNELS = 4


@compiled
def locate(transform: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """Eq. 7. What lies beyond the horizon lands far outside any picture."""
    w = transform[2, 0] * x + transform[2, 1] * y + transform[2, 2]
    scale, away = (1 / w, 0.0) if w > 1e-6 else (0.0, -1e6)
    return (
        (transform[0, 0] * x + transform[0, 1] * y + transform[0, 2]) * scale + away,
        (transform[1, 0] * x + transform[1, 1] * y + transform[1, 2]) * scale + away,
    )


@compiled
def holds(mask: np.ndarray, x: float, y: float) -> bool:
    height, width = mask.shape
    column, row = np.uint32(min(max(x + 0.5, 0.0), width - 1.0)), np.uint32(min(max(y + 0.5, 0.0), height - 1.0))
    return mask[row, column] & (x > -0.5) & (x < width - 0.5) & (y > -0.5) & (y < height - 0.5)


@compiled
def between(picture: np.ndarray, x: float, y: float) -> tuple[float, float, float, float]:
    """The four channels, bilinearly. Beyond its edges the picture goes on as it ends."""
    height, width = picture.shape[:2]
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
    across, down, one = np.float32(x - left), np.float32(y - top), np.float32(1)
    a, b, c, d = (one - across) * (one - down), across * (one - down), (one - across) * down, across * down
    p = picture
    return (
        a * p[top, left, 0] + b * p[top, right, 0] + c * p[bottom, left, 0] + d * p[bottom, right, 0],
        a * p[top, left, 1] + b * p[top, right, 1] + c * p[bottom, left, 1] + d * p[bottom, right, 1],
        a * p[top, left, 2] + b * p[top, right, 2] + c * p[bottom, left, 2] + d * p[bottom, right, 2],
        a * p[top, left, 3] + b * p[top, right, 3] + c * p[bottom, left, 3] + d * p[bottom, right, 3],
    )


@compiled
def copies(picture: np.ndarray, transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(transforms, points, channels): what each transform brings to each point."""
    values = np.empty((len(transforms), len(points), CHANNELS), np.float32)
    for label in range(len(transforms)):
        for n in range(len(points)):
            x, y = locate(transforms[label], points[n, 0], points[n, 1])
            values[label, n, 0], values[label, n, 1], values[label, n, 2], values[label, n, 3] = between(picture, x, y)
    return values


@compiled
def reaches(mask: np.ndarray, transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(transforms, points): whether each transform takes each point into the mask."""
    inside = np.empty((len(transforms), len(points)), np.bool_)
    for label in range(len(transforms)):
        for n in range(len(points)):
            x, y = locate(transforms[label], points[n, 0], points[n, 1])
            inside[label, n] = holds(mask, x, y)
    return inside
