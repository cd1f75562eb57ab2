"""Smooth continuation of known values into the unknown."""

import cv2
import numpy as np

SMALLEST_SIDE = 2


def membrane(values: np.ndarray, trust: np.ndarray, sweeps: int = 4) -> np.ndarray:
    """Keep `values` (h, w, channels) where `trust` (h, w) is 1, and stretch a membrane over where it is less.

    Multigrid: each level starts from the coarser one's answer. With nothing trusted the result is zero.
    """
    trust = trust.astype(np.float32)
    spread = cv2.merge([trust] * values.shape[2])
    return _relax(values.reshape(spread.shape) * spread, spread, sweeps).reshape(values.shape)


def _relax(weighted: np.ndarray, trust: np.ndarray, sweeps: int) -> np.ndarray:
    height, width = trust.shape[:2]
    if max(height, width) <= SMALLEST_SIDE:
        return np.broadcast_to(weighted.sum((0, 1)) / (trust.sum((0, 1)) + 1e-12), trust.shape).copy()
    half = (width + 1) // 2, (height + 1) // 2
    coarse, coarse_trust = (cv2.resize(level, half, interpolation=cv2.INTER_LINEAR) for level in (weighted, trust))
    # A coarse pixel is as firm as the fine ones along its side, so a thin rim holds at every level.
    gain = 1 / np.maximum(coarse_trust, 0.4)
    result = cv2.resize(_relax(coarse * gain, coarse_trust * gain, sweeps), (width, height))
    slack = 1 - trust
    for _ in range(sweeps):
        result = cv2.blur(result * slack + weighted, (3, 3))
    return result * slack + weighted
