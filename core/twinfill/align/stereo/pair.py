"""A reference seen through a window of the target, so that only parallax tells the two apart."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.align.matches import Matches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.window import TargetCrop
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.geometry import Homography, pixel_grid, transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.sampling import sample, sample_mask

FOCAL_LENGTH = 0.9
"""A guess, as a part of the photo's length. It only has to tell nearer from farther."""
CONTRAST = 0.22
"""More would clip when the pictures are cut to 8 bits for matching, and less would lose faint texture."""


@dataclass(frozen=True, eq=False)
class StereoPair:
    """Both pictures are at one contrast, and the target's hole holds the reference, as a first guess."""

    crop: TargetCrop
    target: Image
    reference: Image
    usable: Mask
    to_reference: Homography
    """From the window's pixels to the reference's full-size ones."""
    to_cameras: tuple[Homography, Homography]

    @classmethod
    def of(cls, crop: TargetCrop, other: ReferenceCrop, homography: Homography, boxes: tuple[Box, Box]) -> Self:
        """`boxes` are the whole target and the whole reference."""
        to_reference = homography @ crop.frame.to_photo
        positions = transform_points(other.frame.from_photo @ to_reference, pixel_grid(crop.hole.shape))
        reference, usable = sample(other.image, positions, cv2.INTER_CUBIC), sample_mask(other.usable, positions)
        shared = usable & ~crop.hole
        target, reference = _normalise(crop.image, shared), _normalise(reference, shared)
        target = np.where(crop.hole[..., None], reference + membrane(target - reference, shared, sweeps=1), target)
        cameras = _inverse_intrinsics(boxes[0]) @ crop.frame.to_photo, _inverse_intrinsics(boxes[1]) @ to_reference
        return cls(crop, target, reference, usable, to_reference, cameras)

    def in_window(self, matches: Matches) -> Matches:
        return matches.transformed(self.crop.frame.from_photo, np.linalg.inv(self.to_reference))

    def in_photos(self, matches: Matches) -> Matches:
        return matches.transformed(self.crop.frame.to_photo, self.to_reference)


def _normalise(image: Image, where: Mask) -> Image:
    mean, spread = cv2.meanStdDev(image, mask=where.view(np.uint8))
    gain = CONTRAST / (spread + 0.02)
    return cv2.transform(image, np.c_[np.diag(gain.ravel()), 0.48 - gain * mean])


def _inverse_intrinsics(photo: Box) -> Homography:
    focal = FOCAL_LENGTH * max(photo.size)
    return np.linalg.inv(np.array([[focal, 0, photo.width / 2], [0, focal, photo.height / 2], [0, 0, 1]]))
