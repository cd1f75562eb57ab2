"""A made-up square, and figures to stand in it, and a detector that knows them."""

from dataclasses import dataclass

import cv2
import numpy as np

from tests.scenes import painting
from twinfill.networks.pretrained import DETR, Detection, Pretrained
from twinfill.objects.regions import regions

SIZE = 360, 240
SQUARE = painting(400, 280, seed=4)
RED, BLUE, YELLOW = (200, 30, 30), (20, 40, 200), (235, 215, 20)


@dataclass(frozen=True)
class ColourDetector(Pretrained):
    """Takes each red or blue figure for a person."""

    def available(self, spec, token=None, progress=None):
        return spec == DETR

    def missing_note(self, specs):
        return ""

    def detect(self, image, side=0, min_score=0):
        red, green, blue = np.moveaxis(image.astype(int), 2, 0)
        scale = side / max(image.shape)
        assert scale >= 1
        return [Detection("person", 0.99, each.box) for each in regions(np.maximum(red, blue) > 2.2 * green + 20, 600)]


def square(step=0):
    """Seen by a camera that turned a little with each step."""
    return SQUARE[20 + step : 260 + step, 20 + 2 * step : 380 + 2 * step].copy()


def shape(x, y=130, radii=(16, 42)):
    return cv2.ellipse(np.zeros(SIZE[::-1], np.uint8), (x, y), radii, 0, 0, 360, 1, -1) > 0


def shadow(x, y=130):
    return shape(x + 36, y + 40, (42, 9)) & ~shape(x, y)


def shot(*figures, step=0, shadows=False):
    """Each figure is (x, colour), in the first shot's pixels."""
    photo = square(step)
    for x, colour in figures:
        x, y = x - 2 * step, 130 - step
        if shadows:
            photo[shadow(x, y)] //= 2
        stripes = (np.arange(SIZE[1])[:, None, None] - y) // 7 % 2 * 0.3 + 0.7
        photo[shape(x, y)] = np.broadcast_to(stripes * colour, photo.shape)[shape(x, y)]
    noise = np.random.default_rng(step + 50).normal(0, 1.5, photo.shape)
    return (photo + noise).clip(0, 255).astype(np.uint8)


def painted(x, margin=4):
    return shape(x, radii=(16 + margin, 42 + margin))


def wrong_share(image, where):
    """The part of `where` that is plainly not the empty square."""
    return np.mean(np.abs(image.astype(int) - square()).max(2)[where] > 45)
