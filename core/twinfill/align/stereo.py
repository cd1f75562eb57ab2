"""A reference seen through a window of the target, so that only parallax tells the two apart."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.align.matches import Matches
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, area_scale, pixel_grid, transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.inputs import Reference
from twinfill.window import Sight

SPARE = 0.15
"""The part of the window's side by which the working copy reaches past it, for parallax."""
FOCAL_LENGTH = 0.9
"""A guess, as a part of the photo's length. It only has to tell nearer from farther."""
CONTRAST = 0.22


@dataclass(frozen=True, eq=False)
class WorkingCopy:
    """The part of a reference that a window sees, at about the window's scale."""

    frame: Frame
    image: Image
    usable: Mask

    @classmethod
    def of(cls, reference: Reference, window: Frame, plane: Homography) -> Self:
        outline = (pixel_grid((9, 9)) / 8 * (1 + 2 * SPARE) - SPARE) * np.asarray(window.size, np.float32)
        to_reference, whole = plane @ window.to_photo, Box.of(reference.image)
        zoom = area_scale(to_reference, outline)
        seen = np.clip(transform_points(to_reference, outline)[zoom > 0], 0, whole.size)
        box = whole
        if (zoom > 0).all():
            box = Box(*seen.min(0).astype(int).tolist(), *seen.max(0).astype(int).tolist()).grown(8).clipped(whole)
        frame = Frame.fitting(box, min(box.area / max(zoom[4, 4], 1), 8 * window.size[0] * window.size[1]))
        usable = np.ones(frame.shape, bool) if reference.exclude is None else ~frame.mask(reference.exclude)
        return cls(frame, frame.image(reference.image), usable)

    def look(self, there: Positions) -> tuple[Image, Mask]:
        """The colours at full-size positions of the reference, and whether each may be used."""
        positions = transform_points(self.frame.from_photo, there)
        return sample(self.image, positions), sample_mask(self.usable, positions)


@dataclass(frozen=True, eq=False)
class StereoPair:
    """Both pictures are at one contrast, and the target's hole holds the reference, as a first guess."""

    sight: Sight
    target: Image
    reference: Image
    usable: Mask
    to_reference: Homography
    """From the window's pixels to the reference's full-size ones."""
    to_cameras: tuple[Homography, Homography]

    @classmethod
    def of(cls, sight: Sight, copy: WorkingCopy, plane: Homography, boxes: tuple[Box, Box]) -> Self:
        """`boxes` are the whole target and the whole reference."""
        to_reference = plane @ sight.frame.to_photo
        positions = transform_points(copy.frame.from_photo @ to_reference, pixel_grid(sight.hole.shape))
        reference, usable = sample(copy.image, positions, cv2.INTER_CUBIC), sample_mask(copy.usable, positions)
        shared = usable & ~sight.hole
        target, reference = _normalised(sight.image, shared), _normalised(reference, shared)
        target = np.where(sight.hole[..., None], reference + membrane(target - reference, shared, sweeps=1), target)
        cameras = _to_camera(boxes[0]) @ sight.frame.to_photo, _to_camera(boxes[1]) @ to_reference
        return cls(sight, target, reference, usable, to_reference, cameras)

    def in_window(self, matches: Matches) -> Matches:
        return matches.moved(self.sight.frame.from_photo, np.linalg.inv(self.to_reference))

    def in_photos(self, matches: Matches) -> Matches:
        return matches.moved(self.sight.frame.to_photo, self.to_reference)


def _normalised(image: Image, where: Mask) -> Image:
    mean, spread = cv2.meanStdDev(image, mask=where.view(np.uint8))
    gain = CONTRAST / (spread + 0.02)
    return cv2.transform(image, np.c_[np.diag(gain.ravel()), 0.48 - gain * mean])


def _to_camera(photo: Box) -> Homography:
    focal = FOCAL_LENGTH * max(photo.size)
    return np.linalg.inv(np.array([[focal, 0, photo.width / 2], [0, focal, photo.height / 2], [0, 0, 1]]))
