"""SIFT features of a photo, found on a small copy and placed in full-size pixels."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import Homography, Positions, transform_points
from twinfill.imaging.membrane import membrane

MAX_FEATURES = 3000
FAINTEST_CONTRAST = 0.012
"""Far below OpenCV's default, so that plain walls and dim rooms still give features."""
CLEARANCE = 3
THIN_HOLE = 13


@dataclass(frozen=True, eq=False)
class Keypoints:
    points: Positions
    descriptors: np.ndarray
    """(features, 128) RootSIFT, of unit length."""

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(np.concatenate([p.points for p in parts]), np.concatenate([p.descriptors for p in parts]))


def detect_keypoints(picture: np.ndarray, usable: Mask, to_photo: Homography, most: int = MAX_FEATURES) -> Keypoints:
    """Describe a grey uint8 `picture` where it is `usable`. The rest is smoothed over, so that it adds no edges."""
    # Descriptors span a thin hole, and must: behind a fence no feature is clear of it.
    wide = cv2.morphologyEx((~usable).view(np.uint8), cv2.MORPH_OPEN, np.ones((THIN_HOLE,) * 2, np.uint8)) > 0
    if not usable.all():
        known = usable & ~dilate(wide, 1)
        picture = membrane(picture[..., None].astype(np.float32), known, sweeps=2)[..., 0].astype(np.uint8)
    detector = cv2.SIFT_create(most, contrastThreshold=FAINTEST_CONTRAST, enable_precise_upscale=True)
    keypoints, descriptors = detector.detectAndCompute(picture, (~dilate(wide, CLEARANCE)).view(np.uint8))
    if not keypoints:
        return Keypoints(np.empty((0, 2), np.float32), np.empty((0, 128), np.float32))
    descriptors = np.sqrt(descriptors / np.maximum(descriptors.sum(1, keepdims=True), 1))
    return Keypoints(transform_points(to_photo, cv2.KeyPoint_convert(keypoints)), descriptors)


def detect_tilted(picture: np.ndarray, usable: Mask, to_photo: Homography) -> Keypoints:
    """Features of the picture as seen from four slanting directions, for wide changes of viewpoint (ASIFT)."""
    height, width = picture.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    parts = []
    for degrees in (0, 45, 90, 135):
        tilt = np.vstack([np.diag([0.5, 1]) @ cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])
        moved = transform_points(tilt, corners)
        tilt[:2, 2] -= moved.min(0)
        size = np.ceil(np.ptp(moved, axis=0)).astype(int).tolist()
        parts.append(detect_after_warp(cv2.blur(picture, (2, 2)), usable, to_photo, tilt, size))
    return Keypoints.joined(parts)


def detect_after_warp(
    picture: np.ndarray, usable: Mask, to_photo: Homography, warp: Homography, size: tuple[int, int]
) -> Keypoints:
    warped = cv2.warpPerspective(picture, warp, size, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpPerspective(usable.view(np.uint8), warp, size, flags=cv2.INTER_NEAREST) > 0
    return detect_keypoints(warped, inside, to_photo @ np.linalg.inv(warp))
