"""The colour transform from a reference to the target: a rising curve for each channel, then a mixing matrix.

Both are fitted to the two photos' distributions of colour, not to pairs of pixels. A regression on pairs would pull
everything to the mean where they are misaligned, but misalignment leaves the distributions as they are. On another day
the sky may get an offset of its own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from twinfill.adjust.sky import sky_candidates
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.regression import cauchy, correlation, geman_mcclure
from twinfill.imaging.sampling import sample

SAMPLES = 6000
MIN_SAMPLES = 12
BLUR = 1.0
"""Of both sides, so that grain and focus do not count as contrast."""
SEGMENTS = 16
QUANTILES = (np.arange(48) + 0.5) / 48
ROUNDS = 3
OUTLIER = 16
"""In squared errors over their median. Lower shuts out passers-by and shadows sooner, and true colours with them."""
STIFFNESS = (3e-5, 0.3)
"""Holds a curve to a plain exposure, where the samples correspond and where not. Lower follows them further."""
BLACK_STIFFNESS = 10
"""How much more black is held to stay black. Lower follows haze and flare, and bleaches."""
CHANNEL_STIFFNESS = 30
"""How much more a channel is held to the curve that all three share. Lower gives greys a cast."""
CORRELATIONS = (0.5, 0.97)
"""Between the two sides' samples: they do not correspond at the first, and do at the second."""
ALIKE = 0.2
"""The difference of two samples, as a logarithm, at which they count a quarter as alike."""
SAME_LIGHT = (0.25, 0.4)
"""The mean likeness below which the light surely differs, and above which it is surely the same."""
CROWDED = (0.55, 0.75)
SLOPE_RANGE = 2.5
"""No part of a curve is this much steeper or flatter than that change."""
OTHER_DAY = 0.4
"""The doubt past which the sky may have changed on its own."""
SKY_ERROR = 0.42
"""The part of the error that may remain once it has its offset. More lets a misplaced thing take another's colour."""
MIXING_FLOOR = (0.01, 10.0)
"""Spreads of colour below this part of the whole variance leave the matrix alone; paired as `STIFFNESS` is."""


@dataclass(frozen=True, eq=False)
class ColourTransform:
    curves: np.ndarray
    """(3, SEGMENTS + 1): each channel's output at even steps from 0 to `top`. They go on straight beyond."""
    top: float
    matrix: np.ndarray
    """(3, 4), affine."""
    doubt: float = 0.0
    """From 0 to 1: how little the two photos' colours correspond, as on different days."""
    sky: tuple[np.ndarray, np.ndarray] | None = None
    """A plane of `sky_candidates`, and the (3,) offset of the colours beyond it."""

    @classmethod
    def identity(cls) -> Self:
        return cls(np.tile(np.linspace(0, 1, SEGMENTS + 1), (3, 1)), 1.0, np.eye(3, 4))

    @property
    def table(self) -> np.ndarray:
        """(3, numbers): all that `apply_table` needs, to go to a device in one piece."""
        sky = [] if self.sky is None else [np.tile(self.sky[0], (3, 1)), self.sky[1]]
        return np.column_stack([self.curves, self.matrix, np.full(3, SEGMENTS / self.top), *sky]).astype(np.float32)

    def apply(self, colours: Image) -> Image:
        """To an array of (..., 3)."""
        channels = torch.from_numpy(np.ascontiguousarray(colours.reshape(-1, 3).T, np.float32))
        return np.ascontiguousarray(apply_table(torch.from_numpy(self.table), channels).numpy().T).reshape(
            colours.shape
        )


def apply_table(table: Tensor, colours: Tensor) -> Tensor:
    """A `ColourTransform.table`, applied to (3, ...)."""
    curves, matrix, offset, scale, sky = table.split([SEGMENTS + 1, 3, 1, 1, table.shape[1] - SEGMENTS - 6], 1)
    position = colours.flatten(1) * scale
    segment = position.clamp(0, SEGMENTS - 1).floor_()
    index = segment.long()
    curved = curves.gather(1, index).addcmul_(curves.diff().gather(1, index), position.sub_(segment))
    graded = torch.addmm(offset, matrix, curved)
    if sky.numel():
        graded.addcmul_(torch.addmm(sky[:1, 3:4], sky[:1, :3], colours.flatten(1)).clamp_(0, 1), sky[:, 4:])
    return graded.view(colours.shape)


def match_colour(window: Window, reference: ReferenceCrop, warp: Warp) -> ColourTransform:
    """Fit on the known pixels, trusting most those that are near the hole."""
    target = window.wide
    points = Frame.fitting(target.frame.box, min(SAMPLES, target.hole.size)).points
    reference_points, places = warp.at(points), transform_points(target.frame.from_photo, points)
    # The hole is blank, so the blur is divided by what it leaves of the known pixels.
    coverage = sample(gaussian_blur((~target.hole).astype(np.float32), BLUR), places)
    known = reference.sample(reference_points)[1] & (coverage > 0.5)
    wanted = sample(gaussian_blur(target.image, BLUR), places) / np.maximum(coverage, 0.5)[..., None]
    seen = sample(gaussian_blur(reference.image, BLUR), transform_points(reference.frame.from_photo, reference_points))
    trust = cauchy((sample(distance_to(target.filled), places) * target.frame.step / window.context) ** 2)
    return fit_colour(seen[known], wanted[known], trust[known])


def fit_colour(seen: np.ndarray, wanted: np.ndarray, trust: np.ndarray) -> ColourTransform:
    """From (n, 3) samples of the reference to those of the target at the same places."""
    plain = _fit_rising(seen, wanted, trust)
    if plain.doubt < OTHER_DAY:
        return plain

    def error(transform: ColourTransform) -> float:
        return float(np.abs(transform.apply(seen) - wanted).mean())

    best = min([plain, *(_fit_with_sky(seen, wanted, trust, each) for each in sky_candidates(seen, wanted))], key=error)
    return replace(best, doubt=plain.doubt) if error(best) < SKY_ERROR * error(plain) else plain


def _fit_with_sky(seen: np.ndarray, wanted: np.ndarray, trust: np.ndarray, plane: np.ndarray) -> ColourTransform:
    is_sky = seen @ plane[:3] + plane[3] > 0.5
    rest = _fit_rising(seen[~is_sky], wanted[~is_sky], trust[~is_sky])
    if not is_sky.any():
        return rest
    return replace(rest, sky=(plane, np.median(wanted[is_sky] - rest.apply(seen[is_sky]), 0)))


def _fit_rising(seen: np.ndarray, wanted: np.ndarray, trust: np.ndarray) -> ColourTransform:
    if len(seen) < MIN_SAMPLES:
        return ColourTransform.identity()
    seen, wanted = seen.astype(np.float64), wanted.astype(np.float64)
    alike = _alike_after_gain(seen, wanted)
    same_light = float(np.interp(np.average(alike, weights=trust), SAME_LIGHT, (0, 1)))
    # In the same light, what spoils the correlation is a crowd of bystanders, who must not set the fit.
    crowded = same_light * np.interp(correlation(seen, wanted, trust), CROWDED, (1, 0))
    kept = 1 - crowded + crowded * alike**2
    weights = trust * kept / (trust @ kept)
    top, orders = 1.1 * float(seen.max()) + 1e-6, [np.argsort(side.T) for side in (seen, wanted)]
    is_bounded = max(seen.max(), wanted.max()) <= 1.05
    for _ in range(ROUNDS):
        doubt = 1 - np.interp(correlation(seen, wanted, weights), CORRELATIONS, (0, 1))
        stiffness, floor = (low * (high / low) ** doubt for low, high in (STIFFNESS, MIXING_FLOOR))
        quantiles = [_quantiles(side, order, weights) for side, order in zip((seen, wanted), orders, strict=True)]
        prior = _exposure_curves(quantiles[0], quantiles[1], top, rounding=doubt * is_bounded)
        curves = _fit_curves(quantiles[0] / top, quantiles[1], prior, stiffness)
        curved = ColourTransform(curves, top, np.eye(3, 4)).apply(seen)
        matrix = _match_moments(curved, wanted, weights, floor)
        error = np.square(curved @ matrix[:, :3].T + matrix[:, 3] - wanted).sum(1)
        weights = trust * kept * geman_mcclure(error / (OUTLIER * np.median(error) + 1e-12))
        weights /= weights.sum()
    return ColourTransform(curves, top, matrix, float(doubt) * (1 - same_light))


def _alike_after_gain(seen: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each sample: whether the two agree, once the commonest ratio between them is taken out."""
    floor = 0.05 * np.abs(wanted).mean() + 1e-9
    ratios = np.log((np.abs(wanted) + floor) / (np.abs(seen) + floor))
    distances = np.stack([np.square(ratios - each).mean(1) for each in ratios[:: len(ratios) // 24 + 1]]) / ALIKE**2
    return geman_mcclure(distances[geman_mcclure(10 * distances).sum(1).argmax()])


def _quantiles(colours: np.ndarray, orders: np.ndarray, weights: np.ndarray) -> np.ndarray:
    channels = zip(colours.T, orders, strict=True)
    return np.stack([np.interp(QUANTILES, np.cumsum(weights[order]), channel[order]) for channel, order in channels])


def _exposure_curves(x: np.ndarray, y: np.ndarray, top: float, rounding: float) -> np.ndarray:
    """The knots of a gain that matches each channel's mean. With `rounding` at 1, white stays white.

    Rounding spares highlights that the samples lack. It is left out where a straight gain fits far better.
    """

    def fit(rounding: float) -> tuple[np.ndarray, float]:
        def exposed(values: np.ndarray) -> np.ndarray:
            return gains * values / (1 + rounding * (gains - 1) * values.clip(0, 1))

        gains, floor = np.ones((3, 1)), 0.02 * np.abs(y).max() + 1e-6
        for _ in range(6):
            gains *= np.abs((y.mean(1) + floor) / (exposed(x).mean(1) + floor))[:, None]
        return exposed(np.linspace(0, top, SEGMENTS + 1)), float(np.abs(exposed(x) - y).mean())

    (straight, straight_error), (rounded, rounded_error) = fit(0), fit(rounding)
    return straight if straight_error < rounded_error / 2 else rounded


def _fit_curves(x: np.ndarray, y: np.ndarray, prior: np.ndarray, stiffness: float) -> np.ndarray:
    """Histogram matching, smoothed: the knots of rising curves through (3, quantiles), for `x` from 0 to 1."""
    rises, whole = np.diff(prior), prior[:, -1:] + 1e-12
    # The unknowns are the level of black, then each segment's rise against the prior's.
    ramps = np.clip(x[..., None] * SEGMENTS - np.arange(SEGMENTS), 0, 1) * (rises / whole)[:, None]
    terms, bends = np.dstack([np.ones_like(x), ramps]), np.diff(np.eye(SEGMENTS), axis=0)
    penalty = stiffness * block_diag(BLACK_STIFFNESS, np.eye(SEGMENTS) / SEGMENTS + bends.T @ bends / 2)
    normal = terms.transpose(0, 2, 1) @ terms / x.shape[1]
    pull = terms.transpose(0, 2, 1) @ (y / whole - ramps.sum(2))[..., None] / x.shape[1]
    shared = np.linalg.solve(normal.mean(0) + penalty, pull.mean(0))
    fitted = (shared + np.linalg.solve(normal + CHANNEL_STIFFNESS * penalty, pull - normal @ shared))[..., 0]
    factors = np.clip(1 + fitted[:, 1:], 1 / SLOPE_RANGE, SLOPE_RANGE)
    black = (y - whole * (ramps @ factors[..., None])[..., 0]).mean(1, keepdims=True)
    return np.c_[black, black + np.cumsum(factors * rises, 1)]


def _match_moments(seen: np.ndarray, wanted: np.ndarray, weights: np.ndarray, floor: float) -> np.ndarray:
    """The affine map that matches mean and covariance while moving colours least (Pitié and Kokaram, 2007)."""
    source, goal = (np.cov(side.T, aweights=weights, bias=True) for side in (seen, wanted))
    slack = (floor * (np.trace(source) + 0.01 * np.square(weights @ wanted).sum()) + 1e-14) * np.eye(3)
    root = _square_root(source + slack)
    inverse = np.linalg.inv(root)
    matrix = inverse @ _square_root(root @ (goal + slack) @ root) @ inverse
    return np.c_[matrix, weights @ wanted - matrix @ (weights @ seen)]


def _square_root(symmetric: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * np.sqrt(np.abs(values))) @ vectors.T
