"""An 8x8x8 bilateral grid of affine colour transforms, from a reference to the target."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import gaussian_blur, gradient_magnitude
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, to_unit, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample
from twinfill.imaging.tensors import LUMA, luma, slice_grid

SIDE = 8
MIN_SAMPLES = 12
ROBUST_ROUNDS = 3
OUTLIER = 10
REACH = 1.5
"""In cells. Wide, so that the cells under the hole take after their neighbours."""
FIRMNESS = (0.002, 0.004, 0.004)
"""How many samples' worth, as a part of all, hold each level to the one above: overall, by lightness, by place."""
CLIPPED = 0.98
SAMPLES = 5000
BLUR = 1.5
"""Of both sides, so that slight misalignment does not drain the contrast."""


@dataclass(frozen=True, eq=False)
class ColourGrid:
    box: Box
    """The part of the target that it spans."""
    cells: Tensor
    """(12, lightness, rows, columns)"""
    lightest: float

    def apply(self, colours: Tensor, target_points: Tensor) -> Tensor:
        """`colours` is (batch, 3, h, w), and `target_points` (1, h, w, 2) full-size positions in the target."""
        cells = self.cells.to(colours.device).expand(len(colours), -1, -1, -1, -1)
        return slice_grid(cells, colours, to_unit(target_points, self.box), luma(colours) * (2 / self.lightest) - 1)

    def apply_to_array(self, colours: np.ndarray, target_points: Positions) -> np.ndarray:
        """(h, w, 3) at (h, w, 2)."""
        graded = self.apply(torch.from_numpy(colours).permute(2, 0, 1)[None], torch.from_numpy(target_points)[None])
        return graded[0].permute(1, 2, 0).contiguous().numpy()


def match_colour(window: Window, reference: ReferenceCrop, warp: Warp) -> ColourGrid:
    """Fit on the known pixels, trusting most those that are near the hole and off edges."""
    target = window.wide
    points = Frame.fitting(target.frame.box, min(SAMPLES, target.hole.size)).points
    reference_points, places = warp.at(points), transform_points(target.frame.from_photo, points)
    distance, soft = sample(target.distance, places), gaussian_blur(target.image, BLUR)
    seen = sample(gaussian_blur(reference.image, BLUR), transform_points(reference.frame.from_photo, reference_points))
    known = reference.sample(reference_points)[1] & (distance > 3 * BLUR)
    steepness = sample(gradient_magnitude(grey(soft)), places) / (soft.std() + 1e-6)
    trust = 1 / (1 + distance * target.frame.step / window.context) ** 2 / (1 + (steepness / 0.05) ** 2)
    return fit_colour(target.frame.box, points[known], seen[known], sample(soft, places)[known], trust[known])


def fit_colour(
    box: Box, target_points: Positions, seen: np.ndarray, wanted: np.ndarray, trust: np.ndarray
) -> ColourGrid:
    """Fit to samples of the reference (`seen`) and the target (`wanted`), each level to what the last left."""
    affine, lightest = np.broadcast_to(np.eye(4, 3), (SIDE, SIDE, SIDE, 4, 3)), 1.0
    if len(target_points) >= MIN_SAMPLES:
        lightness = seen @ np.asarray(LUMA, np.float32)
        lightest = min(1.3 * float(lightness.max()) + 1e-4, 1.0)
        cells = np.c_[lightness / lightest, (to_unit(target_points, box)[:, ::-1] + 1) / 2] * SIDE - 0.5
        affine = _fit_levels(np.clip(cells, 0, SIDE - 1), seen.astype(np.float64), wanted.astype(np.float64), trust)
    return ColourGrid(
        box,
        torch.from_numpy(np.asarray(affine.transpose(4, 3, 0, 1, 2).reshape(12, SIDE, SIDE, SIDE), np.float32)),
        lightest,
    )


def _fit_levels(cells: np.ndarray, seen: np.ndarray, wanted: np.ndarray, trust: np.ndarray) -> np.ndarray:
    # Working about the mean, in units of the spread, treats deep 16-bit shadows like any other picture.
    middle, spread, wanted_spread = seen.mean(0), seen.std() + 1e-5, wanted.std() + 1e-5
    terms = np.c_[(seen - middle) / spread, np.ones(len(seen))]
    gains = np.clip((wanted.std(0) + 0.1 * wanted_spread) / (seen.std(0) + 0.1 * spread), 1 / 20, 20)
    overall = prior = np.vstack([np.diag(gains * spread), wanted.mean(0)])
    holding, weights = np.eye(4), trust
    unclipped = 0.05 + (np.maximum(seen.max(1), wanted.max(1)) < CLIPPED)
    for _ in range(ROBUST_ROUNDS):
        miss = np.square(wanted - terms @ overall).sum(1)
        weights = trust / (1 + miss / (OUTLIER * np.median(miss) + 1e-12)) ** 2
        weights /= weights.sum()
        weighted = terms.T * weights * unclipped
        overall = prior + np.linalg.solve(weighted @ terms + FIRMNESS[0] * holding, weighted @ (wanted - terms @ prior))
    shares = np.maximum(1 - np.abs(cells[:, 0] - np.arange(SIDE)[:, None]), 0) * weights
    by_lightness = _solve(shares @ _moments(terms, wanted - terms @ overall), FIRMNESS[1] * holding)
    left = wanted - terms @ overall - np.einsum("ln,lnc->nc", shares / weights, terms @ by_lightness)
    near = np.exp(-0.5 * np.square((cells[:, 1:, None] - np.arange(SIDE)) / REACH)).astype(np.float32)
    reach = (near[:, 0, :, None] * near[:, 1, None, :]).reshape(len(near), -1)
    moments = np.asarray(_moments(terms, left), np.float32)
    local = np.stack(
        [reach[share > 0].T @ (moments[share > 0] * share[share > 0, None]) for share in np.asarray(shares, np.float32)]
    )
    affine = overall + by_lightness[:, None] + _solve(local, FIRMNESS[2] * holding)
    to_terms = np.vstack([np.c_[np.eye(3), np.zeros(3)] / spread, [*(-middle / spread), 1]])
    return (to_terms @ affine).reshape(SIDE, SIDE, SIDE, 4, 3)


def _moments(terms: np.ndarray, left: np.ndarray) -> np.ndarray:
    return (terms[:, :, None] * np.c_[terms, left][:, None, :]).reshape(len(terms), 28)


def _solve(moments: np.ndarray, holding: np.ndarray) -> np.ndarray:
    moments = moments.reshape(*moments.shape[:-1], 4, 7)
    return np.linalg.solve(moments[..., :4] + holding, moments[..., 4:])
