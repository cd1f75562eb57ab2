"""Matching a reference's sharpness and grain to the target's, as measured at full size beside the hole."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.adjust.colour import ColourGrid
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.geometry import pixel_grid, transform_points
from twinfill.imaging.pixels import as_float, grey
from twinfill.imaging.reading import read_photo_at

PROBES = 48
MIN_PROBES = 6
PROBE_SIDE = 28
PROBE_MARGIN = 5
FOCUSES = (-3.0, -2.0, -1.4, -1.0, -0.7, -0.55, -0.45, -0.35, 0.0, 0.3, 0.7, 1.2)
UNNOTICED = 0.15
"""A fill this much softer does not show, while one as much sharper draws the eye to its every flaw."""
GRAIN_SIZE = 0.55
GRAIN_SHORTFALL = 1.2
"""Grain is added only where the target's is this many times the fill's."""


@dataclass(frozen=True)
class Finish:
    focus: float = 0.0
    """Above zero, the amount of unsharp masking; below, the radius of a blur."""
    grain: float = 0.0

    def refocus(self, picture: np.ndarray) -> np.ndarray:
        if self.focus < 0:
            return gaussian_blur(picture, -self.focus)
        return cv2.addWeighted(picture, 1 + self.focus, gaussian_blur(picture, 1.0), -self.focus, 0)


def grain_pattern(shape: tuple[int, ...], seed: tuple[int, ...]) -> np.ndarray:
    return gaussian_blur(np.random.default_rng(seed).standard_normal(shape[:2], np.float32), GRAIN_SIZE)


def match_finish(window: Window, reference: Image, warp: Warp, colour: ColourGrid) -> Finish:
    probes = _probe(window, reference, warp, colour)
    if len(probes) < MIN_PROBES:
        return Finish()
    wanted, seen = (np.vstack(side) for side in zip(*probes, strict=True))
    coarse = _contrast(gaussian_blur(wanted, 1.5))
    edged = coarse >= np.median(coarse)
    # Against the coarser contrast, so that a probe which shows something else in the reference still compares.
    wanted_fine, gain = (
        _contrast(wanted),
        np.clip(coarse / (_contrast(gaussian_blur(seen, 1.5)) + 1e-7), 0.7, 1.4) ** 0.5,
    )
    tried = [_contrast(Finish(focus).refocus(seen)) for focus in FOCUSES]
    excess = [np.median(np.log((fine * gain + 1e-5) / (wanted_fine + 1e-5))[edged]) for fine in tried]
    if excess[-1] - excess[0] < 0.1:
        return Finish()
    finish = Finish(float(np.interp(-UNNOTICED, np.maximum.accumulate(excess), FOCUSES)))
    # Grain is the floor of the fine contrast. Anything above that floor may be texture.
    has, needs = (np.percentile(fine, 5) for fine in (_contrast(finish.refocus(seen)), wanted_fine))
    lacking = max(needs**2 - (GRAIN_SHORTFALL * has) ** 2, 0) ** 0.5
    return Finish(finish.focus, float(lacking / _contrast(grain_pattern(seen.shape, (0,))).mean()))


def _probe(window: Window, reference: Image, warp: Warp, colour: ColourGrid) -> list[tuple[np.ndarray, np.ndarray]]:
    """Grey squares of the target near the hole, each with the reference as it would be rendered there."""
    crop, probes = window.close, []
    clear = np.argwhere(crop.distance * crop.frame.step > 0.75 * PROBE_SIDE)[:, ::-1].astype(np.float32)
    chosen = np.random.default_rng(0).permutation(len(clear))[:PROBES]
    for x, y in transform_points(crop.frame.to_photo, clear[chosen]).astype(int).tolist():
        box = Box(x, y, x, y).grown(PROBE_SIDE // 2)
        if box.clipped(Box.of(window.hole)) != box or window.hole[box.slices].any():
            continue
        target_points = pixel_grid(box.size) + np.asarray(box[:2], np.float32)
        reference_points = warp.at(target_points)
        if (reference_points >= 0).all() and (reference_points < Box.of(reference).size).all():
            probes.append(
                (as_float(window.target[box.slices]), read_photo_at(reference, reference_points), target_points)
            )
    if not probes:
        return []
    wanted, seen, target_points = (np.vstack(part) for part in zip(*probes, strict=True))
    pictures = grey(wanted), grey(colour.apply_to_array(seen, target_points))
    return list(zip(*(np.split(picture, len(probes)) for picture in pictures), strict=True))


def _contrast(stacked: np.ndarray) -> np.ndarray:
    """The fine contrast of each probe in a column of them."""
    fine = np.abs(cv2.Laplacian(stacked, -1)).reshape(-1, PROBE_SIDE, PROBE_SIDE)
    return fine[:, PROBE_MARGIN:-PROBE_MARGIN, PROBE_MARGIN:-PROBE_MARGIN].mean((1, 2))
