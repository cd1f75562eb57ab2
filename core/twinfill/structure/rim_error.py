"""Testing transforms where the answer is known, around the hole, and carrying their error inside."""

from dataclasses import dataclass, replace

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.structure.pyramid import TEXTURE, PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import Transforms, apply_each, shift_by, unit_vector

BAND = 0.33
"""The rim's width, in radii of the hole. Wider tests more of a pattern, and more that has nothing to do with it."""
POINTS_IN_CELL = 14
"""More tell tone from texture better, and make the error less local."""
TONE_WEIGHT = 0.6
"""An even difference of colour matters less, since Poisson fusion removes it."""
TEXTURE_WEIGHT = 4.0
"""Without it a flat copy would beat one with the right texture in the wrong phase."""
NOISE = 0.01
"""An error that counts as none. Lower lets grain choose among copies of a plain surface."""
UNSEEN_WEIGHT = 0.17
"""A point with nothing to compare with counts as so much of a random shift's. More distrusts the untested."""
FALLOFF = 2.1
"""The power of squared distance by which a cell's say fades. Higher is more local, and noisier."""
MIN_SHIFT = 0.5
"""In widths of the rim. Any point is like those next to it, which says nothing for a transform."""


@dataclass(frozen=True, eq=False)
class RimCells:
    """Known points near the hole, in small square cells."""

    level: PyramidLevel
    width: float
    points: Positions
    starts: np.ndarray
    """Where each cell's points begin, and the last one's end."""
    centres: Positions
    side: float
    """Both in the photo's pixels."""
    typical: np.ndarray
    """Each cell's error under a shift picked at random: the scale on which its other errors are read."""

    def errors(self, transforms: Transforms) -> np.ndarray:
        """(transforms, 2, cells): the error in each cell, and the part of it that has something to compare with."""
        level, errors = self.level, np.zeros((len(transforms), 2, len(self.centres)), np.float32)
        sources = apply_each(level.local(transforms), self.points)
        copies, seen, own = (
            sample(level.picture, sources),
            sample_mask(level.known, sources),
            at(level.picture, self.points),
        )
        _measure(self.points, own, sources, copies, seen, self.starts, np.float32(MIN_SHIFT * self.width), errors)
        return errors

    def expected(self, errors: np.ndarray, points: Positions) -> tuple[np.ndarray, np.ndarray]:
        """The error to expect at points of the photo, from that in the cells near each.

        As (transforms, points) parts of a random shift's error, and that error at each point.
        """
        apart = sum(np.square(self.centres[:, axis, None] - points[:, axis]) for axis in (0, 1))
        weights = np.diff(self.starts)[:, None].astype(np.float32) * np.exp(-FALLOFF * np.log(1 + apart / self.side**2))
        weights /= weights.sum(0) + 1e-30
        error, seen = errors[:, 0], errors[:, 1]
        guessed = UNSEEN_WEIGHT * (1 - seen) * self.typical
        ratio = ((seen * error + guessed) @ weights + 1e-6) / ((seen * self.typical + guessed) @ weights + 1e-6)
        return ratio, self.typical @ weights + 1e-6


def rim_cells(level: PyramidLevel, count: int) -> RimCells:
    """With about `count` points."""
    width, step = max(BAND * level.radius, 4.0), level.frame.step
    points = stratified_sample(rim_density(level, width), count)
    band = np.count_nonzero(level.distance < width) - len(level.inside)
    side = max(float(2 * band * POINTS_IN_CELL / count) ** 0.5, 3)
    _, cells, sizes = np.unique((points // side) @ np.array([1, 1 << 16]), return_inverse=True, return_counts=True)
    centres = np.stack([np.bincount(cells, axis) / sizes for axis in points.T], 1).astype(np.float32)
    centres = transform_points(level.frame.to_photo, centres)
    points, starts = points[np.argsort(cells, kind="stable")], np.r_[0, np.cumsum(sizes)].astype(np.uint32)
    rim = RimCells(level, width, points, starts, centres, side * step, typical=np.empty(0))
    spiral = unit_vector(np.arange(16) * 2.4) * np.linspace(1, 5, 16)[:, None] * width * step
    error, seen = rim.errors(shift_by(np.r_[spiral, -spiral])).transpose(1, 0, 2)
    return replace(rim, typical=((error * seen).sum(0) + NOISE) / (seen.sum(0) + 1))


def rim_density(level: PyramidLevel, width: float) -> np.ndarray:
    return (level.known & (level.distance < 3 * width)) / np.square(level.distance + width / 2)


@compiled
def _measure(
    points: Positions,
    own: np.ndarray,
    sources: Positions,
    copies: np.ndarray,
    seen: np.ndarray,
    starts: np.ndarray,
    min_shift: np.float32,
    errors: np.ndarray,
) -> None:
    for label in range(len(sources)):
        for cell in range(len(starts) - 1):
            count = red = green = blue = texture = squares = np.float32(0)
            for n in range(starts[cell], starts[cell + 1]):
                shift = abs(sources[label, n, 0] - points[n, 0]) + abs(sources[label, n, 1] - points[n, 1])
                if seen[label, n] & (shift > min_shift):
                    r, g = copies[label, n, 0] - own[n, 0], copies[label, n, 1] - own[n, 1]
                    b, t = copies[label, n, 2] - own[n, 2], copies[label, n, TEXTURE] - own[n, TEXTURE]
                    red, green, blue, texture = red + r, green + g, blue + b, texture + t
                    squares += r * r + g * g + b * b + t * t
                    count += np.float32(1)
            if count:
                squares -= (1 - TONE_WEIGHT) * (red * red + green * green + blue * blue) / (count + 1)
                squares += TEXTURE_WEIGHT * texture * texture / count
                errors[label, 0, cell] = np.sqrt(abs(squares) / count) + NOISE
                errors[label, 1, cell] = count / (starts[cell + 1] - starts[cell])
