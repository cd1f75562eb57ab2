"""Direct alignment of transforms on the hole's rim: inverse compositional Gauss-Newton with a robust loss."""

import numpy as np

from twinfill.imaging.filters import dilate, gradients
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled, jitable
from twinfill.structure.candidates import rim_density
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import Transforms, bilinear, mask_at, transform_point

POINTS = 3000
NEAREST = 400
STEPS = 6
STIFFNESS = 0.003
SETTLED = 0.03
"""A step of fewer pixels than this ends the alignment."""
UNKNOWNS = 9
"""A difference of brightness, a shift, and the other six of a homography."""


class DirectAligner:
    def __init__(self, level: PyramidLevel) -> None:
        self.level, self._reach = level, max(float(level.depth.max()), 6.0)
        slopes = gradients(level.grey)
        density = rim_density(level, self._reach) * ~dilate(~level.known, 1)
        self._points = stratified_sample(density * np.minimum(np.abs(slopes[0]) + np.abs(slopes[1]), 0.1), POINTS)
        self._luck = np.random.default_rng(0).random(len(self._points), np.float32)
        self._own = np.stack(
            [at(level.picture, self._points)[:, :3].mean(1), *(at(slope, self._points) for slope in slopes)], 1
        )

    def align(self, transforms: Transforms, anchor: Positions, *, projective: bool) -> Transforms:
        """Each fitted to the rim near a point of the photo: as a homography if `bend`, else by a shift alone."""
        level = self.level
        centre = transform_points(level.from_photo, anchor[None])[0]
        apart = np.square(self._points[:, 0] - centre[0]) + np.square(self._points[:, 1] - centre[1])
        if len(apart) < 2 * UNKNOWNS:
            return transforms
        # The nearer a point, the likelier it is taken; some far ones steady the perspective.
        near = np.sort(np.argpartition(apart * self._luck, min(NEAREST, len(apart) - 1))[:NEAREST])
        unit = 2 * self._reach
        from_unit = np.array([[unit, 0, centre[0]], [0, unit, centre[1]], [0, 0, 1]], np.float64)
        points = (self._points[near] - centre) / np.float32(unit)
        (x, y), (own, across, down) = points.T, self._own[near].T
        radial = -(across * x + down * y)
        columns = [
            np.ones_like(x) * 0.05,
            across,
            down,
            across * x,
            across * y,
            down * x,
            down * y,
            radial * x,
            radial * y,
        ]
        jacobian = np.array(columns[: UNKNOWNS if projective else 3], np.float32)
        fitted = _align(
            level.picture, level.known, level.local(transforms) @ from_unit, points, own.copy(), jacobian, unit
        )
        return level.in_photo(fitted @ np.linalg.inv(from_unit))


@compiled
def _align(
    picture: np.ndarray,
    known: np.ndarray,
    transforms: Transforms,
    points: Positions,
    own: np.ndarray,
    jacobian: np.ndarray,
    unit: float,
) -> Transforms:
    unknowns, count = jacobian.shape
    residuals, weights = np.empty(count, np.float32), np.empty(count, np.float32)
    system, step = np.empty((unknowns, unknowns + 1)), np.zeros(UNKNOWNS)
    for transform in transforms:
        for _ in range(STEPS):
            seen, total = 0, 0.0
            for n in range(count):
                x, y = transform_point(transform, points[n, 0], points[n, 1])
                residuals[n] = weights[n] = 0
                if mask_at(known, x, y):
                    red, green, blue, _edge = bilinear(picture, x, y)
                    residuals[n], weights[n] = (red + green + blue) / 3 - own[n], 1
                    seen, total = seen + 1, total + abs(residuals[n])
            if seen < 4 * unknowns:
                break
            scale = np.float32((total / seen) ** 2 + 1e-6)
            for n in range(count):
                weights[n] *= scale / (scale + residuals[n] * residuals[n])
            for i in range(unknowns):
                system[i, unknowns] = _weighted_sum(jacobian[i], residuals, weights)
                for j in range(i + 1):
                    system[i, j] = system[j, i] = _weighted_sum(jacobian[i], jacobian[j], weights)
            damping = STIFFNESS * (system[1, 1] + system[2, 2]) + 1e-9
            for i in range(unknowns):
                system[i, i] += damping
            _solve(system, step)
            # Far from the answer the linear model underrates the way to go.
            _compose(transform, step, (1.0 + min(total / seen * 8, 0.8)) / unit)
            largest = 0.0
            for i in range(1, unknowns):
                largest = max(largest, abs(step[i]))
            if largest < SETTLED:
                break
    return transforms


@jitable
def _weighted_sum(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    total = np.float32(0)
    for n in range(len(weights)):
        total += first[n] * second[n] * weights[n]
    return float(total)


@compiled
def _solve(system: np.ndarray, answer: np.ndarray) -> None:
    """Gauss-Jordan on a positive definite system."""
    size = len(system)
    for pivot in range(size):
        for row in range(size):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, size + 1):
                    system[row, column] -= factor * system[pivot, column]
    for row in range(size):
        answer[row] = system[row, size] / system[row, row]


@jitable
def _compose(transform: np.ndarray, step: np.ndarray, gain: float) -> None:
    """In place, with the step's inverse to first order."""
    for row in range(3):
        a, b, c = transform[row, 0] * gain, transform[row, 1] * gain, transform[row, 2] * gain
        transform[row, 0] -= a * step[3] + b * step[5] + c * step[7]
        transform[row, 1] -= a * step[4] + b * step[6] + c * step[8]
        transform[row, 2] -= a * step[1] + b * step[2]
