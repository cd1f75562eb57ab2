"""Filling the hole in an HDR gain map, which would otherwise light up the shape of what was removed.

A camera's gain follows the colour of each pixel, and drifts slowly across the frame. So the fill is a regression on the
filled photo's colours, plus a membrane over what that leaves unexplained at the rim.
"""

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import as_float, from_float

WORKING_PIXELS = 120_000
MARGIN = 2  # In the map's pixels. It was shrunk and compressed, which smears an object past its outline.
KNOTS = np.linspace(0, 1, 13, dtype=np.float32)  # More follow a tone curve better, and its noise too.
STIFFNESS = 1e-4  # Holds the curve straight over tones that the photo lacks.
NEARBY = 0.1  # Of the photo's length. Pixels this far from the hole count half.


def filled_gains(gains: np.ndarray, photo: Image, hole: Mask) -> tuple[np.ndarray, Mask]:
    """`gains` (height, width, 1 or 3) with its hole filled, and that hole. `photo` is filled, and may be larger."""
    whole, size = Box.of(gains), Box.of(gains).size
    hole = dilate(Frame(Box.of(hole), size).mask(hole), MARGIN)
    if not hole.any():
        return gains, hole
    colours = resize(photo, size)
    curve = _fitted_curve(Frame.fitting(whole, WORKING_PIXELS), gains, colours, hole)

    box = Box.around(hole).grown(8 * MARGIN).clipped(whole)
    frame, inside = Frame.fitting(box, WORKING_PIXELS), hole[box.slices]
    residual = np.atleast_3d(frame.image(gains)) - _predicted(frame.image(colours), curve)
    drift = np.atleast_3d(resize(membrane(residual, ~frame.mask(hole)), box.size))
    filled = gains.copy()
    values = _predicted(as_float(colours[box.slices][inside]), curve) + drift[inside]
    filled[box.slices][inside] = from_float(values, gains.dtype)
    return filled, hole


def _fitted_curve(frame: Frame, gains: np.ndarray, colours: Image, hole: Mask) -> np.ndarray:
    """(knots + 2, channels): the gain at each brightness, and its slope along the two axes of chroma."""
    unknown = frame.mask(hole)
    weights = 1 / (1 + (distance_to(unknown)[~unknown] / (NEARBY * max(frame.size))) ** 2)
    brightness, chroma = _brightness_and_chroma(frame.image(colours)[~unknown])
    design = np.c_[np.maximum(1 - np.abs(brightness[:, None] - KNOTS) / KNOTS[1], 0), chroma].astype(np.float64)
    weighted = design.T * (weights / max(weights.sum(), 1))
    penalty = np.eye(design.shape[1])
    steps = np.diff(np.eye(len(KNOTS)), axis=0)
    penalty[: len(KNOTS), : len(KNOTS)] = steps.T @ steps
    known = np.atleast_3d(frame.image(gains))[~unknown]
    return np.linalg.lstsq(weighted @ design + STIFFNESS * penalty, weighted @ known)[0].astype(np.float32)


def _predicted(colours: np.ndarray, curve: np.ndarray) -> np.ndarray:
    brightness, chroma = _brightness_and_chroma(colours)
    tones = np.stack([np.interp(brightness, KNOTS, column) for column in curve[: len(KNOTS)].T], -1, dtype=np.float32)
    return tones + chroma @ curve[len(KNOTS) :]


def _brightness_and_chroma(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    brightness = colours @ np.array([0.299, 0.587, 0.114], np.float32)
    return brightness, colours[..., ::2] - brightness[..., None]
