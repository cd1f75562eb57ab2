"""Made-up second shots: changes of colour and shape (TransFill, Section 4.1), and passers-by."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import gaussian_blur, resize
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.sampling import sample
from twinfill.training.holes import distance_outside, random_bars

MAX_DISTORTION = 0.012
"""As a part of the photo's length."""


def recoloured(photo: Image, random: np.random.Generator) -> Image:
    """Another exposure, white balance, lighting and focus, by a random amount."""
    amount = random.random() ** 2
    lights = random.normal(0, 0.15 * amount, (3, 3, 1)) + random.normal(0, 0.1 * amount, 3)
    gamma, exposure = np.exp(random.normal(0, [0.25 * amount, 0.3 * amount])).tolist()
    changed = photo**gamma * exposure * resize(np.exp(lights, dtype=np.float32), photo.shape[1::-1])
    changed = gaussian_blur(changed, 0.1 + 0.7 * amount * random.random())
    return np.clip(changed + random.standard_normal(photo.shape, np.float32) * (0.01 * amount), 0, 1)


def relit(photo: Image, random: np.random.Generator) -> Image:
    """Sun and shade, in patches with edges of any softness."""
    patches = resize(random.standard_normal((*random.integers(3, 12, 2),), np.float32), photo.shape[1::-1])
    shade = 0.5 + 0.5 * np.tanh(patches * random.uniform(0.5, 8))[..., None]
    light = np.exp((shade - 0.5) * random.uniform(0.2, 0.8) * (1 + random.normal(0, 0.15, 3)))
    return np.clip(photo * light, 0, 1).astype(np.float32)


def distorted(photo: Image, random: np.random.Generator) -> Image:
    """Bent smoothly, as by wind, a rolling shutter or a depth that cannot be measured."""
    nodes = random.standard_normal((*random.integers(3, 7, 2), 2), np.float32)
    flow = cv2.resize(nodes, photo.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    amount = np.float32(MAX_DISTORTION * max(photo.shape) * random.uniform(0.1, 1))
    return sample(photo, pixel_grid(photo.shape) + flow * amount, cv2.INTER_CUBIC).clip(0, 1)


def with_passer_by(photo: Image, texture: Image, centre: np.ndarray, random: np.random.Generator) -> tuple[Image, Mask]:
    cover = _shape(photo, centre, random.uniform(0.25, 0.6), random)
    return photo + cover * (_cloth(texture, photo, random) - photo), cover[..., 0] > 0.01


def with_shadow(photo: Image, centre: np.ndarray, random: np.random.Generator) -> Image:
    cover = gaussian_blur(_shape(photo, centre, random.uniform(0.25, 0.6), random), random.uniform(1, 6))
    return photo * (1 - cover[..., None] * random.uniform(0.2, 0.6))


def _shape(photo: Image, centre: np.ndarray, extent: float, random: np.random.Generator) -> np.ndarray:
    """(height, width, 1), from 0 to 1: a figure, stroke, blob or box."""
    extent *= min(photo.shape[:2])
    if random.random() < 0.35:
        corners = cv2.boxPoints((centre.tolist(), (extent, extent * random.uniform(0.05, 1)), random.uniform(0, 180)))
        cover = cv2.fillConvexPoly(np.zeros(photo.shape[:2], np.float32), corners.astype(np.int32), 1)
        return gaussian_blur(cover, 0.7)[..., None]
    return np.clip(0.5 - distance_outside(random_bars(random, centre, extent), pixel_grid(photo.shape)), 0, 1)[
        ..., None
    ]


def _cloth(texture: Image, photo: Image, random: np.random.Generator) -> Image:
    """A part of `texture`, turned and tinted, of the photo's size."""
    turned = np.rot90(texture, int(random.integers(1, 4)))[..., random.permutation(3)]
    top, left = (random.integers(side // 2) for side in turned.shape[:2])
    return (
        resize(turned[top:, left:].copy(), photo.shape[1::-1]) * random.uniform(0.5, 1.2, 3).astype(np.float32)
    ).clip(0, 1)
