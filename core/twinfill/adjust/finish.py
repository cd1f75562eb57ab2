"""Matching a reference's sharpness and grain to the target's, as measured at full size beside the hole."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor

from twinfill.adjust.colour import ColourTransform
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, pixel_grid, transform_points
from twinfill.imaging.pixels import as_float, grey
from twinfill.imaging.resampling import resample
from twinfill.imaging.tensors import blur

PROBES = 64
MIN_PROBES = 6
PROBE_SIDE = 28
PROBE_MARGIN = 5
FOCUSES = (-3.0, -2.0, -1.4, -1.0, -0.7, -0.55, -0.45, -0.35, 0.0, 0.3, 0.7, 1.2)
UNNOTICED = 0.17
"""A soft reference is sharpened until it is this much softer than the target. More would show its every flaw."""
GRAIN_SIZE = 0.55
GRAIN_PERIOD = 509
FLOOR_PROBES = 12
MIDTONES = (0.05, 0.9)
GRAIN_SPREAD = 3.0
"""How much grainier than its plainest part a photo may be. Lower leaves shadows too clean."""
GRAIN_SHORTFALL = 1.05
"""Grain is added only where the target's is this many times the fill's. Lower takes texture for grain."""


@dataclass(frozen=True)
class Finish:
    focus: float = 0.0
    """Above zero, the amount of unsharp masking; below, the radius of a blur."""
    grain: float = 0.0

    def refocus(self, pictures: Tensor) -> Tensor:
        """(channels, h, w)."""
        if self.focus < 0:
            return blur(pictures, -self.focus)
        return torch.lerp(pictures, blur(pictures, 1.0), -self.focus) if self.focus else pictures


@cache
def grain_pattern() -> np.ndarray:
    """A square of grain, to be tiled."""
    return gaussian_blur(np.random.default_rng(0).standard_normal((GRAIN_PERIOD,) * 2, np.float32), GRAIN_SIZE)


def match_finish(window: Window, reference: Image, warp: Warp, colour: ColourTransform) -> Finish:
    if (probes := _probe(window, reference, warp, colour)) is None:
        return Finish()
    wanted, seen = probes

    def contrast_with(finish: Finish) -> np.ndarray:
        return _contrast(finish.refocus(torch.from_numpy(seen)[None])[0].numpy())

    wanted_fine, wanted_coarse = _contrast(wanted), _contrast(gaussian_blur(wanted, 1.5))
    edged = wanted_coarse >= np.median(wanted_coarse)
    # Against the coarser contrast, so that a probe which shows something else in the reference still compares.
    gain = np.clip(wanted_coarse / (_contrast(gaussian_blur(seen, 1.5)) + 1e-7), 0.7, 1.4) ** 0.5
    ratios = [(contrast_with(Finish(focus)) * gain + 1e-5) / (wanted_fine + 1e-5) for focus in FOCUSES]
    excess = np.median(np.log(ratios)[:, edged], axis=1)
    if excess[-1] - excess[0] < 0.1:
        return Finish()
    wanted_excess = np.clip(excess[FOCUSES.index(0)], -UNNOTICED, 0)
    focus = float(np.interp(wanted_excess, np.maximum.accumulate(excess), FOCUSES))
    # Grain is the floor of the fine contrast. Anything above that floor may be texture.
    has, needs = (np.percentile(fine, 5) for fine in (contrast_with(Finish(focus)), wanted_fine))
    if needs <= GRAIN_SHORTFALL * has:
        return Finish(focus)
    needs = min(needs, GRAIN_SPREAD * _grain_floor(window))
    lacking = max(needs**2 - (GRAIN_SHORTFALL * has) ** 2, 0) ** 0.5
    return Finish(focus, float(lacking / _contrast(grain_pattern()[: 16 * PROBE_SIDE, :PROBE_SIDE]).mean()))


def _probe(window: Window, reference: Image, warp: Warp, colour: ColourTransform) -> tuple[Image, Image] | None:
    """A column of grey squares of the target near the hole, and the reference as it would be rendered there."""
    close = window.close
    clear = np.argwhere(close.distance > 0.75 * PROBE_SIDE / close.frame.step)[:, ::-1].astype(np.float32)
    centres = transform_points(close.frame.to_photo, clear[np.random.default_rng(0).permutation(len(clear))[:PROBES]])
    squares = _known_squares(window, centres)
    if len(squares) < MIN_PROBES:
        return None
    points = warp.at(np.vstack([pixel_grid(box.size) + np.asarray(box[:2], np.float32) for box in squares]))
    shown = ((points >= 0) & (points < Box.of(reference).size)).reshape(len(squares), -1).all(1).repeat(PROBE_SIDE)
    if shown.sum() < MIN_PROBES * PROBE_SIDE:
        return None
    wanted = as_float(np.vstack([window.target[box.slices] for box in squares])[shown])
    return grey(wanted), grey(colour.apply(resample(reference, points[shown], warp.zoom)))


def _grain_floor(window: Window) -> float:
    """The fine contrast of the plainest midtones in the whole target. Around the hole, all may be texture."""
    centres = Frame(Box.of(window.hole), (FLOOR_PROBES,) * 2).points.reshape(-1, 2)
    probes = [grey(as_float(window.target[box.slices])) for box in _known_squares(window, centres)]
    midtones = [each for each in probes if MIDTONES[0] < each.mean() < MIDTONES[1]]
    return float(np.percentile(_contrast(np.vstack(midtones)), 3)) if len(midtones) >= MIN_PROBES else np.inf


def _known_squares(window: Window, centres: Positions) -> list[Box]:
    squares = [Box(x, y, x, y).grown(PROBE_SIDE // 2) for x, y in centres.astype(int).tolist()]
    return [box for box in squares if box.clipped(Box.of(window.hole)) == box and not window.hole[box.slices].any()]


def _contrast(stacked: np.ndarray) -> np.ndarray:
    """The fine contrast of each probe in a column of them."""
    fine = np.abs(cv2.Laplacian(stacked, -1)).reshape(-1, PROBE_SIDE, PROBE_SIDE)
    return fine[:, PROBE_MARGIN:-PROBE_MARGIN, PROBE_MARGIN:-PROBE_MARGIN].mean((1, 2))
