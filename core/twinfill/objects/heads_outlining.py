"""A close look at one person: their outline and their head's, and who stands around them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm
from twinfill.imaging.pixels import grey
from twinfill.networks.pretrained import Outlines, Pretrained
from twinfill.objects.heads import Disc, Figure
from twinfill.objects.matting import signed_distance

SIDE = 512
REACH = 4.2
"""Of the crop, in head radii from the chin. More holds longer hair; less gives a finer outline."""
MAP_SIDE = 256
SKIN_BRIGHTNESS, SKIN_HUE = 0.7, 0.2
"""How far a hand may differ from the face, in logarithms. More takes fair hair and beige clothes for hands."""
SPECK = 0.1
"""Pieces and gaps smaller than this part of the skull's area are noise."""


@dataclass(frozen=True, eq=False)
class Bust:
    """Maps over `frame`. Those that are not masks are distances to an outline, positive inside."""

    figure: Figure
    whole: bool
    """Whether the frame holds all of the person, and not just the head and chest."""
    frame: Frame
    person: np.ndarray
    head: np.ndarray
    """With its hair."""
    other_faces: Mask
    in_front: Mask
    """Other people who stand nearer to the camera."""
    hands: Mask
    """Those that were outlined with the person and touch the head."""

    def with_hands_in_front(self) -> "Bust":
        if not self.hands.any():
            return self
        person, head = (np.minimum(each, -signed_distance(self.hands)) for each in (self.person, self.head))
        return replace(self, person=person, head=head, in_front=self.in_front | self.hands)


def outline_bust(image: Image, figure: Figure, group: Sequence[Figure], models: Pretrained, whole: bool) -> Bust:
    x, y, radius = figure.skull
    box = Box(round(x), round(y + radius), round(x), round(y + radius)).grown(round(REACH * radius))
    box = (box.joined(figure.box.grown(round(radius))) if whole else box).clipped(Box.of(image))
    frame, embedding = (
        Frame(box, box.scaled_size(MAP_SIDE * (1 + whole) / max(box.size))),
        models.embed(image[box.slices], SIDE),
    )
    near = [each for each in group if each is figure or each.box.clipped(box).area > radius**2]
    corner = np.array(box[:2])

    def shows_head(each: Figure) -> bool:
        return box.left <= each.centre[0] < box.right and box.top <= each.centre[1] < box.bottom

    def person_of(each: Figure) -> np.ndarray:
        heads = [other for other in near if shows_head(other)]
        points = [tuple(other.centre - corner) for other in heads]
        outlines = models.segment_points(
            embedding, points, [other is each for other in heads], each.box.clipped(box).within(box)
        )
        return _most_like(outlines, each.frame.read(each.silhouette, frame.points), frame)

    def head_of(each: Figure) -> np.ndarray:
        prompt = _head_box(each.skull).clipped(box).within(box)
        outlines = models.segment_points(embedding, [tuple(each.centre - corner)], None, prompt)
        distances = each.skull.through(frame.from_photo).distances(frame.shape, 0.4)
        logits = _most_like(outlines, (distances < 1.3) & each.frame.read(each.silhouette, frame.points), frame)
        # What SAM is unsure of, away from the skull, is something dark next to the hair.
        return logits - (6 * (distances - 1.25)).clip(0, 3)

    others = [each for each in near if each is not figure]
    head, speck = head_of(figure), SPECK * np.pi * (radius / frame.step) ** 2
    people = np.array([person_of(each) for each in others]).reshape(-1, *frame.shape)
    heads = np.array([head_of(each) for each in others if shows_head(each)]).reshape(-1, *frame.shape)
    rival_head = heads.max(0, initial=0)
    head = _without_specks(np.minimum(head, head - rival_head), speck)
    own = person_of(figure)
    person = np.maximum(np.minimum(own, own - np.maximum(people.max(0, initial=0), 2 * rival_head)), head)
    person = _joined_to(head > 0, _without_specks(person, speck))
    outside = person <= 0
    nearer = [each.chin > figure.chin for each in others]
    seen = [each for each in others if shows_head(each)]
    ovals = np.array([each.skull.through(frame.from_photo).distances(frame.shape, 0.45) < 0.9 for each in seen], bool)
    faces = ((heads > 0) & ovals.reshape(heads.shape)).any(0)
    in_front = (people[nearer] > 0).any(0) | (heads[[each.chin > figure.chin for each in seen]] > 0).any(0)
    in_front = _without_specks(np.where(in_front, 1, -1), speck) > 0
    person, head = _smooth(person), _smooth(np.minimum(head, person))
    hands = _hands(frame.image(image), figure.skull.through(frame.from_photo), person, head)
    return Bust(figure, whole, frame, person, head, faces & outside, in_front & outside, hands)


def skin_colour(picture: Image, face: Mask) -> np.ndarray:
    """Brighter than hair, eyes and beard; darker than teeth and highlights."""
    order = np.argsort(grey(picture)[face], kind="stable")
    return picture[face][order[len(order) // 2 : len(order) * 9 // 10 + 1]].mean(0)


def _hands(picture: Image, skull: Disc, person: np.ndarray, head: np.ndarray) -> Mask:
    """Skin that touches the head and, level with the face, reaches farther from it than an ear or the neck could."""
    face = (head > 0) & (skull.distances(head.shape, 0.5) < 0.85)
    if not face.any():
        return face
    ratios = np.log((np.maximum(gaussian_blur(picture, 1), 0) + 0.02) / (np.abs(skin_colour(picture, face)) + 0.02))
    brightness = ratios.mean(2)
    skin = (np.abs(brightness) < SKIN_BRIGHTNESS) & (norm(ratios - brightness[..., None]) < SKIN_HUE)
    skin &= (person > 0) & (head < -1)
    count, labels = cv2.connectedComponents(cv2.morphologyEx(skin.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))
    level = np.arange(len(head))[:, None] < skull.y + 1.4 * skull.radius
    far, near = (
        np.bincount(labels[part], minlength=count)
        for part in (level & (head < -0.45 * skull.radius), head > -0.2 * skull.radius)
    )
    is_hand = (far > 0.02 * skull.radius**2) & (near > 0)
    is_hand[0] = False
    return dilate(is_hand[labels], max(round(0.08 * skull.radius), 1)) & (person > 0) & (head < 0.5)


def _smooth(logits: np.ndarray) -> np.ndarray:
    """Distances that can be enlarged without steps."""
    return gaussian_blur(signed_distance(logits > 0), 0.9)


def _joined_to(head: Mask, person: np.ndarray) -> np.ndarray:
    """Without small pieces that lie apart."""
    _, labels, statistics, _ = cv2.connectedComponentsWithStats((person > 0).view(np.uint8))
    apart = statistics[:, cv2.CC_STAT_AREA] < 0.4 * head.sum()
    apart[0] = False
    return np.where(apart[labels], -2, person)


def _head_box(skull: Disc) -> Box:
    x, y, radius = skull
    return Box(round(x - 1.2 * radius), round(y - 1.3 * radius), round(x + 1.2 * radius), round(y + 1.6 * radius))


def _most_like(outlines: Outlines, expected: Mask, frame: Frame) -> np.ndarray:
    candidates = np.array([cv2.resize(logits, frame.size) for logits in outlines.logits])
    overlaps = ((candidates > 0) & expected).sum((1, 2)) / (((candidates > 0) | expected).sum((1, 2)) + 1)
    return candidates[np.argmax(overlaps + 0.5 * outlines.scores)]


def _without_specks(logits: np.ndarray, area: float) -> np.ndarray:
    logits = logits.copy()
    for sign in (1, -1):
        _, labels, statistics, _ = cv2.connectedComponentsWithStats((sign * logits > 0).view(np.uint8))
        specks = statistics[:, cv2.CC_STAT_AREA] < area
        specks[0] = False
        logits[specks[labels]] = -2 * sign
    return logits
