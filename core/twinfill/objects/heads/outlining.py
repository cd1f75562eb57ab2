"""A close look at one person: their outline and their head's, and who stands around them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, norm, pixel_grid, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.networks.pretrained import Embedding, Pretrained
from twinfill.objects.heads.figures import Disc, Figure
from twinfill.objects.matting import signed_distance, without_islands, without_specks

SIDE = 512
REACH = 4.2
"""Of the crop, in head radii from the chin. More holds longer hair; less gives a finer outline."""
MAP_SIDE = 256
SKIN_BRIGHTNESS, SKIN_HUE = 0.7, 0.2
"""How far a hand may differ from the face, in logarithms. More takes fair hair and beige clothes for hands."""
HAND_REACH = 1.45
"""From the middle of the head, in radii. Less takes a face that the outline missed for a hand."""
SPECK = 0.1
"""Pieces and gaps smaller than this part of the skull's area are noise."""


@dataclass(frozen=True, eq=False)
class Bust:
    """Maps over `frame`. Those that are not masks are distances to an outline, positive inside."""

    figure: Figure
    whole: bool
    """Whether the frame holds all of the person, and not just the head and chest."""
    frame: Frame
    skull: Disc
    """In the frame's pixels."""
    person: np.ndarray
    head: np.ndarray
    """With its hair."""
    other_faces: Mask
    in_front: Mask
    """Other people who stand nearer to the camera."""
    hands: Mask
    """Those that were outlined with the person and touch the head."""

    @property
    def face(self) -> Mask:
        return self.skull.face(self.frame.shape)

    def warped(self, frame: Frame, similarity: Homography) -> "Bust":
        """Over a frame of another photo, from which `similarity` leads into this one."""
        into_own = self.frame.from_photo @ similarity @ frame.to_photo
        places, skull = transform_points(into_own, pixel_grid(frame.shape)), self.skull.through(np.linalg.inv(into_own))
        distances = (sample(each, places) * (skull.radius / self.skull.radius) for each in (self.person, self.head))
        masks = (sample_mask(each, places) for each in (self.other_faces, self.in_front, self.hands))
        return Bust(self.figure, self.whole, frame, skull, *distances, *masks)

    def with_hands_in_front(self) -> "Bust":
        if not self.hands.any():
            return self
        person, head = (np.minimum(each, -signed_distance(self.hands)) for each in (self.person, self.head))
        return replace(self, person=person, head=head, in_front=self.in_front | self.hands)


@dataclass(frozen=True, eq=False)
class CloseUp:
    """SAM's view of one frame. Its answers are logits over that frame."""

    models: Pretrained
    frame: Frame
    embedding: Embedding

    def shows_head(self, figure: Figure) -> bool:
        (x, y), box = figure.centre, self.frame.box
        return box.left <= x < box.right and box.top <= y < box.bottom

    def person(self, figure: Figure, heads: Sequence[Figure]) -> np.ndarray:
        """Each of the other `heads` is pointed out as not theirs."""
        return self._outline(figure, figure.box, heads, self._silhouette(figure))

    def head(self, figure: Figure) -> np.ndarray:
        distances = figure.skull.through(self.frame.from_photo).distances(self.frame.shape, 0.4)
        logits = self._outline(figure, _head_box(figure.skull), [figure], (distances < 1.3) & self._silhouette(figure))
        # What SAM is unsure of, away from the skull, is something dark next to the hair.
        return logits - (6 * (distances - 1.25)).clip(0, 3)

    def _silhouette(self, figure: Figure) -> Mask:
        return figure.frame.read(figure.silhouette, self.frame.points)

    def _outline(self, figure: Figure, box: Box, heads: Sequence[Figure], expected: Mask) -> np.ndarray:
        """Of SAM's candidates, the one most like `expected`."""
        crop = self.frame.box
        points = [(each.centre[0] - crop.left, each.centre[1] - crop.top) for each in heads]
        inside = [each is figure for each in heads]
        outlines = self.models.segment_points(self.embedding, points, inside, box.clipped(crop).within(crop))
        candidates = np.array([cv2.resize(logits, self.frame.size) for logits in outlines.logits])
        overlaps = ((candidates > 0) & expected).sum((1, 2)) / (((candidates > 0) | expected).sum((1, 2)) + 1)
        return candidates[np.argmax(overlaps + 0.5 * outlines.scores)]


def outline_bust(image: Image, figure: Figure, group: Sequence[Figure], models: Pretrained, whole: bool) -> Bust:
    frame = _bust_frame(figure, image, whole)
    view, skull = (
        CloseUp(models, frame, models.embed(image[frame.box.slices], SIDE)),
        figure.skull.through(frame.from_photo),
    )
    near = [each for each in group if each is figure or each.box.clipped(frame.box).area > figure.skull.radius**2]
    seen, speck = [each for each in near if view.shows_head(each)], SPECK * np.pi * skull.radius**2
    people = {each: view.person(each, seen) for each in near if each is not figure}
    heads = {each: view.head(each) for each in seen if each is not figure}

    def most(maps: Iterable[np.ndarray]) -> np.ndarray:
        return reduce(np.maximum, maps, np.zeros(frame.shape, np.float32))

    # Where outlines overlap, the surer one wins, and a head counts for more than a body.
    head = without_specks(view.head(figure) > most(heads.values()), speck)
    person = view.person(figure, seen) > np.maximum(most(people.values()), 2 * most(heads.values()))
    person = without_islands(without_specks(person | head, speck), 0.4 * head.sum())
    hands = _hands(frame.image(image), skull, person, head & person)
    head = person & (head | (_sure_head(skull, frame.shape) & ~hands))
    faces = most(logits * each.skull.through(frame.from_photo).face(frame.shape) for each, logits in heads.items())
    nearer = most(logits for each, logits in [*people.items(), *heads.items()] if each.chin > figure.chin)
    in_front = without_specks(nearer > 0, speck)
    return Bust(
        figure, whole, frame, skull, _smooth(person), _smooth(head), (faces > 0) & ~person, in_front & ~person, hands
    )


def skin_colour(picture: Image, face: Mask) -> np.ndarray:
    """Brighter than hair, eyes and beard; darker than teeth and highlights."""
    order = np.argsort(grey(picture)[face], kind="stable")
    return picture[face][order[len(order) // 2 : len(order) * 9 // 10 + 1]].mean(0)


def _bust_frame(figure: Figure, image: Image, whole: bool) -> Frame:
    x, y, radius = figure.skull
    box = Disc(x, y + radius, REACH * radius).box
    box = (box.joined(figure.box.grown(round(radius))) if whole else box).clipped(Box.of(image))
    return Frame(box, box.scaled_size(MAP_SIDE * (1 + whole) / max(box.size)))


def _head_box(skull: Disc) -> Box:
    x, y, radius = skull
    return Box(round(x - 1.2 * radius), round(y - 1.3 * radius), round(x + 1.2 * radius), round(y + 1.6 * radius))


def _sure_head(skull: Disc, shape: tuple[int, ...]) -> Mask:
    """The face, and the crown with a hat or a bun. Asked for a head, SAM may give the hair or the skin alone."""
    return skull.face(shape) | (skull.distances(shape, -1) < 1.35)


def _hands(picture: Image, skull: Disc, person: Mask, head: Mask) -> Mask:
    """Skin that touches the head and, level with the face, reaches farther aside than an ear or the neck could."""
    face = person & skull.face(head.shape)
    if not face.any():
        return face
    ratios = np.log((np.maximum(gaussian_blur(picture, 1), 0) + 0.02) / (np.abs(skin_colour(picture, face)) + 0.02))
    brightness, outside = ratios.mean(2), distance_to(head) / skull.radius
    skin = (np.abs(brightness) < SKIN_BRIGHTNESS) & (norm(ratios - brightness[..., None]) < SKIN_HUE)
    skin &= person & ~dilate(head, 1)
    count, labels = cv2.connectedComponents(cv2.morphologyEx(skin.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))))
    right, down = np.moveaxis(pixel_grid(head.shape) - skull[:2], 2, 0) / skull.radius
    aside = (outside > 0.45) & (np.abs(right) > HAND_REACH) & (down < 1.4)
    far, near = (np.bincount(labels[part], minlength=count) for part in (aside, outside < 0.2))
    is_hand = (far > 0.02 * skull.radius**2) & (near > 0)
    is_hand[0] = False
    return dilate(is_hand[labels], max(round(0.08 * skull.radius), 1)) & person & ~head


def _smooth(mask: Mask) -> np.ndarray:
    """Distances that can be enlarged without steps."""
    return gaussian_blur(signed_distance(mask), 0.9)
