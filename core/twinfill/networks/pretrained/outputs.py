"""What the pretrained models answer. Places are in the pixels of the image that was given."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask, Size


@dataclass(frozen=True)
class Detection:
    label: str
    """One of COCO's classes, such as "person", "car" or "handbag"."""
    score: float
    box: Box


@dataclass(frozen=True, eq=False)
class Embedding:
    """What SAM makes of one image. It is slow to get, and then answers any number of prompts quickly."""

    size: Size
    """Of the image."""
    side: int
    """Of the square to which the image was stretched."""
    features: list[Any]
    """Tensors."""


@dataclass(frozen=True, eq=False)
class Outlines:
    size: Size
    """Of the image, over which the logits stretch."""
    logits: np.ndarray
    """(count, side / 4, side / 4), positive inside."""
    scores: np.ndarray
    """(count,): the overlap with the true outline that the model expects of each."""

    def __len__(self) -> int:
        return len(self.logits)

    def mask(self, index: int) -> Mask:
        return cv2.resize(self.logits[index], self.size, interpolation=cv2.INTER_LINEAR) > 0
