"""What the user's guidance adds: a mirror axis (Fig. 16), or a direction that the structure runs along."""

import math

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Mask, Segment
from twinfill.inputs import Guidance
from twinfill.structure.level import Level
from twinfill.structure.polish import Polisher
from twinfill.structure.transforms import NONE, Transforms, heading, mirror, moved, shifts

SLIDES = 48
UNSTEADY_HAND = 0.1
"""How far alignment may move what a drawn axis mirrors, as a part of the hole's size."""


def check_guidance(guidance: Guidance, hole: Mask) -> None:
    if not guidance.families:
        raise InputError("the single-photo fill needs at least one family of transforms")
    if guidance.exclude is not None and (guidance.exclude | hole).all():
        raise InputError("the mask of what must never be copied leaves nothing of the photo to copy")
    for name, line in (("mirror axis", guidance.mirror_axis), ("structure direction", guidance.direction)):
        if line is not None and not 0 < math.dist(*line) < math.inf:
            raise InputError(f"the {name} needs two different points")


def guided_transforms(guidance: Guidance, level: Level) -> Transforms:
    found = [NONE]
    if guidance.mirror_axis is not None:
        drawn = aligned = _mirror_in(guidance.mirror_axis)
        for each in (level.shrunk(0.25), level.shrunk(0.5), level):
            aligned = Polisher(each).polished(aligned, level.corners.mean(0), bend=True)
        change = np.abs(moved(aligned, level.corners) - moved(drawn, level.corners)).max()
        found += [drawn, aligned] if change < UNSTEADY_HAND * np.ptp(level.corners, axis=0).max() else [drawn]
    if guidance.direction is not None:
        way = heading(angle_of(guidance.direction))
        lengths = np.linspace(-1.1, 1.1, SLIDES) * np.ptp(level.corners @ way)
        found.append(shifts(lengths[:, None] * way))
    return np.concatenate(found)


def with_mirror_image(box: Box, guidance: Guidance) -> Box:
    """The box, widened to hold what the mirror axis would copy into it."""
    if guidance.mirror_axis is None:
        return box
    corners = np.array([[x, y] for x in box[::2] for y in box[1::2]])
    image = moved(_mirror_in(guidance.mirror_axis), corners)[0]
    return box.joined(Box(*map(round, image.min(0)), *map(round, image.max(0))))


def angle_of(segment: Segment) -> float:
    (x0, y0), (x1, y1) = segment
    return math.atan2(y1 - y0, x1 - x0) % math.pi


def _mirror_in(axis: Segment) -> Transforms:
    return mirror(np.array(axis[0]), angle_of(axis))[None]
