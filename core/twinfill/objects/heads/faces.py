"""Whether a head faces the camera with open eyes, by OpenCV's cascades (Viola and Jones, 2001).

A cascade fires on more neighbouring windows the better the match, so their number serves as a score.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from twinfill.imaging.boxes import Image, Point
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import grey
from twinfill.imaging.resampling import resample

SIDE, REACH = 96, 2.2
"""Of the crop in which a face is looked for: in pixels, and in head radii from its middle."""
TILTS = (0, -0.4, 0.4)
"""In radians. The cascade knows only faces that are nearly upright."""
MIN_VOTES = 6
"""Fewer accepts ears and collars; more loses faces that are half turned."""
HEAD_RADIUS = 0.48
"""As a part of the side of the cascade's box."""
EYES_SIDE = 100
EYE_WEIGHT = 2.0
"""Of open eyes against facing the camera. Less prefers a blink to a glance aside."""


@dataclass(frozen=True)
class Face:
    centre: Point
    radius: float
    """Half the head's width."""
    appeal: float
    """Above zero. Comparable only between shots of one person."""


class FaceFinder:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._face, self._eye, self._eye_in_glasses = map(_cascade, ("frontalface_alt2", "eye", "eye_tree_eyeglasses"))

    def find(self, image: Image, near: Point, radius: float) -> Face | None:
        """The frontal face, if there is one, of the head of about this radius."""
        found = []
        for tilt in TILTS:
            step = 2 * REACH * radius / SIDE * np.exp(1j * tilt)
            crop, smallest = _crop(image, complex(*near), step, SIDE), round(0.7 * SIDE / REACH)
            boxes, counts = self._face.detectMultiScale2(crop, 1.1, 1, minSize=(smallest, smallest))
            for (left, top, side, _), votes in zip(boxes, counts, strict=True):
                offset = (complex(left, top) + (side - SIDE) / 2 * (1 + 1j)) * step
                if votes >= MIN_VOTES and abs(offset) < radius:
                    found.append((votes, complex(*near) + offset, side * step))
        if not found:
            return None
        votes, centre, side = max(found, key=lambda each: each[0])
        eyes = self._eye_votes(_crop(image, centre, side / EYES_SIDE, EYES_SIDE)[10:65])
        return Face(
            (centre.real, centre.imag),
            float(abs(side)) * HEAD_RADIUS,
            float(np.log(votes) + EYE_WEIGHT * np.log1p(eyes / 10)),
        )

    def _eye_votes(self, band: np.ndarray) -> int:
        """For the two best eyes of each cascade. Neither was taught closed ones."""
        cascades = self._eye, self._eye_in_glasses
        return sum(sum(sorted(each.detectMultiScale2(band, 1.05, 1, maxSize=(40, 40))[1])[-2:]) for each in cascades)


def _cascade(name: str) -> cv2.CascadeClassifier:
    # From memory, since OpenCV cannot open a path outside ASCII on Windows.
    text = (Path(cv2.__file__).with_name("data") / f"haarcascade_{name}.xml").read_text("utf-8")
    storage, cascade = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY), cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def _crop(image: Image, centre: complex, step: complex, side: int) -> np.ndarray:
    """A grey square in uint8, at full contrast. `step` leads from one of its pixels to the next on the right."""
    places = centre + step * ((pixel_grid((side, side)) - (side - 1) / 2) @ [1, 1j])
    levels = grey(resample(image, np.dstack([places.real, places.imag]), abs(step)))
    return (255 * (levels - levels.min()) / (np.ptp(levels) + 1e-6)).astype(np.uint8)
