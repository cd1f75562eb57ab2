"""The proposal through point pairs that the user has pinned."""

import cv2
import numpy as np

from twinfill.align.coarse import CoarseAlignment
from twinfill.align.homographies import is_plausible
from twinfill.align.matches import Matches
from twinfill.align.matching import PairMatches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.geometry import Homography, Positions, transform_points
from twinfill.inputs import Pin
from twinfill.proposals.spec import Kind, ProposalSpec, match_source


def propose_from_pins(window: Window, pair: PairMatches, alignment: CoarseAlignment | None) -> ProposalSpec:
    """Its colour is matched through the pins too, since the automatic alignment is what the user is correcting."""
    scale = (pair.reference.image[..., 0].size / window.hole.size) ** 0.5
    guess = alignment.homography if alignment else np.diag([scale, scale, 1.0])
    warp = Warp.planar(fit_pins(pair.reference.pins, guess, window.hole_points), window.close.frame)
    crop = ReferenceCrop.of(pair.reference, window.wide.frame, warp.homography)
    return ProposalSpec("pins", Kind.PINS, match_source(window, pair, crop, warp), warp)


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
