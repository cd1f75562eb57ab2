"""The part of a reference that a window sees, at about the window's scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, area_scale, pixel_grid, transform_points
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.inputs import Reference

MARGIN = 0.15
"""The part of the window's side by which the crop reaches past it. More allows more parallax, and costs time."""


@dataclass(frozen=True, eq=False)
class ReferenceCrop:
    frame: Frame
    image: Image
    usable: Mask

    @classmethod
    def of(cls, reference: Reference, window: Frame, homography: Homography) -> Self:
        outline = (pixel_grid((9, 9)) / 8 * (1 + 2 * MARGIN) - MARGIN) * np.asarray(window.size, np.float32)
        to_reference, whole = homography @ window.to_photo, Box.of(reference.image)
        zoom = area_scale(to_reference, outline)
        box = whole
        if (zoom > 0).all():
            seen = np.clip(transform_points(to_reference, outline), 0, whole.size).astype(int).reshape(-1, 2)
            box = Box(*seen.min(0).tolist(), *seen.max(0).tolist()).grown(8).clipped(whole)
        frame = Frame.fitting(box, min(box.area / max(zoom[4, 4], 1), 8 * window.size[0] * window.size[1]))
        return cls(frame, frame.image(reference.image), usable_part(reference, frame))

    def sample(self, reference_points: Positions) -> tuple[Image, Mask]:
        """The colours at full-size positions of the reference, and whether each may be used."""
        positions = transform_points(self.frame.from_photo, reference_points)
        return sample(self.image, positions), sample_mask(self.usable, positions)


def usable_part(reference: Reference, frame: Frame) -> Mask:
    return np.ones(frame.shape, bool) if reference.exclude is None else ~frame.mask(reference.exclude)
