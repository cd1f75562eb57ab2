"""Noticing that a reference shows just what the target does, as the next frame of a burst will."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm
from twinfill.imaging.pixels import grey
from twinfill.objects.regions import Region, regions, thickness, union
from twinfill.objects.stack.alignment import quick_flow
from twinfill.objects.stack.layer import VISIBLE, Layer

MIN_AREA = 30
"""In the frame's pixels. A comparison forgives a slip, and so cannot see what a smaller hole covers."""
MIN_ALIKE = 0.6
"""The part of a hole that must be the same, for a closer look."""
MAX_DRIFT = 0.15
"""How far the subject may have moved, as a part of its thickness. Farther, the reference shows enough to be of use."""
MAX_UNEXPLAINED = 0.012
"""The part of a hole that may still differ. It is small, since a wire or a speck fills little of a wide stroke."""
EDGE_SLACK = 0.2
"""Of the shot's own contrast near by, for a shot that is a little softer or sharper."""
MIN_NOISE = 4
"""In levels."""


def find_repeats(target: Layer, shot: Layer, hole: Mask) -> Mask:
    """The holes in which the shot shows nothing new."""
    difference = target.difference(shot)
    holes = regions(hole & shot.valid, MIN_AREA)
    alike = [each for each in holes if np.mean(each.values(difference) < VISIBLE) > MIN_ALIKE]
    around = difference[~hole & shot.valid]
    if not alike or not around.size:
        return np.zeros_like(hole)
    noise = min(2 * float(np.percentile(around[::7], 85)) + MIN_NOISE, VISIBLE)
    flow = quick_flow(grey(target.image), grey(shot.image))

    def is_repeat(region: Region) -> bool:
        part, way = region.box.slices, flow[region.box.slices]
        limit = MAX_DRIFT * thickness(region.mask)
        way = way * (limit / np.maximum(norm(way), limit))[..., None]
        places = Frame(region.box, region.box.size).points + way
        followed = shot.sampled(places)
        left = cv2.min(target.part(region.box).difference(followed), difference[part])
        allowed = noise + EDGE_SLACK * cv2.subtract(followed.lightest, followed.darkest).max(2)
        return bool(np.mean((left > allowed)[region.mask]) < MAX_UNEXPLAINED)

    return union([each for each in alike if is_repeat(each)], hole.shape)
