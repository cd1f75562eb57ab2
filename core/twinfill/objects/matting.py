"""From a hard outline to a soft matte, with the colours of hair freed of the background that showed through it."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import distance_to
from twinfill.imaging.membrane import membrane

INWARD = 0.6
"""How far inside the outline background may still show, as a part of the band's width outside."""
NOISE = 0.04
"""Colours nearer than this say nothing of the matte, and the outline decides."""


@dataclass(frozen=True, eq=False)
class Matte:
    alpha: np.ndarray
    """(height, width) in 0..1."""
    foreground: Image
    """Holds wherever `alpha` is above zero."""

    def over(self, background: Image) -> Image:
        return lerp(background, self.foreground, self.alpha)


def estimate_matte(image: Image, inside: np.ndarray, width: float) -> Matte:
    """`inside` is the signed distance to the outline. Wisps are looked for up to `width` pixels outside it.

    Both sides' colours are continued into the band, and each pixel's alpha is its place on the line between them.
    """
    sure_front, sure_back = inside > INWARD * width, inside < -width
    if not sure_front.any() or not sure_back.any():
        return Matte(ramp(inside, -0.5, 0.5), image)
    front, back = membrane(image, sure_front), membrane(image, sure_back)
    line, offset = front - back, image - back
    contrast = _dot(line, line)
    measured = (_dot(offset, line) / (contrast + 1e-6)).clip(0, 1)
    # A busy background cannot be continued, so its own marks would pass for hair.
    clutter = membrane(_variance(image, sure_back, width)[..., None], sure_back)[..., 0]
    off_line = offset - measured[..., None] * line
    trust = contrast / (contrast + 3 * NOISE**2 + 8 * clutter + 8 * _dot(off_line, off_line))
    expected = ramp(inside, -0.25 * width, 0.35 * width)
    measured = np.clip(measured, ramp(inside, 0.25 * width, INWARD * width), ramp(inside, -width, -0.3 * width))
    alpha = ramp(expected + trust * (measured - expected), 0.06, 0.94)
    # What the two sides do not explain belongs to each by its share (Germer et al., 2020).
    unexplained = offset - alpha[..., None] * line
    foreground = front + unexplained * (alpha / (alpha**2 + (1 - alpha) ** 2))[..., None]
    return Matte(alpha, np.maximum(foreground, 0))


def signed_distance(mask: Mask) -> np.ndarray:
    """To the outline, positive inside."""
    return np.where(mask, np.minimum(distance_to(~mask), 1e4) - 0.5, 0.5 - np.minimum(distance_to(mask), 1e4))


def without_islands(mask: Mask, area: float) -> Mask:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (statistics[:, cv2.CC_STAT_AREA] >= area)[labels]


def without_specks(mask: Mask, area: float) -> Mask:
    """Without pieces, or gaps, of less than this area."""
    return ~without_islands(~without_islands(mask, area), area)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, and 1 from `high`."""
    return ((values - np.float32(low)) / np.float32(high - low)).clip(0, 1)


def lerp(first: Image, second: Image, share: np.ndarray) -> Image:
    return first + (second - first) * cv2.merge([share.astype(np.float32)] * 3)


def _dot(first: Image, second: Image) -> np.ndarray:
    return cv2.transform(first * second, np.ones((1, 3), np.float32))


def _variance(image: Image, known: Mask, sigma: float) -> np.ndarray:
    """Of the known pixels around each."""
    weights, side = known.astype(np.float32), (2 * round(1.5 * sigma) + 1,) * 2
    total = cv2.blur(weights, side) + 1e-6
    mean = cv2.blur(image * weights[..., None], side) / total[..., None]
    return np.maximum(cv2.blur(_dot(image, image) * weights, side) / total - _dot(mean, mean), 0)
