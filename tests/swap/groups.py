"""A made-up group photo, and stand-ins for the models that read it by its colours.

People are reddish and the wall is not. Heads are less blue than hands and shirts.
"""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from tests.scenes import painting
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.networks.pretrained import Detection, Embedding, Outlines, Pretrained

SKIN, HAIR, MOUTH = (205, 150, 115), (120, 70, 40), (150, 50, 40)
HAND = (205, 150, 132)
SHIRTS = {"ann": (190, 60, 120), "bob": (120, 60, 200), "cy": (240, 190, 220), "dee": (240, 190, 220)}
RUDDY = (1, 0.3, 0.3)
"""All of Dee is, so that she can be told from someone whom she touches."""


@dataclass(frozen=True)
class Person:
    name: str
    x: int
    """Of the neck, like `y`."""
    y: int = 150
    smiles: bool = False
    lean: float = 0
    """Of the head, in degrees."""
    shoulders: int = 52
    hand: bool = False

    def draw(self, picture, scale):
        def oval(centre, axes, colour, turn=0.0, arc=(0, 360)):
            matrix = cv2.getRotationMatrix2D((0, 0), -turn, 1)
            at = np.round(16 * scale * (matrix @ (*centre, 1) + (self.x, self.y))).astype(int).tolist()
            colour = np.multiply(colour, RUDDY if self.name == "dee" else 1).tolist()
            cv2.ellipse(picture, at, [round(16 * scale * n) for n in axes], turn, *arc, colour, -1, cv2.LINE_AA, 4)

        shirt = np.array(SHIRTS[self.name])
        oval((0, 70), (self.shoulders, 66), shirt.tolist())
        for x, y in np.random.default_rng(0).integers((-22, 28), (22, 110), (25, 2)).tolist():
            oval((x, y), (4, 3), (0.6 * shirt).tolist())
        oval((0, 0), (10, 14), SKIN)
        oval((0, -36), (24, 28), HAIR, self.lean)
        oval((0, -28), (20, 24), SKIN, self.lean)
        for side in (-8, 8):
            oval((side, -33), (3, 3), HAIR, self.lean)
        oval((0, -19), (10, 8) if self.smiles else (7, 2), MOUTH, self.lean, (0, 180))
        if self.hand:
            oval((39, -20), (24, 7), HAND)


def photograph(people, pan=0, gains=(1, 1, 1), scale=1):
    wall = painting(round(520 * scale), round(280 * scale))
    wall[..., 0] = np.minimum(wall[..., 0], 0.8 * wall[..., 1])
    picture = np.ascontiguousarray(wall[:, round((40 + pan) * scale) :][:, : round(420 * scale)])
    for person in people:
        person.draw(picture, scale)
    return np.clip(picture * np.float32(gains) + 0.5, 0, 255).astype(np.uint8)


def _parts(image):
    red, green, blue = np.moveaxis(image.astype(np.float32), 2, 0)
    person = red > 1.1 * green
    return person, person & (blue < 0.83 * green)


def is_dee(image):
    return image[..., 0] > 3.7 * image[..., 1].astype(np.float32)


def _people(image):
    """A mask for each."""
    person, dee = _parts(image)[0], is_dee(image)
    others = cv2.morphologyEx((person & ~dee).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    count, labels = cv2.connectedComponents(others if dee.any() else person.view(np.uint8))
    return [dee, *(labels == label for label in range(1, count))]


def _fit(mask, box):
    return mask[box.slices].sum() ** 2 / (mask.sum() + 1)


class KeyedModels(Pretrained):
    def available(self, *_):
        return True

    def detect(self, image, *_):
        return [Detection("person", 1, Box.around(mask)) for mask in _people(image) if mask.sum() > 1000]

    def patch_features(self, image, patches):
        person, head = _parts(image)
        hues = 8 * (image / (image.sum(2, keepdims=True) + 1) - 1 / 3) * (person & ~head)[..., None]
        kinds = resize(np.dstack([head, person & ~head, ~person, hues[..., 0]]).astype(np.float32), (40, 30))
        kinds = np.dstack([kinds, resize(hues[..., 1:].astype(np.float32), (40, 30))])
        return kinds / np.linalg.norm(kinds, axis=2, keepdims=True)

    def embed(self, image, side):
        return Embedding(Box.of(image).size, side, [_people(image), _parts(image)[1]])

    def segment_points(self, embedding, points, inside=None, box=None):
        people, head = embedding.features
        meant = [Box(round(x), round(y), round(x), round(y)).grown(2) for x, y in compress(points, inside or [])]
        own = max(people, key=lambda mask: ([mask[each.slices].sum() for each in meant], _fit(mask, box)))
        masks = np.float32([own, own & head, own])
        return Outlines(embedding.size, 20 * masks - 10, np.ones(3))


class DrawnPeople(Pretrained):
    """The real models, but for DETR, which does not take drawings for people."""

    detect = KeyedModels.detect
