"""An occluder's shadow inside the hole, where the target cannot show how the ground looks when it is lit."""

import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import grey
from twinfill.objects.regions import connected_to, grown, opened, regions
from twinfill.objects.stack.layer import Layer

DARKEST, FAINTEST = 0.35, 0.93
"""The light that a shadow leaves."""
DEEP, FAINT = 3.0, 1.5
"""In the ground's own variation. A shadow must be deep somewhere; lower takes dark scenery for one."""
PATTERN_SIZE = 6.0
MAX_TINT = 0.2
ABOVE, BELOW, BESIDE = 0.15, 0.1, 0.6
"""How far from an occluder's lowest point its shadow may start, in its heights. A runner's does not touch them."""


def trace_shadows(shot: Layer, occluders: Mask, hole: Mask, settled: Mask) -> Mask:
    """Where the ground at an occluder's feet is darker than the `settled` ground around the hole."""
    feet, lit = _around_feet(occluders) & hole, settled & ~grown(occluders | hole, 2)
    if not feet.any() or not lit.any():
        return np.zeros_like(hole)
    image = gaussian_blur(shot.image.astype(np.float32), 1.0) + 1
    expected, variation = _continue_ground(image, lit)
    ratios, darkening = image / expected, grey(expected - image)
    light = grey(ratios)
    is_shade = (light > DARKEST) & (light < FAINTEST) & (np.abs(ratios[..., 0] - ratios[..., 2]) < MAX_TINT * light)
    faint = is_shade & (darkening > FAINT * variation) & hole & shot.valid & ~occluders
    deep = opened(faint & (darkening > DEEP * variation), 2)
    return connected_to(deep & feet, opened(faint, 2))


def _around_feet(occluders: Mask) -> Mask:
    feet = np.zeros_like(occluders)
    for box in (each.box for each in regions(occluders)):
        above, below, beside = (round(share * box.height) for share in (ABOVE, BELOW, BESIDE))
        around = Box(box.left - beside, box.bottom - above, box.right + beside, box.bottom + below)
        feet[around.clipped(Box.of(feet)).slices] = True
    return feet


def _continue_ground(image: np.ndarray, known: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Its colour, and how much its brightness varies, everywhere."""
    own, weight = grey(image), known.astype(np.float32)

    def mean_near(values: np.ndarray, reach: float) -> np.ndarray:
        return gaussian_blur(values * weight, reach) / (gaussian_blur(weight, reach) + 1e-6)

    variation = mean_near(np.abs(own - mean_near(own, PATTERN_SIZE)), 2)
    return membrane(image, known), membrane(variation[..., None], known)[..., 0]
