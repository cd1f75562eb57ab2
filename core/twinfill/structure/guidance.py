"""What the user's guidance adds: a mirror axis (Fig. 16), or a direction that the structure runs along."""

import math

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Mask, Segment
from twinfill.inputs import Guidance
from twinfill.structure.direct_alignment import align, rim_templates
from twinfill.structure.pyramid import PyramidLevel
from twinfill.structure.transforms import (
    NO_TRANSFORMS,
    Transforms,
    about,
    apply_each,
    reflection,
    shift_by,
    unit_vector,
)

SLIDES = 48
"""Along a given direction. More meet a period more exactly, and each must be judged."""
UNSTEADY_HAND = 0.1
"""How far alignment may move what a drawn axis mirrors, as a part of the hole's size. More can undo the user's say."""


def check_guidance(guidance: Guidance, hole: Mask) -> None:
    if not guidance.families:
        raise InputError("the single-photo fill needs at least one family of transforms")
    if guidance.exclude is not None and (guidance.exclude | hole).all():
        raise InputError("the mask of what must never be copied leaves nothing of the photo to copy")
    for name, line in (("mirror axis", guidance.mirror_axis), ("structure direction", guidance.direction)):
        if line is not None and not 0 < math.dist(*line) < math.inf:
            raise InputError(f"the {name} needs two different points")


def guided_transforms(guidance: Guidance, level: PyramidLevel) -> Transforms:
    found, corners = [NO_TRANSFORMS], level.corners
    if guidance.mirror_axis is not None:
        drawn = aligned = _mirror_in(guidance.mirror_axis)
        for scale in (0.25, 0.5, 1):
            templates = rim_templates(level.downsampled(scale), corners.mean(0)[None], projective=True)
            aligned = align(templates, aligned[None], steps=6)[0]
        change = np.abs(apply_each(aligned, corners) - apply_each(drawn, corners)).max()
        found += [drawn, aligned] if change < UNSTEADY_HAND * np.ptp(corners, axis=0).max() else [drawn]
    if guidance.direction is not None:
        way = unit_vector(angle_of(guidance.direction))
        lengths = np.linspace(-1.1, 1.1, SLIDES) * np.ptp(corners @ way)
        found.append(shift_by(lengths[:, None] * way))
    return np.concatenate(found)


def with_mirror_image(box: Box, guidance: Guidance) -> Box:
    """The box, widened to hold what the mirror axis would copy into it."""
    if guidance.mirror_axis is None:
        return box
    corners = np.array([[x, y] for x in box[::2] for y in box[1::2]])
    image = apply_each(_mirror_in(guidance.mirror_axis), corners)[0]
    return box.joined(Box(*map(round, image.min(0)), *map(round, image.max(0))))


def angle_of(segment: Segment) -> float:
    (x0, y0), (x1, y1) = segment
    return math.atan2(y1 - y0, x1 - x0) % math.pi


def _mirror_in(axis: Segment) -> Transforms:
    return about(np.array(axis[:1]), reflection(angle_of(axis)))
