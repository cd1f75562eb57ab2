"""The proposal through point pairs that the user has pinned."""

from dataclasses import replace

import cv2
import numpy as np

from twinfill.align.homographies import is_plausible
from twinfill.align.matches import Matches
from twinfill.align.matching import PairMatches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.geometry import Homography, Positions, norm, transform_points
from twinfill.inputs import Pin
from twinfill.proposals.spec import Kind, ProposalSpec, match_source

MAX_BEND = 0.12
"""As a part of the window. Pins that all miss by more replace the automatic alignment."""
BEND_RADIUS = 0.16
"""As a part of the window. Wider keeps lines straighter, and moves more of what was right."""


def propose_from_pins(window: Window, pair: PairMatches, automatic: Warp | None) -> ProposalSpec:
    """Pins bend the automatic alignment near them, unless they show it to be wrong altogether.

    Its colour is matched through the pins too, since the automatic alignment is what the user is correcting.
    """
    pins, frame = pair.reference.pins, window.close.frame
    matches = Matches(*(np.asarray(side, np.float32) for side in zip(*pins, strict=True)))
    warp = automatic
    if warp is None or norm(_misses(warp, matches)).min() > MAX_BEND * frame.box.area**0.5:
        scale = (pair.reference.image[..., 0].size / window.hole.size) ** 0.5
        guess = automatic.homography if automatic else np.diag([scale, scale, 1.0])
        warp = Warp.planar(fit_pins(pins, guess, window.hole_points), frame)
    warp = bend_to_pins(warp, matches)
    crop = ReferenceCrop.of(pair.reference, window.wide.frame, warp.homography)
    return ProposalSpec("pins", Kind.PINS, match_source(window, pair, crop, warp), warp)


def bend_to_pins(warp: Warp, pins: Matches) -> Warp:
    """Through every pin, and as it was far from them."""
    from scipy.interpolate import RBFInterpolator  # Slow to load, and most fills have no pins.

    misses, points = _misses(warp, pins), warp.frame.points
    # A longer pull reaches farther, so that it never folds the picture.
    radius = max(BEND_RADIUS * warp.frame.box.area**0.5, 2 * float(norm(misses).max()))
    bend = RBFInterpolator(pins.target_points, misses, kernel="gaussian", epsilon=1 / radius, degree=-1, smoothing=1e-3)
    return replace(warp, flow=warp.flow + bend(points.reshape(-1, 2)).reshape(points.shape).astype(np.float32))


def _misses(warp: Warp, pins: Matches) -> np.ndarray:
    """The flow that each pin lacks."""
    back = np.linalg.inv(warp.homography)
    return transform_points(back, pins.reference_points) - transform_points(back, warp.at(pins.target_points))


def fit_pins(pins: tuple[Pin, ...], guess: Homography, hole_points: Positions) -> Homography:
    """One pin shifts the `guess`, two also turn and scale it, three shear it, and four make their own homography.

    Pins that cannot hold the fuller transform, as when they lie on one line, get the next simpler one.
    """
    matches = Matches(*(np.asarray(side, np.float32) for side in zip(*pins, strict=True)))
    start, end = transform_points(guess, matches.target_points), matches.reference_points
    fits = {
        4: lambda: cv2.findHomography(start, end)[0],
        3: lambda: cv2.estimateAffine2D(start, end, ransacReprojThreshold=1e9)[0],
        2: lambda: cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=1e9)[0],
    }
    for needed, fit in fits.items():
        correction = fit() if len(pins) >= needed else None
        if correction is not None and np.isfinite(correction).all():
            homography = np.vstack([correction, [0, 0, 1]])[:3] @ guess
            if is_plausible(homography, hole_points):
                return homography
    right, down = (end - start).mean(0)
    return np.array([[1, 0, right], [0, 1, down], [0, 0, 1]]) @ guess
