"""How much worse a copy looks than its error on the rim says: enlarged, turned, or of something that stands out."""

import numpy as np

from twinfill.imaging.geometry import Positions
from twinfill.structure.lookup import compiled, holds, locate
from twinfill.structure.transforms import Transforms

MOST_ZOOM = 3.0
"""Past it a copy is a smear, or has lost its detail."""
ENLARGING = 0.4
SHRINKING = 0.05
"""An enlarged copy is soft, which shows more than a shrunk one's finer grain."""
TURNING = 3.0
UNTURNED = 0.05
"""The most that a copy is charged for missing the vanishing points, when it turns nothing."""


@compiled
def strains(
    source: np.ndarray,
    rarity: np.ndarray,
    transforms: Transforms,
    points: Positions,
    vanishing: np.ndarray,
    doubt: np.ndarray,
) -> np.ndarray:
    """(transforms, points): a factor of 1 or more, or zero where the copy cannot be used."""
    factors = np.zeros((len(transforms), len(points)), np.float32)
    for label in range(len(transforms)):
        t = transforms[label]
        for n in range(len(points)):
            x, y = points[n, 0], points[n, 1]
            u, v = locate(t, x, y)
            if not holds(source, u, v):
                continue
            # The Jacobian, and its singular values.
            w = 1 / (t[2, 0] * x + t[2, 1] * y + t[2, 2])
            a, b = (t[0, 0] - u * t[2, 0]) * w, (t[0, 1] - u * t[2, 1]) * w
            c, d = (t[1, 0] - v * t[2, 0]) * w, (t[1, 1] - v * t[2, 1]) * w
            first, second = np.sqrt((a + d) ** 2 + (c - b) ** 2), np.sqrt((a - d) ** 2 + (c + b) ** 2)
            longest, shortest = (first + second) / 2, abs(first - second) / 2
            if longest > MOST_ZOOM or shortest < 1 / MOST_ZOOM:
                continue
            turn = (abs(c) / (abs(a) + abs(c)) + abs(b) / (abs(b) + abs(d))) / 2
            if len(vanishing):
                # Taking one vanishing point to another lays things on their side, so a large turn still counts.
                turn = min(turn + UNTURNED, _missed(vanishing, x, y, u, v, a, b, c, d) + turn**4 / 2)
            stretch = ENLARGING * max(1 / shortest - 1, 0) + SHRINKING * max(longest - 1, 0)
            factors[label, n] = 1 + stretch + TURNING * turn + doubt[label, n] * rarity[int(v + 0.5), int(u + 0.5)]
    return factors


@compiled
def _missed(
    vanishing: np.ndarray, x: float, y: float, u: float, v: float, a: float, b: float, c: float, d: float
) -> float:
    """The mean angle by which lines through the vanishing points at (x, y) miss them at (u, v), given the Jacobian."""
    total = 0.0
    for own in range(len(vanishing)):
        across, down = vanishing[own, 0] - vanishing[own, 2] * x, vanishing[own, 1] - vanishing[own, 2] * y
        across, down, least = a * across + b * down, c * across + d * down, 1.0
        for other in range(len(vanishing)):
            right, below = vanishing[other, 0] - vanishing[other, 2] * u, vanishing[other, 1] - vanishing[other, 2] * v
            sine = abs(across * below - down * right)
            least = min(least, sine / (sine + abs(across * right + down * below) + 1e-30))
        total += least
    return total / len(vanishing)
