"""What is about to be copied into the hole, in a form that the models can look at."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from twinfill.imaging.boxes import Image
from twinfill.imaging.geometry import Homography, Positions, pixel_grid
from twinfill.objects.occluders.suspicion import Signs
from twinfill.objects.stack.alignment import AlignedShot
from twinfill.objects.stack.layer import Layer


@dataclass(frozen=True, eq=False)
class Candidate:
    layer: Layer
    signs: Signs
    photo: Image
    to_photo: Homography
    """From the stack's frame, roughly."""
    places: Positions
    """Where exactly each pixel of the frame lies in the photo."""

    @classmethod
    def of_shot(cls, shot: AlignedShot, signs: Signs) -> Self:
        """The models see the reference itself, so what they say of it holds after another stroke."""
        return cls(shot.layer, signs, shot.pair.reference.image, shot.homography, shot.to_reference())

    @classmethod
    def of_plate(cls, layer: Layer, signs: Signs) -> Self:
        return cls(layer, signs, layer.image, np.eye(3), pixel_grid(layer.valid.shape))
