"""A small grey copy of a whole photo, and its features."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from twinfill.align.features import Features, find_features, find_tilted_features
from twinfill.frames import Frame, as_bytes, grey
from twinfill.membrane import membrane
from twinfill.regions import Box, Image, Mask

SURVEY_PIXELS = 330_000


@dataclass(frozen=True, eq=False)
class Survey:
    frame: Frame
    picture: np.ndarray
    """uint8, stretched to full contrast, and smooth where it is not usable."""
    usable: Mask

    @classmethod
    def of(cls, photo: Image, hidden: Mask | None) -> Self:
        frame = Frame.fitting(Box.of(photo), SURVEY_PIXELS)
        picture, usable = grey(frame.image(photo)), np.ones(frame.shape, bool)
        if hidden is not None:
            usable = ~frame.mask(hidden)
            picture = membrane(picture[..., None], usable, sweeps=1)[..., 0]
        darkest, lightest = np.percentile(picture[::3, ::3], (0.5, 99.5))
        return cls(frame, as_bytes((picture - darkest) / max(lightest - darkest, 0.01)), usable)

    @property
    def fingerprint(self) -> bytes:
        """Equal for two surveys only if their features are."""
        return hashlib.sha256(repr(self.frame).encode() + self.picture.tobytes() + self.usable.tobytes()).digest()

    @cached_property
    def features(self) -> Features:
        return find_features(self.picture, self.usable, self.frame.to_photo)

    @cached_property
    def tilted_features(self) -> Features:
        return find_tilted_features(self.picture, self.usable, self.frame.to_photo)
