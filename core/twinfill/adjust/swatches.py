"""Choosing the known pixels on which a reference's colour is matched to the target's."""

from collections.abc import Callable

from twinfill.adjust.colour import ColourGrid, fit_colour
from twinfill.align.stereo import WorkingCopy
from twinfill.frames import Frame, Positions, blurred, grey, project, sample, steepness_of
from twinfill.window import Window

SWATCHES = 5000
BLUR = 1.5
"""Of both sides, so that slight misalignment does not drain the contrast."""


def match_colour(window: Window, copy: WorkingCopy, locate: Callable[[Positions], Positions]) -> ColourGrid:
    sight = window.wide
    here = Frame.fitting(sight.frame.box, min(SWATCHES, sight.hole.size)).points
    there, places = locate(here), project(sight.frame.from_photo, here)
    distance, soft = sample(sight.distance, places), blurred(sight.image, BLUR)
    seen, wanted = sample(blurred(copy.image, BLUR), project(copy.frame.from_photo, there)), sample(soft, places)
    known = copy.look(there)[1] & (distance > 3 * BLUR)
    steepness = sample(steepness_of(grey(soft)), places) / (soft.std() + 1e-6)
    trust = 1 / (1 + distance * sight.frame.step / window.context) ** 2 / (1 + (steepness / 0.05) ** 2)
    return fit_colour(sight.frame.box, here[known], seen[known], wanted[known], trust[known])
