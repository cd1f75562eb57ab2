"""Converting between pixel types."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Image


def as_float(image: np.ndarray) -> np.ndarray:
    return np.divide(image, np.float32(white_of(image.dtype)), dtype=np.float32)


def from_float(image: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        return np.clip(image, 0, 1)
    return (np.clip(image, 0, 1) * white_of(dtype) + 0.5).astype(dtype)


def white_of(dtype: np.dtype) -> int:
    return int(np.iinfo(dtype).max) if dtype.kind == "u" else 1


def as_bytes(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)


def grey(image: Image) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
