"""An object's shadow and reflection: where the target is darker than the clean plate beside it, or differs below it."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import distance_to, gaussian_blur, gradient_magnitude
from twinfill.imaging.pixels import grey
from twinfill.objects.regions import Region, connected_to, grown, opened, regions, solid, union
from twinfill.objects.stack.alignment import Stack
from twinfill.objects.stack.layer import VISIBLE, Layer
from twinfill.objects.stack.plate import Plate

REACH = 2.5
"""The longest shadow, in lengths of the object. A low sun casts longer ones, but farther off more else has changed."""
DEEP, FAINT = 0.88, 0.97
"""How much light is left. A shadow must be deep somewhere, and is followed as far as it is faint."""
MIN_DARKENING = 4
"""In levels."""
PENUMBRA = 0.35
"""How far the faint part reaches past the deep part, in sizes of the object."""
MAX_ROUGHNESS = 0.045
"""Of the light that is left, a pixel. A shadow keeps the ground's pattern; something that stands there has its own."""
MAX_TINT = 0.35
DARK_LEVEL = 8
MIN_PATCH, MIN_SHARE = 8, 0.01
"""Of a patch of shade, in pixels, and of the whole shadow, as a part of the object."""
BALANCE_REACH = 6
MAX_LIGHTENED = 0.08
CLEARANCE, SPILL = 0.25, 0.15
"""How far its shade reaches below a vehicle's body, and below its wheels, in its heights."""


@dataclass(frozen=True, eq=False)
class Shade:
    """Where the target shows the scene's own surface in other light."""

    deep: Mask
    faint: Mask
    """This holds the deep part too."""
    lighter: Mask


def find_shade(stack: Stack, plate: Plate) -> Shade:
    """Against the plate, or against each shot if they are too few to outvote a shadow."""
    lit = [shot.layer for shot in stack.shots] if 0 < len(stack.shots) <= 2 else [plate.layer]
    deep, faint, lighter = np.stack([_compare_light(stack.target, each) & each.valid for each in lit], 1)
    return Shade(deep.any(0), faint.any(0), lighter.all(0))


def _compare_light(target: Layer, other: Layer) -> np.ndarray:
    own, lit = (each.image.astype(np.float32) + DARK_LEVEL for each in (target, other))
    ratios, differs = own / lit, target.difference(other) > VISIBLE / 2
    light = gaussian_blur(grey(own), 1.0) / gaussian_blur(grey(lit), 1.0)
    darker = (gaussian_blur(grey(lit - own), 1.0) > MIN_DARKENING) & (light < FAINT)
    red, _, blue = cv2.split(ratios)
    tint = gaussian_blur(np.abs(red - blue), 1.5) / light
    roughness = cv2.medianBlur(gradient_magnitude(grey(ratios)), 5)
    deep = (light < DEEP) & differs & (roughness < MAX_ROUGHNESS) & (tint < MAX_TINT)
    return np.stack([opened(deep, 2), opened(darker, 3) | (darker & differs), (light > 1 / DEEP) & differs])


def with_underside(vehicle: Region, within: Box) -> Region:
    """With the ground beneath it. In slow traffic that is in shade in every shot, so no comparison shows it."""
    vehicle = vehicle.trimmed()
    drop, below = (round(share * vehicle.box.height) for share in (CLEARANCE, SPILL))
    padded = vehicle.padded_to(vehicle.box.joined(vehicle.box.shifted(0, below)).clipped(within))
    column = np.ones((drop + 1, 1), np.uint8)
    return Region(padded.box, cv2.dilate(padded.mask.view(np.uint8), column, anchor=(0, drop)) > 0)


def cast_by(thing: Mask, shade: Shade, changed: Mask) -> Mask:
    """What the thing adds to the scene around it. Of all that `changed`, only what lies below it is a reflection."""
    box, size = Box.around(thing), np.count_nonzero(thing) ** 0.5
    around = box.grown(round(REACH * max(box.size))).clipped(Box.of(thing))
    mirror = np.zeros_like(thing)
    mirror[box.bottom - box.height // 8 : box.bottom + box.height, box.left : box.right] = True
    own, lighter, gap = thing[around.slices], shade.lighter[around.slices], max(round(size / 25), 2)

    def is_shadow(patch: Region) -> bool:
        """Misalignment darkens too, but it lightens as much close by."""
        padded = patch.padded(BALANCE_REACH, Box.of(own))
        lightened = Region(padded.box, grown(padded.mask, BALANCE_REACH)).values(lighter & ~own).sum()
        return bool(lightened < MAX_LIGHTENED * patch.area)

    patches = regions(solid(shade.deep[around.slices], 1, 0) & ~own, MIN_PATCH)
    core = union([each for each in patches if is_shadow(each)], own.shape)
    reflected = opened((changed & mirror)[around.slices] & ~own, 3)
    core |= union([each for each in regions(reflected, MIN_PATCH) if each.area > MIN_SHARE * size**2], own.shape)
    core &= connected_to(own, grown(core, gap) | own)
    cast = np.zeros_like(thing)
    if np.count_nonzero(opened(core, 3)) > MIN_SHARE * size**2:
        near = distance_to(core) < PENUMBRA * size
        cast[around.slices] = connected_to(core, core | (shade.faint[around.slices] & near))
    return cast & ~thing
