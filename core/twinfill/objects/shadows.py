"""An object's shadow and reflection: where the target is darker than the clean plate beside it, or differs below it."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import distance_to, gaussian_blur, gradient_magnitude
from twinfill.imaging.pixels import grey
from twinfill.objects.plate import Plate
from twinfill.objects.regions import connected_to, grown, opened, solid
from twinfill.objects.stack import VISIBLE, Layer, Stack

REACH = 2.5
"""The longest shadow, in lengths of the object. A low sun casts longer ones, but farther off more else has changed."""
DEEP, FAINT = 0.86, 0.955
"""How much light is left. A shadow must be deep somewhere, and is followed as far as it is faint."""
MIN_DARKENING = 4
"""In levels."""
PENUMBRA = 0.25
"""How far the faint part reaches past the deep part, in sizes of the object."""
MAX_ROUGHNESS = 0.045
"""Of the light that is left, a pixel. A shadow keeps the ground's pattern; something that stands there has its own."""
MAX_TINT = 0.35


def find_shade(stack: Stack, plate: Plate) -> tuple[Mask, Mask]:
    """Where the target is in deep shade, and in at least a faint one. So few shots cannot outvote a shadow."""
    lit = [shot.layer for shot in stack.shots] if 0 < len(stack.shots) <= 2 else [plate.layer]
    deep, faint = np.any([np.stack(_shade(stack.target, each)) & each.valid for each in lit], axis=0)
    return deep, faint


def _shade(target: Layer, plate: Layer) -> tuple[Mask, Mask]:
    own, lit = (each.image.astype(np.float32) + 8 for each in (target, plate))
    ratios = own / lit
    light = gaussian_blur(grey(own), 1.0) / gaussian_blur(grey(lit), 1.0)
    darker = (grey(lit) - grey(own) > MIN_DARKENING) & (light < FAINT)
    red, _, blue = cv2.split(ratios)
    tint = gaussian_blur(np.abs(red - blue), 1.5) / light
    roughness = cv2.medianBlur(gradient_magnitude(grey(ratios)), 5)
    deep = (light < DEEP) & (target.difference(plate) > VISIBLE / 2) & (roughness < MAX_ROUGHNESS) & (tint < MAX_TINT)
    return opened(deep, 3), opened(darker, 3)


def cast_by(thing: Mask, deep: Mask, faint: Mask, changed: Mask) -> Mask:
    """What the thing adds to the scene around it, given the scene's shade and all that `changed` in it."""
    box, size = Box.around(thing), np.count_nonzero(thing) ** 0.5
    part = box.grown(round(REACH * max(box.size))).clipped(Box.of(thing)).slices
    mirror = np.zeros_like(thing)
    mirror[box.bottom - box.height // 8 : box.bottom + box.height, box.left : box.right] = True
    gap = max(round(size / 25), 2)
    beside = grown(thing[part], gap)
    core = solid(deep[part] | (opened(changed[part], 3) & mirror[part]), gap, 0)
    core = connected_to(beside, core & ~thing[part])
    near = distance_to(core | thing[part]) < PENUMBRA * size
    cast = np.zeros_like(thing)
    cast[part] = connected_to(core | beside, core | (faint[part] & near))
    return cast & ~thing
