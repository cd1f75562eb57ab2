"""Judging transforms where the answer is known, around the hole, and carrying the verdict inside."""

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.structure.level import Level, at, drawn_from
from twinfill.structure.lookup import between, compiled, holds, locate
from twinfill.structure.transforms import Transforms, heading, shifts

POINTS_IN_CELL = 12
TONE_WEIGHT = 0.6
"""An even difference of colour matters less, since Poisson fusion removes it."""
TEXTURE_WEIGHT = 4.0
"""Without it a flat copy would beat one with the right texture in the wrong phase."""
NOISE = 0.01
UNSEEN_WEIGHT = 0.2
UNSEEN_ERROR = 1.0
FALLOFF = 1.7
BAND = 0.5
LEAST_SHIFT = 0.5
"""In widths of the rim. Any point is like those next to it, which says nothing for a transform."""


class Rim:
    """Known points near the hole, in small cells."""

    def __init__(self, level: Level, count: int) -> None:
        self.level, self.width = level, max(BAND * float(level.depth.max()), 4.0)
        points = drawn_from(rim_density(level, self.width), count)
        band = np.count_nonzero(level.distance < self.width) - len(level.inside)
        side = max((2 * band * POINTS_IN_CELL / count) ** 0.5, 3)
        cells = np.unique((points // side) @ np.array([1, 1 << 16]), return_inverse=True)[1]
        self._points, self._sizes = points[np.argsort(cells, kind="stable")], np.bincount(cells)
        self._starts = np.r_[0, np.cumsum(self._sizes)]
        sums = [np.bincount(cells, axis) for axis in points.T]
        self._centres = transform_points(level.to_photo, (np.stack(sums, 1) / self._sizes[:, None]).astype(np.float32))
        self._side = side * level.frame.step
        # Each cell's error under a shift picked at random is the scale on which its other errors are read.
        ways = heading(np.arange(16) * 2.4) * np.linspace(1, 5, 16)[:, None] * self.width * level.frame.step
        error, seen = self.errors(shifts(np.r_[ways, -ways])).transpose(1, 0, 2)
        self._typical = ((error * seen).sum(0) + NOISE) / (seen.sum(0) + 1)

    def errors(self, transforms: Transforms) -> np.ndarray:
        """(transforms, 2, cells): the error in each cell, and the part of it that has something to compare with."""
        level = self.level
        own = at(level.picture, self._points)
        return _errors(
            level.picture,
            level.known,
            level.local(transforms),
            self._points,
            own,
            self._starts,
            LEAST_SHIFT * self.width,
        )

    def expected(self, errors: np.ndarray, spots: Positions) -> tuple[np.ndarray, np.ndarray]:
        """The error to expect at spots of the photo, from that in the cells near each.

        As (transforms, spots) parts of a random shift's error, and that error at each spot.
        """
        apart = sum(np.square(self._centres[:, axis, None] - spots[:, axis]) for axis in (0, 1))
        weights = (self._sizes[:, None] * (1 + apart / self._side**2) ** -FALLOFF).astype(np.float32)
        weights /= weights.sum(0) + 1e-30
        error, seen, typical = errors[:, 0], errors[:, 1], self._typical
        guessed = UNSEEN_WEIGHT * (1 - seen) * typical
        ratio = ((seen * error + UNSEEN_ERROR * guessed) @ weights + 1e-6) / (
            (seen * typical + guessed) @ weights + 1e-6
        )
        return ratio, typical @ weights + 1e-6


def rim_density(level: Level, width: float) -> np.ndarray:
    return (level.known & (level.distance < 3 * width)) / np.square(level.distance + width / 2)


@compiled
def _errors(
    picture: np.ndarray,
    known: np.ndarray,
    transforms: Transforms,
    points: Positions,
    own: np.ndarray,
    starts: np.ndarray,
    least: float,
) -> np.ndarray:
    errors = np.zeros((len(transforms), 2, len(starts) - 1), np.float32)
    for label in range(len(transforms)):
        transform = transforms[label]
        for cell in range(len(starts) - 1):
            count = red = green = blue = edges = squares = np.float32(0)
            for n in range(starts[cell], starts[cell + 1]):
                x, y = locate(transform, points[n, 0], points[n, 1])
                if holds(known, x, y) and abs(x - points[n, 0]) + abs(y - points[n, 1]) > least:
                    r, g, b, e = between(picture, x, y)
                    r, g, b, e = r - own[n, 0], g - own[n, 1], b - own[n, 2], e - own[n, 3]
                    count, red, green, blue = count + np.float32(1), red + r, green + g, blue + b
                    squares, edges = squares + r * r + g * g + b * b + e * e, edges + e
            if count:
                even = (1 - TONE_WEIGHT) * (red * red + green * green + blue * blue) / (count + 1)
                errors[label, 0, cell] = (
                    np.sqrt(abs(squares - even + TEXTURE_WEIGHT * edges * edges / count) / count) + NOISE
                )
                errors[label, 1, cell] = count / (starts[cell + 1] - starts[cell])
    return errors
