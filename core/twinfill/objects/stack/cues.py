"""Cues to why a region differs between two shots: is it only shifted, and whose is it?"""

import cv2
import numpy as np

from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import dilate, gaussian_blur, resize
from twinfill.imaging.geometry import norm
from twinfill.objects.regions import Region
from twinfill.objects.stack.colours import ColourDensity
from twinfill.objects.stack.layer import VISIBLE, Layer

SEARCH_SIDE = 56
"""Larger regions are shrunk to this for the search."""
MAX_STILL_CHANGED = 0.35
MIN_FOREIGN = 0.3
MIN_OWN_EDGE = 1.3
"""How many times as strong a thing's outline must be in the target as in the other shot."""


def shows_again(region: Region, target: Layer, other: Layer, reach: int) -> bool:
    """Whether the other shot has much the same within `reach`."""
    around = region.box.grown(reach).clipped(Box.of(other.valid))
    scale = min(SEARCH_SIDE / max(region.box.size), 1)
    size = region.box.scaled_size(scale)
    template, mask = resize(target.image[region.box.slices], size), resize(region.mask.astype(np.float32), size)
    searched = resize(other.image[around.slices], around.scaled_size(scale))
    misses = cv2.matchTemplate(searched.astype(np.float32), template.astype(np.float32), cv2.TM_SQDIFF, mask=mask)
    right, down = np.minimum(np.divide(cv2.minMaxLoc(misses)[2], scale), np.subtract(around.size, region.box.size))
    there = Box(0, 0, *region.box.size).shifted(around.left + round(right), around.top + round(down))
    left = target.part(region.box).difference(other.part(there))[region.mask]
    before = target.part(region.box).difference(other.part(region.box))[region.mask]
    return bool(np.mean(left > VISIBLE) < min(MAX_STILL_CHANGED, 0.5 * np.mean(before > VISIBLE)))


def is_foreign(region: Region, target: Layer, others: list[Layer]) -> bool:
    """Whether its colours are missing from around that spot in most of the other shots."""
    around = region.box.grown(max(max(region.box.size) // 2, max(target.valid.shape) // 12))
    padded = region.padded_to(around.clipped(Box.of(target.valid)))
    own = target.image[padded.box.slices]

    def foreignness(other: Layer) -> float:
        near = other.part(padded.box)
        return float(ColourDensity.of(near.image, near.valid).foreignness(own)[padded.mask].mean())

    return bool(np.quantile([foreignness(other) for other in others], 0.5, method="lower") > MIN_FOREIGN)


def stands_in_target(region: Region, target: Layer, other: Layer) -> bool:
    """What stands in the other shot leaves a difference too, but its outline shows only there."""
    padded = region.padded(6, Box.of(target.valid))
    sides = [(dilate(~side, 2) & side).astype(np.float32)[..., None] for side in (padded.mask, ~padded.mask)]

    def step_across(layer: Layer) -> float:
        picture = layer.image[padded.box.slices]
        inner, outer = (gaussian_blur(picture * s, 2) / (gaussian_blur(s, 2)[..., None] + 1e-6) for s in sides)
        return float((norm(inner - outer)[..., None] * sides[0]).sum())

    return step_across(target) > MIN_OWN_EDGE * step_across(other)
