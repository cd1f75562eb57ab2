"""The plane through point pairs that the user has pinned."""

import cv2
import numpy as np

from twinfill.align.matches import Matches
from twinfill.align.planes import is_plausible
from twinfill.imaging.geometry import Homography, Positions, transform_points
from twinfill.inputs import Pin


def plane_through(pins: tuple[Pin, ...], guess: Homography, spots: Positions) -> Homography:
    """One pin shifts the `guess`, two also turn and scale it, three shear it, and four make a plane of their own.

    Pins that cannot hold the fuller transform, as when they lie on one line, get the next simpler one.
    """
    matches = Matches(*(np.asarray(side, np.float32) for side in zip(*pins, strict=True)))
    start, end, loose = transform_points(guess, matches.here), matches.there, {"ransacReprojThreshold": 1e9}
    fits = (
        lambda: cv2.findHomography(start, end)[0],
        lambda: cv2.estimateAffine2D(start, end, **loose)[0],
        lambda: cv2.estimateAffinePartial2D(start, end, **loose)[0],
    )
    for needed, fit in zip((4, 3, 2), fits, strict=True):
        correction = fit() if len(pins) >= needed else None
        if correction is not None and np.isfinite(correction).all():
            plane = np.vstack([correction, [0, 0, 1]])[:3] @ guess
            if is_plausible(plane, spots):
                return plane
    right, down = (end - start).mean(0)
    return np.array([[1, 0, right], [0, 1, down], [0, 0, 1]]) @ guess
