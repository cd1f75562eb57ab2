"""A small grey copy of a whole photo, and its features."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from twinfill.align.sift import MAX_FEATURES, Keypoints, detect_keypoints, detect_tilted
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import as_bytes, grey
from twinfill.imaging.threads import parallel_map

PART_SIDE = 240
PART_OVERLAP = 24
KEPT_SIZES = 3


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    frame: Frame
    picture: np.ndarray
    """uint8, stretched to full contrast, and black where it is not usable."""
    usable: Mask
    keypoints: Keypoints

    @cached_property
    def tilted_keypoints(self) -> Keypoints:
        return detect_tilted(self.picture, self.usable, self.frame.to_photo)


@dataclass(frozen=True, eq=False)
class _Cell:
    frame: Frame
    picture: np.ndarray
    usable: Mask
    box: Box

    @property
    def seen(self) -> Box:
        return self.box.grown(PART_OVERLAP).clipped(Box.of(self.picture))

    @cached_property
    def fingerprint(self) -> bytes:
        """Equal for two parts only if their features are."""
        pixels = (array[self.seen.slices].tobytes() for array in (self.picture, self.usable))
        return hashlib.sha256(repr((self.frame, self.box)).encode() + b"".join(pixels)).digest()

    def detect_keypoints(self) -> Keypoints:
        seen, corner = self.seen, np.eye(3)
        corner[:2, 2] = seen[:2]
        most = round(MAX_FEATURES * seen.area / self.picture.size)
        found = detect_keypoints(self.picture[seen.slices], self.usable[seen.slices], corner, most)
        own = ((found.points >= self.box[:2]) & (found.points < self.box[2:])).all(1)
        return Keypoints(transform_points(self.frame.to_photo, found.points[own]), found.descriptors[own])


class FeatureCache:
    """Keeps the last photos' features. A photo with a mask is searched in parts, so a stroke costs only its own."""

    def __init__(self) -> None:
        self._known: dict[int, dict[bytes, Keypoints]] = {}
        """By the size of the copies."""

    def describe(self, photos: Sequence[tuple[Image, Mask | None]], pixels: int) -> list[ImageFeatures]:
        """On copies of about so many pixels. Each photo comes with what is hidden in it, if anything is."""
        divided = parallel_map(lambda photo: _divide(*photo, pixels), photos)
        wanted = {part.fingerprint: part for parts in divided for part in parts}
        known = {key: found for key, found in self._known.get(pixels, {}).items() if key in wanted}
        missing = sorted((part for key, part in wanted.items() if key not in known), key=lambda part: -part.box.area)
        known |= parallel_map(lambda part: (part.fingerprint, part.detect_keypoints()), missing)
        others = [(size, kept) for size, kept in self._known.items() if size != pixels]
        self._known = dict([*others[1 - KEPT_SIZES :], (pixels, known)])
        keypoints = (Keypoints.joined([known[part.fingerprint] for part in parts]) for parts in divided)
        return [
            ImageFeatures(p.frame, p.picture, p.usable, found)
            for (p, *_), found in zip(divided, keypoints, strict=True)
        ]


def _divide(photo: Image, hidden: Mask | None, pixels: int) -> list[_Cell]:
    frame = Frame.fitting(Box.of(photo), pixels)
    image, blank = (frame.image(photo), np.zeros(frame.shape, bool)) if hidden is None else frame.known(photo, hidden)
    usable = ~blank
    picture = _stretched(grey(image), usable) * usable
    counts = [1 if hidden is None else max(round(side / PART_SIDE), 1) for side in frame.size]
    across, down = (
        [side * n // count for n in range(count + 1)] for side, count in zip(frame.size, counts, strict=True)
    )
    boxes = [Box(left, top, right, bottom) for top, bottom in pairwise(down) for left, right in pairwise(across)]
    return [_Cell(frame, picture, usable, box) for box in boxes]


def _stretched(picture: np.ndarray, usable: Mask) -> np.ndarray:
    """The limits move in steps, so that a stroke seldom changes the rest of the picture."""
    known = picture[::3, ::3][usable[::3, ::3]]
    darkest, lightest = np.percentile(known, (0.5, 99.5)) if known.size else (0, 1)
    lightest = 2 ** (np.ceil(4 * np.log2(max(lightest, 1e-3))) / 4)
    darkest = np.clip(np.floor(8 * darkest / lightest), 0, 7) / 8 * lightest
    return as_bytes((picture - darkest) / (lightest - darkest))
