"""Bringing shots to one scale of tones, by fits that nothing standing in one of them can bend."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import gaussian_blur, resize
from twinfill.imaging.pixels import as_bytes

WHITE_PERCENTILE = 98
MAX_GAIN = 1e4
SHADOW_LIFT = 0.8
"""An exponent. Lower finds a dark coat against a dark hedge, and more noise with it."""
QUANTILES = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
SAMPLES = 4000
MIN_SAMPLES = 30
TINT_CELL = 8
TINT_REACH = 0.08
"""As a part of the frame's length. Shorter follows a cloud's shade, but takes a person's shadow for one."""
TINT_OUTLIER = 10.0
"""In levels."""

_LIFTED = np.round(255 * np.linspace(0, 1, 256) ** SHADOW_LIFT).astype(np.uint8)


def to_levels(image: Image) -> np.ndarray:
    """A float32 picture as uint8, exposed so that its light tones are near white."""
    white = float(np.percentile(image[::5, ::5], WHITE_PERCENTILE))
    return cv2.LUT(as_bytes(image * np.float32(0.92 / max(white, 1 / MAX_GAIN))), _LIFTED)


def match_tones(seen: np.ndarray, target: np.ndarray, shared: Mask) -> np.ndarray:
    """`seen` with the target's curves, then its slow changes of light. Both are aligned uint8 pictures."""
    stride = max(int((shared.size / SAMPLES) ** 0.5), 1)
    sampled = np.s_[::stride, ::stride]
    own, wanted = seen[sampled][shared[sampled]], target[sampled][shared[sampled]]
    if len(own) < MIN_SAMPLES:
        return seen
    curves = _match_quantiles(own, wanted)
    miss = cv2.absdiff(cv2.LUT(own[None], curves)[0], wanted).max(1)
    alike = miss <= 2.5 * np.median(miss) + 3
    seen = cv2.LUT(seen, _match_quantiles(own[alike], wanted[alike]))
    return cv2.add(seen, _tint(seen, target, shared), dtype=cv2.CV_8U)


def _match_quantiles(own: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(1, 256, 3) look-up tables. Beyond the tones that were seen they go on at slope one."""
    rows, levels = (QUANTILES * (len(own) - 1)).astype(int), np.arange(256)
    knots, values = (np.sort(each, axis=0, kind="stable")[rows].astype(float) for each in (own, wanted))
    shifts = [np.interp(levels, knots[:, channel], (values - knots)[:, channel]) for channel in range(3)]
    return np.clip(levels[:, None] + np.stack(shifts, 1) + 0.5, 0, 255).astype(np.uint8)[None]


def _tint(seen: np.ndarray, target: np.ndarray, shared: Mask) -> np.ndarray:
    height, width = shared.shape
    size = max(width // TINT_CELL, 1), max(height // TINT_CELL, 1)
    step = resize(target, size).astype(np.float32) - resize(seen, size)
    whole = resize(shared.view(np.uint8) * np.uint8(255), size) == 255
    weight = (whole / (1 + np.square(step).mean(2) / TINT_OUTLIER**2) ** 2).astype(np.float32)[..., None]
    reach = TINT_REACH * max(size)
    tint = gaussian_blur(step * weight, reach) / (gaussian_blur(weight, reach).reshape(weight.shape) + 0.02)
    return cv2.resize(np.round(tint).astype(np.int16), (width, height))
