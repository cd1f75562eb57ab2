"""Flow stretched across the hole as a membrane. It knows no depth, but it meets the whole rim and never tears."""

import numpy as np

from twinfill.align.stereo.lucas_kanade import PatchMatches
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.regression import cauchy, irls
from twinfill.imaging.sampling import sample, splat

CELL = 6
SMOOTHING = 1.2
"""In cells. More bends the fill less near the rim, and meets the rim less exactly."""
TOLERANCES = (4.0, 1.5)
MIN_SUPPORT = 0.15
"""Less weight than this in a cell, and it follows its neighbours in part."""


def interpolate_flow(patches: PatchMatches, wide: Frame, close: Frame) -> np.ndarray:
    """The flow over `close`, in full-size pixels, from patches that were matched in `wide`."""
    window = Box(0, 0, *wide.size)
    cells = Frame(window, window.scaled_size(1 / CELL))
    flows = patches.matches.reference_points - patches.matches.target_points
    places = transform_points(cells.from_photo, patches.matches.target_points)
    trust = np.clip(2.5 * patches.correlation - 1.5, 0, 1) ** 3

    def solve(robust: np.ndarray) -> np.ndarray:
        terms = np.c_[flows, np.ones(len(flows))].T * trust * robust
        smooth = gaussian_blur(splat(terms, places, cells.shape), SMOOTHING)
        support = smooth[..., 2]
        return membrane(smooth[..., :2] / (support[..., None] + 1e-9), np.minimum(support / MIN_SUPPORT, 1) ** 2, 8)

    def squared_residuals(field: np.ndarray) -> np.ndarray:
        return np.square(sample(field, places) - flows).sum(1)

    field = irls(solve, squared_residuals, solve(np.ones(len(flows))), TOLERANCES, cauchy)
    flow = sample(gaussian_blur(field, 0.7), transform_points(cells.from_photo @ wide.from_photo, close.points))
    return flow * np.diag(wide.to_photo)[:2].astype(np.float32)
