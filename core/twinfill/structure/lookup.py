"""Reading a working picture through transforms, in compiled loops."""

import numba
import numpy as np

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

CHANNELS = 4
MOST_ZOOM = 7.0
"""Of area. Past it a copy is a smear, or has lost its detail."""


@compiled
def locate(transform: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """Eq. 7. What lies beyond the horizon lands far outside any picture."""
    w = transform[2, 0] * x + transform[2, 1] * y + transform[2, 2]
    if w < 1e-6:
        return -1e6, -1e6
    return (
        (transform[0, 0] * x + transform[0, 1] * y + transform[0, 2]) / w,
        (transform[1, 0] * x + transform[1, 1] * y + transform[1, 2]) / w,
    )


@compiled
def holds(mask: np.ndarray, x: float, y: float) -> bool:
    return -0.5 < x < mask.shape[1] - 0.5 and -0.5 < y < mask.shape[0] - 0.5 and mask[int(y + 0.5), int(x + 0.5)]


@compiled
def between(picture: np.ndarray, x: float, y: float) -> tuple[float, float, float, float]:
    """The four channels, bilinearly. Beyond its edges the picture goes on as it ends."""
    height, width = picture.shape[:2]
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = np.uint32(min(left + 1, width - 1)), np.uint32(min(top + 1, height - 1))
    across, down, one = np.float32(x - left), np.float32(y - top), np.float32(1)
    a, b, c, d = (one - across) * (one - down), across * (one - down), (one - across) * down, across * down
    p, q, r, s = picture[top, left], picture[top, right], picture[bottom, left], picture[bottom, right]
    return (
        a * p[0] + b * q[0] + c * r[0] + d * s[0],
        a * p[1] + b * q[1] + c * r[1] + d * s[1],
        a * p[2] + b * q[2] + c * r[2] + d * s[2],
        a * p[3] + b * q[3] + c * r[3] + d * s[3],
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
def enlargements(source: np.ndarray, transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(transforms, points): by how much the copy's area is enlarged, or zero where it cannot be used."""
    zooms = np.zeros((len(transforms), len(points)), np.float32)
    for label in range(len(transforms)):
        t = transforms[label]
        determinant = abs(
            t[0, 0] * (t[1, 1] * t[2, 2] - t[1, 2] * t[2, 1])
            - t[0, 1] * (t[1, 0] * t[2, 2] - t[1, 2] * t[2, 0])
            + t[0, 2] * (t[1, 0] * t[2, 1] - t[1, 1] * t[2, 0])
        )
        for n in range(len(points)):
            x, y = locate(t, points[n, 0], points[n, 1])
            zoom = (t[2, 0] * points[n, 0] + t[2, 1] * points[n, 1] + t[2, 2]) ** 3 / (determinant + 1e-30)
            if 1 / MOST_ZOOM < zoom < MOST_ZOOM and holds(source, x, y):
                zooms[label, n] = zoom
    return zooms
