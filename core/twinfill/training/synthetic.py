"""Made-up second shots: changes of colour and viewpoint (TransFill, Section 4.1), true parallax, and passers-by."""

import cv2
import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import gaussian_blur, resize
from twinfill.imaging.geometry import Homography, pixel_grid, transform_points
from twinfill.imaging.sampling import sample
from twinfill.training.holes import distance_outside, random_bars

MAX_PARALLAX, MAX_DISTORTION = 0.05, 0.012
"""As parts of the photo's length."""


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


def layered_shots(photos: list[Image], count: int, random: np.random.Generator) -> list[Image]:
    """Views from a moving camera of one photo, with cut-outs standing before it at several depths and slants."""
    back = photos[random.integers(len(photos))]
    size, grid = np.array(back.shape[1::-1]), pixel_grid(back.shape)
    layers = [(back, np.ones_like(back[..., :1]))]
    for _ in range(random.integers(2, 7)):
        cover = _shape(back, random.random(2) * size, random.uniform(0.3, 1.1), random)
        layers.append((_cloth(photos[random.integers(len(photos))], back, random), cover))
    slants = random.normal(0, 0.2, (len(layers), 2)) / size
    nearness = np.c_[slants, np.sort(random.random(len(layers))) - slants @ size / 2]
    shots = []
    for number in range(count):
        heading, shot = random.uniform(0, 2 * np.pi), np.zeros_like(back)
        stride = MAX_PARALLAX * size.max() * random.uniform(0.15, 1) * (number > 0)
        epipole, turn = stride * np.array([np.cos(heading), np.sin(heading), 0]), _viewpoint(size, random)
        for (picture, cover), homography in zip(layers, nearness, strict=True):
            places = transform_points((np.eye(3) + np.outer(epipole, homography)) @ turn, grid)
            seen = sample(np.dstack([picture, cover]), places, cv2.INTER_CUBIC).clip(0, 1)
            shot += seen[..., 3:] * (seen[..., :3] - shot)
        shots.append(recoloured(shot, random))
    return shots


def _viewpoint(size: np.ndarray, random: np.random.Generator) -> Homography:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    inner = 0.05 + 0.9 * corners + random.uniform(-0.05, 0.05, (4, 2))
    return cv2.getPerspectiveTransform(np.asarray(corners * size, np.float32), np.asarray(inner * size, np.float32))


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
