"""Direct alignment of transforms on the hole's rim: inverse compositional Gauss-Newton with a robust loss."""

from dataclasses import dataclass

import numpy as np

from twinfill.imaging.filters import dilate, gradients
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.regression import cauchy
from twinfill.imaging.sampling import sample
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.rim_error import rim_density
from twinfill.structure.transforms import Transforms, apply_each, shift_by

RIM_POINTS, TEMPLATE_POINTS = 2500, 320
"""On the whole rim, and for one anchor. A larger share makes a fit steadier, and less local."""
DAMPING = 0.0015
"""Holds still what the rim does not decide, such as a slide along a line. More slows what it does."""
OVERSHOOT = 8
"""Far from the answer the linear model underrates the way to go, so steps lengthen by this times the error."""
UNKNOWN = -1e9
"""Stands for a pixel that is not known, and swamps any that it is interpolated with."""


@dataclass(frozen=True, eq=False)
class RimTemplates:
    """Edge points of the rim near each of some anchors, in units of the hole's size about that anchor."""

    level: PyramidLevel
    brightness: np.ndarray
    """Over the level, in a frame one pixel wide of `UNKNOWN`."""
    from_unit: Transforms
    points: Positions
    """(anchors, points, 2)."""
    jacobian: np.ndarray
    """(anchors, points, unknowns): a difference of brightness, a shift, and perhaps a homography's other six."""
    values: np.ndarray


def rim_templates(level: PyramidLevel, anchors: Positions, *, projective: bool) -> RimTemplates:
    reach, slopes = max(level.radius, 6.0), gradients(level.grey)
    steepness = np.minimum(np.abs(slopes[0]) + np.abs(slopes[1]), 0.1)
    rim = stratified_sample(rim_density(level, reach) * steepness * ~dilate(~level.known, 1), RIM_POINTS)
    centres = transform_points(level.frame.from_photo, anchors.astype(np.float32))
    # The nearer a point, the likelier it is taken; some far ones steady the perspective.
    apart = sum(np.square(rim[:, axis] - centres[:, axis, None]) for axis in (0, 1))
    luck = np.random.default_rng(0).random(len(rim), np.float32)
    near = rim[np.sort(np.argsort(apart * luck)[:, :TEMPLATE_POINTS])]
    unit = 2 * reach
    points = (near - centres[:, None]) / np.float32(unit)
    x, y, across, down = points[..., 0], points[..., 1], at(slopes[0], near), at(slopes[1], near)
    columns = [np.full_like(x, 0.05), across, down]
    if projective:
        radial = -(across * x + down * y)
        columns += [across * x, across * y, down * x, down * y, radial * x, radial * y]
    brightness = np.pad(np.where(level.known, level.grey, np.float32(UNKNOWN)), 1, constant_values=UNKNOWN)
    from_unit = shift_by(centres) @ np.diag([unit, unit, 1])
    return RimTemplates(level, brightness, from_unit, points, np.stack(columns, -1), at(level.grey, near))


def align(templates: RimTemplates, transforms: np.ndarray, steps: int) -> np.ndarray:
    """(anchors, n, 3, 3) transforms of the photo, each fitted to its anchor's template."""
    level, jacobian, unit = templates.level, templates.jacobian, templates.from_unit[0, 0, 0]
    anchors, count, unknowns = jacobian.shape
    if count < 4 * unknowns:
        return transforms
    framed = shift_by(np.ones((1, 2)))[0]
    warps = framed @ level.local(transforms) @ templates.from_unit[:, None]
    points = templates.points.repeat(transforms.shape[1], 0)
    products = (jacobian[..., None] * jacobian[..., None, :]).reshape(anchors, count, -1)
    for _ in range(steps):
        copied = sample(templates.brightness, apply_each(warps.reshape(-1, 3, 3), points)).reshape(anchors, -1, count)
        seen = copied > -1
        residuals, known = (copied - templates.values[:, None]) * seen, seen.sum(2, keepdims=True, dtype=np.float32)
        error = np.abs(residuals).sum(2, keepdims=True) / np.maximum(known, 1)
        weights = cauchy(np.square(residuals) / (error**2 + 1e-6)) * (seen & (known >= 4 * unknowns))
        hessian = (weights @ products).reshape(anchors, -1, unknowns, unknowns)
        hessian += (DAMPING * (hessian[..., 1, 1] + hessian[..., 2, 2]) + 1e-9)[..., None, None] * np.eye(unknowns)
        step = np.linalg.solve(hessian, (weights * residuals @ jacobian)[..., None])[..., 0]
        warps = warps - warps @ _as_matrices(step * (1 + np.minimum(OVERSHOOT * error, 0.8)) / unit)
    return level.in_photo(np.linalg.inv(framed) @ warps @ np.linalg.inv(templates.from_unit)[:, None])


def _as_matrices(steps: np.ndarray) -> np.ndarray:
    """What each step adds to the identity, with its unknowns in the order of the Jacobian's columns."""
    matrices = np.zeros((*steps.shape[:-1], 9))
    matrices[..., [2, 5, 0, 1, 3, 4, 6, 7][: steps.shape[-1] - 1]] = steps[..., 1:]
    return matrices.reshape(*steps.shape[:-1], 3, 3)
