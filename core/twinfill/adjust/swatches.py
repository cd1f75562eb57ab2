"""Choosing the known pixels on which a reference's colour is matched to the target's."""

from collections.abc import Callable

from twinfill.adjust.colour import ColourGrid, fit_colour
from twinfill.align.stereo import WorkingCopy
from twinfill.imaging.filters import gaussian_blur, gradient_magnitude
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample
from twinfill.window import Window

SWATCHES = 5000
BLUR = 1.5
"""Of both sides, so that slight misalignment does not drain the contrast."""


def match_colour(window: Window, copy: WorkingCopy, locate: Callable[[Positions], Positions]) -> ColourGrid:
    sight = window.wide
    here = Frame.fitting(sight.frame.box, min(SWATCHES, sight.hole.size)).points
    there, places = locate(here), transform_points(sight.frame.from_photo, here)
    distance, soft = sample(sight.distance, places), gaussian_blur(sight.image, BLUR)
    seen, wanted = (
        sample(gaussian_blur(copy.image, BLUR), transform_points(copy.frame.from_photo, there)),
        sample(soft, places),
    )
    known = copy.look(there)[1] & (distance > 3 * BLUR)
    steepness = sample(gradient_magnitude(grey(soft)), places) / (soft.std() + 1e-6)
    trust = 1 / (1 + distance * sight.frame.step / window.context) ** 2 / (1 + (steepness / 0.05) ** 2)
    return fit_colour(sight.frame.box, here[known], seen[known], wanted[known], trust[known])
