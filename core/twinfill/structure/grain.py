"""Which way a photo's edges run and how strong its texture is, whatever the contrast: a structure tensor.

Differences of colour are ruled by the few strong edges, and vanish in shade. The eye is as quick to see faint lines
that run the wrong way.
"""

from typing import Any

import cv2
import numpy as np

from twinfill.imaging.filters import gaussian_blur, gradients
from twinfill.imaging.jit import jitable
from twinfill.structure.pyramid import TEXTURE, PyramidLevel

FAINT_SLOPE, FAINT_TEXTURE = 0.02, 0.04
"""What is fainter counts as plain. Lower matches noise."""
SCALE = 1.2
"""In pixels. Larger forgives more misplacement, and blurs lines that cross."""
STRENGTH_WEIGHT = 0.4
"""Of the logarithm of the texture's strength, beside its direction."""


def structure_tensor(across: np.ndarray, down: np.ndarray, scale: float) -> list[np.ndarray]:
    return [gaussian_blur(product, scale) for product in (across * across, across * down, down * down)]


def grain_of(level: PyramidLevel) -> np.ndarray:
    """(h, w, 4): the tensor's xx, xy and yy, of gradients scaled to about 1, and the strength."""
    across, down = gradients(level.grey)
    length = np.sqrt(across * across + down * down + np.float32(FAINT_SLOPE**2))
    strength = np.float32(STRENGTH_WEIGHT) * np.log(level.picture[..., TEXTURE] + np.float32(FAINT_TEXTURE))
    return cv2.merge([*structure_tensor(across / length, down / length, SCALE), strength])


@jitable
def grain_difference(grain: np.ndarray, pixels: tuple[Any, ...], jacobian: tuple[Any, ...]) -> np.float32:
    """Between (x, y) and its copy from (u, v), once that has been turned and sheared as its transform does it."""
    (x, y, u, v), (a, b, c, d), two = pixels, jacobian, np.float32(2)
    xx, xy, yy = grain[v, u, 0], grain[v, u, 1], grain[v, u, 2]
    across, down = a * a * xx + two * a * c * xy + c * c * yy, b * b * xx + two * b * d * xy + d * d * yy
    mixed, scale = a * b * xx + (a * d + b * c) * xy + c * d * yy, (xx + yy) / (across + down + np.float32(1e-9))
    cosine, sine = scale * (across - down) - grain[y, x, 0] + grain[y, x, 2], two * (scale * mixed - grain[y, x, 1])
    return np.sqrt(cosine * cosine + sine * sine) + abs(grain[v, u, 3] - grain[y, x, 3])
