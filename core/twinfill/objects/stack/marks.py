"""Marking part of a reference as not to be copied."""

from dataclasses import replace

import cv2
import numpy as np

from twinfill.align.matching import PairMatches
from twinfill.imaging.boxes import Tile
from twinfill.imaging.filters import resize


def excluding(pair: PairMatches, marks: Tile) -> tuple[PairMatches, tuple[Tile, ...]]:
    """The pair with the marks excluded, and the marks as they count: without what the user allows."""
    reference, part, pixels = pair.reference, marks.box.slices, marks.pixels
    added = cv2.resize(pixels.view(np.uint8) * np.uint8(255), marks.box.size) > 127
    if reference.allow is not None:
        added &= ~reference.allow[part]
        pixels = resize(added.view(np.uint8) * np.uint8(255), pixels.shape[::-1]) > 127
    if not added.any():
        return pair, ()
    exclude = np.zeros(reference.image.shape[:2], bool) if reference.exclude is None else reference.exclude.copy()
    exclude[part] |= added
    return replace(pair, reference=replace(reference, exclude=exclude)), (Tile(marks.box, pixels),)
