"""Sub-pixel matching of small patches (Lucas and Kanade), blind to the hole and to changes of exposure."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import cv2
import numpy as np

from twinfill.align.matches import Matches
from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import gradient_magnitude, gradients
from twinfill.imaging.geometry import Positions
from twinfill.imaging.jit import compiled, jitable
from twinfill.imaging.threads import parallel_map

RADIUS = 4
"""Larger patches match fainter texture, and straddle more depth edges."""
SIDE = 2 * RADIUS + 1
PITCH = SIDE + 1
CELLS = -(-SIDE * PITCH // 32) * 32
"""A patch is one flat array, padded with cells of no weight, so that its loops fill whole vector registers."""
ROUNDS = 4
MIN_PIXELS = 30
BATCH = 3000
"""Patches for one thread."""
CORNER_CORRELATION = 0.85
CORNER_PRECISION = 4.0
NOISE = 0.004**2
"""Variance that even a perfect match of 8-bit photos leaves."""


def strongest_edges(picture: np.ndarray, known: Mask, cell: int) -> Positions:
    """(points, 2) whole pixels: the steepest known one of each cell, since a patch measures where its edges are."""
    steepness = np.where(known, gradient_magnitude(picture) + 1e-6, 0)
    rows, columns = picture.shape[0] // cell, picture.shape[1] // cell
    squares = steepness[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).swapaxes(1, 2)
    cells = squares.reshape(rows, columns, cell * cell)
    row, column = np.nonzero(cells.max(2, initial=0) > 0)
    down, right = np.divmod(cells[row, column].argmax(1), cell)
    return np.stack([column * cell + right, row * cell + down], 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class PatchMatches:
    matches: Matches
    correlation: np.ndarray
    precision: np.ndarray
    """(patches, 2, 2), in 1 / pixels squared. A straight edge is placed firmly across itself and not at all along."""

    def __getitem__(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(self.matches[chosen], self.correlation[chosen], self.precision[chosen])

    def precision_along(self, direction: np.ndarray) -> np.ndarray:
        (xx, xy, _, yy), (x, y) = self.precision.reshape(-1, 4).T, direction.T
        return xx * x * x + 2 * xy * x * y + yy * y * y

    def corners(self) -> Matches:
        """The matches that are sure in every direction."""
        xx, xy, _, yy = self.precision.reshape(-1, 4).T
        weakest = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
        return self.matches[(self.correlation > CORNER_CORRELATION) & (weakest > CORNER_PRECISION)]

    def replaced(self, where: np.ndarray, by: Self) -> Self:
        """Both are matches of the same points of the target."""
        found = np.where(where[:, None], by.matches.reference_points, self.matches.reference_points)
        return type(self)(
            Matches(self.matches.target_points, found),
            np.where(where, by.correlation, self.correlation),
            np.where(where[:, None, None], by.precision, self.precision),
        )


class PatchMatcher:
    """Matches patches of one grey picture in another."""

    def __init__(self, target: np.ndarray, known: Mask, reference: np.ndarray, usable: Mask) -> None:
        self._target = cv2.merge([target, *gradients(target), known.astype(np.float32)])
        self._reference, self._usable = reference, usable

    def refine(self, target_points: Positions, guess: Positions, along: np.ndarray | None = None) -> PatchMatches:
        """Improve the guess for each whole pixel `target_points`, only in the direction `along` if that is given."""
        along = np.zeros_like(guess) if along is None else along
        refine, count = partial(_refine, CELLS, self._target, self._reference, self._usable), len(guess) // BATCH + 1
        batches = (np.array_split(each, count) for each in (target_points.astype(np.int64), guess, along))
        x, y, correlation, xx, xy, yy = np.vstack(
            parallel_map(lambda each: refine(*each), zip(*batches, strict=True))
        ).T
        precision = np.stack([xx, xy, xy, yy], 1).reshape(-1, 2, 2)
        return PatchMatches(Matches(target_points, np.stack([x, y], 1)), correlation, precision)


@compiled
def _refine(
    cells: int,
    target: np.ndarray,
    reference: np.ndarray,
    usable: Mask,
    target_points: np.ndarray,
    guess: Positions,
    along: np.ndarray,
) -> np.ndarray:
    """`cells` is passed in, since a loop of constant length is unrolled and then not vectorised."""
    found = np.zeros((len(target_points), 6), np.float32)
    patch = np.zeros((6, cells), np.float32)
    level, dx, dy, weight, seen, bell = patch[0], patch[1], patch[2], patch[3], patch[4], patch[5]
    padded = np.zeros(cells + PITCH + 1, np.float32)
    for at in range(SIDE * PITCH):
        bell[at] = np.exp(-0.5 * ((at // PITCH - RADIUS) ** 2 + (at % PITCH - RADIUS) ** 2) / (0.6 * RADIUS) ** 2)
    for point in range(len(target_points)):
        u, v = guess[point, 0], guess[point, 1]
        found[point, 0], found[point, 1] = u, v
        left, top = target_points[point, 0] - RADIUS, target_points[point, 1] - RADIUS
        # A wild guess must not overflow the bounds below.
        other_left, other_top = max(int(u + 0.5), -SIDE) - RADIUS, max(int(v + 0.5), -SIDE) - RADIUS
        weight[:], count = 0, 0
        for row in range(max(0, -top, -other_top), min(SIDE, len(usable) - max(top, other_top))):
            for column in range(max(0, -left, -other_left), min(SIDE, usable.shape[1] - max(left, other_left))):
                y, x, cell = np.uint64(top + row), np.uint64(left + column), np.uint64(row * PITCH + column)
                if target[y, x, 3] and usable[np.uint64(other_top + row), np.uint64(other_left + column)]:
                    level[cell], dx[cell], dy[cell] = target[y, x, 0], target[y, x, 1], target[y, x, 2]
                    weight[cell], count = bell[cell], count + 1
        if count < MIN_PIXELS:
            continue
        share = np.float32(1) / _sum(weight)
        for at in range(len(weight)):
            weight[at] *= share
        _centre(level, weight)
        _centre(dx, weight)
        _centre(dy, weight)
        xx, xy, yy = _dot(dx, dx, weight), _dot(dx, dy, weight), _dot(dy, dy, weight)
        variance, ax, ay = _dot(level, level, weight), along[point, 0], along[point, 1]
        level_x, level_y = _dot(level, dx, weight), _dot(level, dy, weight)
        for round_ in range(ROUNDS + 1):
            _read_patch(reference, u, v, padded, seen)
            _centre(seen, weight)
            seen_variance = _dot(seen, seen, weight)
            gain = np.sqrt((variance + NOISE) / (seen_variance + NOISE))
            correlation = _dot(level, seen, weight) * gain / (variance + NOISE)
            if round_ == ROUNDS:
                break
            ex, ey = level_x - gain * _dot(seen, dx, weight), level_y - gain * _dot(seen, dy, weight)
            damping = 0.02 * (xx + yy) + 0.1 * NOISE
            if ax or ay:
                travel = (ex * ax + ey * ay) / ((xx + damping) * ax**2 + 2 * xy * ax * ay + (yy + damping) * ay**2)
                du, dv = travel * ax, travel * ay
            else:
                determinant = (xx + damping) * (yy + damping) - xy**2
                du, dv = ((yy + damping) * ex - xy * ey) / determinant, ((xx + damping) * ey - xy * ex) / determinant
            u, v = u + min(max(du, -1), 1), v + min(max(dv, -1), 1)
            if abs(du) + abs(dv) < 0.03:
                break
        # Neighbouring pixels' errors are alike, so a patch counts as a few measurements, not as many as it has pixels.
        firmness = count / 12 / (2 * max(1 - correlation, 1e-4) * (variance + NOISE))
        found[point] = u, v, correlation, xx * firmness, xy * firmness, yy * firmness
    return found


@jitable
def _read_patch(picture: np.ndarray, u: float, v: float, padded: np.ndarray, patch: np.ndarray) -> None:
    """Bilinear, about (u, v). Beyond its edges the picture goes on as it ends."""
    (height, width), left, top = picture.shape, int(np.floor(u)), int(np.floor(v))
    a, b = np.float32(u - left), np.float32(v - top)
    for row in range(PITCH):
        y = np.uint64(min(max(top + row - RADIUS, 0), height - 1))
        for column in range(PITCH):
            padded[row * PITCH + column] = picture[y, np.uint64(min(max(left + column - RADIUS, 0), width - 1))]
    for at in range(len(patch)):
        upper = padded[at] + a * (padded[at + 1] - padded[at])
        lower = padded[at + PITCH] + a * (padded[at + PITCH + 1] - padded[at + PITCH])
        patch[at] = upper + b * (lower - upper)


@jitable
def _centre(values: np.ndarray, weight: np.ndarray) -> None:
    mean = np.float32(0)
    for at in range(len(weight)):
        mean += values[at] * weight[at]
    for at in range(len(weight)):
        values[at] -= mean


@jitable
def _dot(first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> np.float32:
    total = np.float32(0)
    for at in range(len(weight)):
        total += first[at] * second[at] * weight[at]
    return total


@jitable
def _sum(values: np.ndarray) -> np.float32:
    total = np.float32(0)
    for at in range(len(values)):
        total += values[at]
    return total
