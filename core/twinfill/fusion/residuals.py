"""Comparing pictures with the known pixels of one window, at the networks' size."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.align.window import TargetCrop, Window
from twinfill.imaging.boxes import Image, Mask, Size
from twinfill.imaging.filters import gaussian_blur, gradients, resize
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import grey
from twinfill.imaging.rim import fringe_width
from twinfill.networks.fusion_inputs import REDUCTION

RIM_OUTLIER = 0.4
"""A difference at the rim, as a part of the contrast, that is more likely a shadow or a misfit than a tint."""
FLOW_REACH = 6.0
FLOW_DAMPING = 3e-4


@dataclass(frozen=True, eq=False)
class ResidualMaps:
    crop: TargetCrop
    size: Size
    contrast: float
    """The unit of every difference, so that a dim photo is judged as a bright one is."""
    mean: float
    fringe: int
    """How many full-size pixels of the removed object's soft edge lie outside the hole."""
    clear: Mask
    """The known pixels beyond that fringe."""

    @classmethod
    def of(cls, window: Window) -> Self:
        crop, fringe = window.close, fringe_width(window.target, window.hole, window.box)
        width, height = (max(round(side / REDUCTION), 2) for side in crop.frame.size)
        knowns = (each.image[~each.hole] for each in (crop, window.wide) if not each.hole.all())
        known = next(knowns, np.array([0.25, 0.75]))
        contrast = float(known.std()) + 0.1 * abs(float(known.mean())) + 1e-4
        return cls(
            crop, (width, height), contrast, float(known.mean()), fringe, crop.distance > fringe / crop.frame.step
        )

    def downsample(self, picture: np.ndarray) -> np.ndarray:
        return resize(picture.astype(np.float32, copy=False), self.size)

    def upsample(self, picture: np.ndarray) -> np.ndarray:
        return resize(np.ascontiguousarray(picture, np.float32), self.crop.frame.size)

    def extrapolate(self, values: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """(h, w, channels), downsampled, and continued from where they are trusted on into the rest."""
        firmness = self.downsample(trust)
        sums = self.downsample(cv2.multiply(values, cv2.merge([trust] * values.shape[2]))).reshape(*firmness.shape, -1)
        return membrane(sums / (firmness[..., None] + 1e-9), np.minimum(2 * firmness, 1), sweeps=3)

    def difference(self, first: Image, second: Image) -> np.ndarray:
        return grey(cv2.absdiff(first, second)) / self.contrast

    def rim_flow(self, image: Image, known: np.ndarray) -> np.ndarray:
        """(h, w, 2): the smooth shift that would best align the image with the known pixels (Lucas and Kanade)."""
        lightness = grey(image) / self.contrast
        (x, y), error = gradients(lightness), grey(self.crop.image) / self.contrast - lightness
        trust = known / (1 + (error / RIM_OUTLIER) ** 2)
        products = x * x, x * y, y * y, x * error, y * error
        xx, xy, yy, right, down = (gaussian_blur(self.downsample(trust * each), FLOW_REACH) for each in products)
        xx, yy = xx + FLOW_DAMPING, yy + FLOW_DAMPING
        return np.dstack([yy * right - xy * down, xx * down - xy * right]) / (xx * yy - xy * xy)[..., None]
