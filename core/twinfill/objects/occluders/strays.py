"""Where a reference strays from the clean plate: what the other shots contradict."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import grey
from twinfill.objects.regions import Region, connected_to, grown, opened, regions, solid, union
from twinfill.objects.stack.alignment import AlignedShot, quick_flow
from twinfill.objects.stack.colours import ColourDensity
from twinfill.objects.stack.cues import shows_again
from twinfill.objects.stack.layer import VISIBLE, Layer

MARGIN = 2
"""Around whatever is set aside, in the frame's pixels."""
FAINT = 0.6 * VISIBLE
FLOW_BITE = 8
"""How far into a passer-by the flow may draw the scenery beside them, in the frame's pixels."""
MIN_STRAY = 60
"""In pixels. Parallax leaves smaller specks."""
MIN_FOREIGN = 0.25
MAX_STRAY = 0.25
"""Of the frame. Where a shot from elsewhere differs over more, it shows the scene in other light."""
MAX_SHIFT = 0.35
OWN_COLOUR = 0.7
"""The log of how much commoner a colour must be on a passer-by than in the scene, to be taken for more of them."""


def find_strays(shot: AlignedShot, plate: Layer, hole: Mask, alone: Mask) -> Mask:
    """Each thing that the plate lacks and that reaches into the hole. The plate has only this shot where `alone`."""
    own = shot.layer
    difference = own.difference(plate) * (own.valid & plate.valid)
    if not opened((difference > VISIBLE) & hole, 3).any():
        return np.zeros_like(hole)
    scene, changed = ColourDensity.of(plate.image, plate.valid & ~alone, 4), difference > FAINT
    if not shot.is_steady:
        # Near scenery lies elsewhere in each shot. A passer-by is found in the plate by no flow.
        flow = quick_flow(grey(np.where(own.valid[..., None], own.image, plate.image)), grey(plate.image))
        difference = cv2.min(difference, own.difference(plate.sampled(pixel_grid(hole.shape) + flow)))
    visible = opened(difference > VISIBLE, 2)
    if shot.is_flat:
        seeds = union(list(regions(opened(visible, 3), 1 if shot.is_steady else MIN_STRAY)), hole.shape)
        found = connected_to(seeds, visible | opened(difference > FAINT, 4))
    else:
        foreign, patches = scene.foreignness(own.image), regions(solid(opened(visible, 4), 2), MIN_STRAY)
        small = (each for each in patches if each.area < MAX_STRAY * hole.size)
        found = union([each for each in small if each.values(foreign).mean() > MIN_FOREIGN], hole.shape)
    things = connected_to(opened(found & hole, 3), solid(found, 3, np.count_nonzero(found) / 10))
    things = union([each for each in regions(things) if not _is_shifted(each, own, plate)], hole.shape)
    bitten = changed & grown(things, 0 if shot.is_steady else FLOW_BITE)
    things = _continued(things, own, scene, dilate(alone, MARGIN) | bitten)
    # A neighbour who stays in the target differs from the reference too, and must not eat into the hole.
    return (grown(things & hole, MARGIN) | (dilate(things, 1) & ~hole)) & own.valid


def _is_shifted(thing: Region, own: Layer, plate: Layer) -> bool:
    """A near thing that is thin, or that the hole hides wholly, is in the plate too, a little to one side."""
    return shows_again(thing, own, plate, round(MAX_SHIFT * min(thing.box.size)))


def _continued(things: Mask, own: Layer, scene: ColourDensity, unsure: Mask) -> Mask:
    """With the rest of each, traced by its colours where the plate cannot tell."""
    if not (dilate(things, 1) & unsure & ~things).any():
        return things
    odds = gaussian_blur(np.log(ColourDensity.of(own.image, things).at(own.image) / scene.at(own.image)), 1.0)
    return connected_to(things, things | opened(things | ((odds > OWN_COLOUR) & unsure), 3))
