"""The cheap test: where a reference's colours hint that it shows the subject again, or a passer-by."""

from dataclasses import dataclass

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.objects.regions import opened, regions, union
from twinfill.objects.stack.alignment import FLAT, STEADY, Stack
from twinfill.objects.stack.colours import ColourDensity
from twinfill.objects.stack.layer import VISIBLE, Layer

COLOUR_CELLS = 4
LIKE_SUBJECT = 0.4
FOREIGN = 0.6
MAX_LOG_RATIO = 2.5
RIM_WIDTH = 4
MIN_SUSPECT = 0.018
"""The part of a hole that must look wrong for the models to be asked. Lower misses less, and asks more often."""
MIN_CROSSED = 0.15
"""The same for the part of its rim."""
DOUBT = 1, 3.5
"""How many times as much it takes, from a steady shot to one with parallax. Parallax makes any rim differ."""
THINNEST = 1, 7
"""Of what counts, in the same two shots. Parallax leaves slivers, which are thinner than a patch of DINOv2."""


@dataclass(frozen=True, eq=False)
class Palette:
    """The colours of what was painted over, and of the scene around it."""

    subject: ColourDensity
    scene: ColourDensity
    own: np.ndarray
    """How like the subject the target's own pixels are. In a loose hole, many are not."""


@dataclass(frozen=True, eq=False)
class Signs:
    """Maps over the frame, for one reference. The first two run from 0 to 1."""

    like_subject: np.ndarray
    foreign: np.ndarray
    is_flat: bool
    difference: np.ndarray
    """From the target, in levels."""
    repeated: Mask
    """Where it shows the subject just as the target does."""
    crossing: Mask
    """Outside the hole: where it shows something that the target lacks."""


def learn_palette(stack: Stack) -> Palette:
    image = stack.target.image
    subject, scene = (ColourDensity.of(image, where, COLOUR_CELLS) for where in (stack.hole, ~stack.hole))
    return Palette(subject, scene, _likeness(subject, scene, image))


def read_signs(stack: Stack, palette: Palette, layer: Layer, *, is_flat: bool) -> Signs:
    image, valid = layer.image, layer.valid
    like_subject = _likeness(palette.subject, palette.scene, image)
    foreign = gaussian_blur(palette.scene.foreignness(image), 1.5)
    difference = stack.target.difference(layer) * valid
    repeated = opened(stack.hole & valid & (difference < VISIBLE) & (palette.own > LIKE_SUBJECT), 3)
    crossing = opened((difference > 1.8 * VISIBLE) & ~stack.hole, 3)
    if not is_flat:
        crossing &= (like_subject > LIKE_SUBJECT / 2) | (foreign > FOREIGN)
    return Signs(like_subject, foreign, is_flat, difference, repeated, crossing)


def suspect_holes(hole: Mask, signs: Signs, parallax: float, used: Mask, witnessed: Mask) -> Mask:
    """The holes in which a shot is worth a closer look, where it is `used`. Others agree where `witnessed`."""
    odd = opened((signs.like_subject > LIKE_SUBJECT) | (signs.foreign > FOREIGN), 3)
    thinnest = round(np.interp(parallax, (STEADY, FLAT), THINNEST))
    suspect, alone = opened(used & (signs.repeated | (odd & ~witnessed)), thinnest), used & ~witnessed
    rim, crossed = hole & dilate(~hole, RIM_WIDTH), dilate(signs.crossing, RIM_WIDTH) & alone
    doubt = np.interp(parallax, (STEADY, FLAT), DOUBT)
    found = [
        each
        for each in regions(hole)
        if each.values(suspect).mean() > doubt * MIN_SUSPECT
        or each.values(crossed).sum() > doubt * MIN_CROSSED * max(each.values(rim).sum(), 1)
    ]
    return union(found, hole.shape)


def _likeness(subject: ColourDensity, scene: ColourDensity, image: np.ndarray) -> np.ndarray:
    ratio = np.clip(np.log(subject.at(image) / scene.at(image)) / np.float32(MAX_LOG_RATIO), -0.4, 1)
    return np.maximum(gaussian_blur(ratio, 1.5), 0)
