"""Testing transforms where the answer is known, around the hole, and carrying their error inside."""

from dataclasses import dataclass, replace

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled
from twinfill.imaging.sampling import sample
from twinfill.structure.grain import grain_difference
from twinfill.structure.pyramid import TEXTURE, PyramidLevel, at, mask_at, stratified_sample
from twinfill.structure.transforms import Transforms, apply_each, jacobian_at, shift_by, unit_vector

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
MIN_SHIFT = 0.5
"""In widths of the rim. Any point is like those next to it, which says nothing for a transform."""


@dataclass(frozen=True, eq=False)
class RimCells:
    """Known points near the hole, in small square cells."""

    level: PyramidLevel
    grain: np.ndarray
    """From `grain_of`, over the level at any size."""
    width: float
    points: Positions
    starts: np.ndarray
    """Where each cell's points begin, and the last one's end."""
    centres: Positions
    side: float
    """Both in the photo's pixels."""
    typical: np.ndarray
    """(2, cells): the errors under a shift picked at random, which are the scale on which others are read."""

    def errors(self, transforms: Transforms) -> np.ndarray:
        """(transforms, 3, cells): the error of colour, that of grain, and the part of a cell that could be compared."""
        level, errors = self.level, np.zeros((len(transforms), 3, len(self.centres)), np.float32)
        local = level.local(transforms)
        sources = apply_each(local, self.points)
        copies, own, min_shift = sample(level.picture, sources), at(level.picture, self.points), MIN_SHIFT * self.width
        _measure(level.known, self.grain, local, self.points, own, sources, copies, self.starts, min_shift, errors)
        return errors

    def expected(self, errors: np.ndarray, points: Positions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What to expect at points of the photo, from the cells near each.

        These are (transforms, points) parts of a random shift's error of colour; that error at each point; and
        (transforms, points) of how much the error of grain exceeds a random shift's. A cell's say in the grain fades
        with the square of its distance, and in the colour with the fourth power.
        """
        apart = sum(np.square(self.centres[:, axis, None] - points[:, axis]) for axis in (0, 1))
        nearness = self.side**2 / (apart + self.side**2)
        broad = np.diff(self.starts)[:, None].astype(np.float32) * nearness
        weights = broad * nearness
        weights, broad = (each / (each.sum(0) + 1e-30) for each in (weights, broad))
        (colour, grain, seen), (typical, typical_grain) = errors.transpose(1, 0, 2), self.typical
        guessed = UNSEEN_WEIGHT * (1 - seen) * typical
        ratio = ((seen * colour + guessed) @ weights + 1e-6) / ((seen * typical + guessed) @ weights + 1e-6)
        return ratio, typical @ weights + 1e-6, (seen * (grain - typical_grain)) @ broad


def rim_cells(level: PyramidLevel, grain: np.ndarray, count: int, say: np.ndarray | float = 1) -> RimCells:
    """With about `count` points. They lie more thinly where `say`, over the level, is under 1."""
    width, step = max(BAND * level.radius, 4.0), level.frame.step
    points = stratified_sample(rim_density(level, width) * say, count)
    band = np.count_nonzero(level.distance < width) - len(level.inside)
    side = max(float(2 * band * POINTS_IN_CELL / count) ** 0.5, 3)
    _, cells, sizes = np.unique((points // side) @ np.array([1, 1 << 16]), return_inverse=True, return_counts=True)
    centres = np.stack([np.bincount(cells, axis) / sizes for axis in points.T], 1).astype(np.float32)
    centres = transform_points(level.frame.to_photo, centres)
    points, starts = points[np.argsort(cells, kind="stable")], np.r_[0, np.cumsum(sizes)].astype(np.uint32)
    rim = RimCells(level, grain, width, points, starts, centres, side * step, typical=np.empty(0))
    spiral = unit_vector(np.arange(16) * 2.4) * np.linspace(1, 5, 16)[:, None] * width * step
    errors, seen = np.split(rim.errors(shift_by(np.r_[spiral, -spiral])), [2], 1)
    return replace(rim, typical=((errors * seen).sum(0) + NOISE) / (seen.sum(0) + 1))


def rim_density(level: PyramidLevel, width: float) -> np.ndarray:
    return (level.known & (level.distance < 3 * width)) / np.square(level.distance + width / 2)


@compiled
def _measure(
    known: Mask,
    grain: np.ndarray,
    transforms: Transforms,
    points: Positions,
    own: np.ndarray,
    sources: Positions,
    copies: np.ndarray,
    starts: np.ndarray,
    min_shift: float,
    errors: np.ndarray,
) -> None:
    across, down = np.float32(grain.shape[1] / known.shape[1]), np.float32(grain.shape[0] / known.shape[0])
    for label in range(len(sources)):
        for cell in range(len(starts) - 1):
            count = red = green = blue = texture = squares = grains = np.float32(0)
            n = starts[cell]
            a, b, c, d = jacobian_at(
                transforms, label, points[n, 0], points[n, 1], sources[label, n, 0], sources[label, n, 1]
            )
            jacobian = np.float32(a), np.float32(b), np.float32(c), np.float32(d)
            for n in range(starts[cell], starts[cell + 1]):
                x, y, u, v = points[n, 0], points[n, 1], sources[label, n, 0], sources[label, n, 1]
                if abs(u - x) + abs(v - y) > min_shift and mask_at(known, u, v):
                    pixels = (
                        np.uint32(x * across),
                        np.uint32(y * down),
                        np.uint32(abs(u) * across),
                        np.uint32(abs(v) * down),
                    )
                    grains += grain_difference(grain, pixels, jacobian)
                    r, g = copies[label, n, 0] - own[n, 0], copies[label, n, 1] - own[n, 1]
                    b, t = copies[label, n, 2] - own[n, 2], copies[label, n, TEXTURE] - own[n, TEXTURE]
                    red, green, blue, texture = red + r, green + g, blue + b, texture + t
                    squares += r * r + g * g + b * b + t * t
                    count += np.float32(1)
            if count:
                squares -= (1 - TONE_WEIGHT) * (red * red + green * green + blue * blue) / (count + 1)
                squares += TEXTURE_WEIGHT * texture * texture / count
                errors[label, 0, cell] = np.sqrt(abs(squares) / count) + NOISE
                errors[label, 1, cell] = grains / count
                errors[label, 2, cell] = count / (starts[cell + 1] - starts[cell])
