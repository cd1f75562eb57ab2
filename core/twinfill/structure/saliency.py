"""What stands out from its ground, as a person or lettering does, and so would be noticed twice."""

from typing import NamedTuple

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import dilate, gaussian_blur, gradients, resize
from twinfill.imaging.pixels import as_bytes
from twinfill.structure.grain import structure_tensor
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.rim_error import rim_density

PIXELS = 25_000
"""More see smaller things, and take longer."""
FIGURE_WEIGHT, SKIN_WEIGHT = 1.1, 3.0
"""The parts by which they raise a doubtful copy's cost. Higher also drives out lone windows and stones."""
FIGURE_SIZE, SPRAWL = 0.9, 1.0
"""In radii of the hole across, and in its areas. What is larger is ground."""
MIN_CONTRAST = 25
"""In levels, summed over the colours. With less, the grain of a plain wall would count."""
JOIN = (3, 7)
"""Gaps up to so high and wide lie within a figure. Less lets a letter be the twin of the same one in another word."""
ONE_SIGN = 0.6
"""How much of a one-off's contrast lies on one side of its ground, as paint does. Lower bars rocks and foliage."""
LINE_SCALE = 3.0
"""In pixels: over how much a line must keep its direction. Less takes the strokes of letters for lines."""
STRIKING, MIN_AREA, MAX_FIGURES = 1.5, 20, 30
"""A whole figure's contrast over the rim's, its pixels, and how many are tested. Laxer bars more plain texture."""
FAINT_EDGE = 2
"""In pixels around a one-off, since worn paint has faint parts. More bars the ground between figures too."""
TWIN_LIKENESS, NEAREST_TWIN = 0.7, 5
"""A twin's correlation, and its least distance in pixels. Lower takes one word for the twin of another."""


class Saliency(NamedTuple):
    """Over a level, each from 0 up."""

    figures: np.ndarray
    """The part by which the cost of a doubtful copy rises. A figure with a twin, such as a window, has none."""
    one_offs: np.ndarray
    """1 over a whole figure that has no twin."""

    @property
    def total(self) -> np.ndarray:
        return self.figures + 2 * self.one_offs


def find_saliency(level: PyramidLevel) -> Saliency:
    small = level.within(PIXELS)
    rim = stratified_sample(rim_density(small, max(small.radius, 3.0)), 1500)
    if not len(rim):
        return Saliency(np.zeros_like(level.depth), np.zeros_like(level.depth))
    # A figure is what a median filter removes, unless it is a line.
    colours, reach = as_bytes(small.picture[..., :3]), int(np.clip(FIGURE_SIZE * small.radius, 3, 30))
    excess = cv2.subtract(colours, cv2.medianBlur(colours, 2 * reach + 1), dtype=cv2.CV_32F) * small.known[..., None]
    contrast = gaussian_blur(np.abs(excess) @ np.ones(3, np.float32), 1.0)
    contrast /= np.median(at(contrast, rim)) + MIN_CONTRAST
    compact = 1 - _coherence(small.grey) ** 2
    repeated, one_offs = _sort_figures(small, contrast > STRIKING, compact, excess)
    figures = FIGURE_WEIGHT * np.clip(contrast * compact - 0.7, 0, 1) * ~repeated
    figures += SKIN_WEIGHT * _skin(colours, rim) * np.clip(contrast - 0.5, 0, 1)
    # Spread, so that an object's ordinary parts go with its striking ones.
    spread = (gaussian_blur(cv2.dilate(each.astype(np.float32), None), 1.0) for each in (figures, one_offs))
    return Saliency(*(resize(each, level.frame.size) for each in spread))


def _sort_figures(level: PyramidLevel, striking: Mask, compact: np.ndarray, excess: np.ndarray) -> tuple[Mask, Mask]:
    """The figures that have a twin, and those that have none. The letters of a word are one figure."""
    joined = cv2.morphologyEx(striking.view(np.uint8), cv2.MORPH_CLOSE, np.ones(JOIN, np.uint8))
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(joined)
    areas = stats[:, cv2.CC_STAT_AREA]
    tested = (areas >= MIN_AREA) & (np.bincount(numbers.ravel(), compact.ravel()) > 0.5 * areas)
    # What sprawls farther than the thing removed is a pattern.
    repeated, one_off = areas > SPRAWL * len(level.inside), np.zeros(count, bool)
    tested &= ~repeated
    tested[0] = repeated[0] = False
    for number in np.flatnonzero(tested)[np.argsort(-areas[tested])[:MAX_FIGURES]]:
        left, top, width, height = stats[number, :4].tolist()
        box = Box(left, top, left + width, top + height).grown(2).clipped(Box.of(joined))
        near = box.grown(3 * max(box.size)).clipped(Box.of(joined))
        likeness = cv2.matchTemplate(level.grey[near.slices], level.grey[box.slices], cv2.TM_CCOEFF_NORMED)
        cv2.circle(likeness, box.within(near)[:2], NEAREST_TWIN, 0, -1)
        own = excess[box.slices][numbers[box.slices] == number]
        repeated[number] = likeness.max() > TWIN_LIKENESS
        one_off[number] = not repeated[number] and np.abs(own.sum(0)).sum() > ONE_SIGN * np.abs(own).sum()
    return dilate(repeated[numbers], 1), dilate(one_off[numbers], FAINT_EDGE)


def _coherence(grey: np.ndarray) -> np.ndarray:
    """Of the structure tensor: 1 where edges all run one way, and 0 where they run every way."""
    xx, xy, yy = structure_tensor(*gradients(grey), LINE_SCALE)
    return np.sqrt((xx - yy) ** 2 + 4 * xy**2) / (xx + yy + 1e-6)


def _skin(colours: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """From 0 to 1: the hue of skin, unless it is also that of the surroundings, as with brick or sand."""
    skin = cv2.inRange(cv2.cvtColor(colours, cv2.COLOR_RGB2HSV), (3, 77, 38), (16, 255, 255)) > 0
    return skin * np.clip(2 - 6 * at(skin, rim).mean(), 0, 1)
