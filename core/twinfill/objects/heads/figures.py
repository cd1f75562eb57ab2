"""Finding each person's head, with models that know only whole people.

The top of a silhouette is usually a head. A classifier fitted to DINOv2's features of everyone else's top then finds
the head of someone who lies down, or holds something up, too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter

from twinfill.imaging.boxes import Box, Image, Mask, Point
from twinfill.imaging.filters import distance_to, gaussian_blur, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm, pixel_grid
from twinfill.imaging.threads import run_concurrently
from twinfill.networks.pretrained import Detection, Outlines, Pretrained
from twinfill.objects.heads.faces import FaceFinder

MIN_SCORE = 0.6
SAME_BOX = 0.78
PATCHES = 1200
"""More tell small heads apart, and cost their square."""
MAP_SIDE = 640
CROWD = 20
"""From this many people on, they are outlined at twice the resolution, which takes five times as long."""
RIDGE = 0.03
"""Less lets the head classifier learn a wrong example by heart; more blurs heads into collars."""
MIN_RELATIVE_RADIUS = 0.4
"""Of the median head's. Someone smaller is in the distance, and no part of the group."""
SUSPECT_RADIUS = 0.55
"""A head that seems smaller than this is outlined again."""
COLOUR_BINS = 8
FACE_DROP = 0.5
"""From the middle of the skull to that of the face, in radii."""


class Disc(NamedTuple):
    x: float
    y: float
    radius: float

    @property
    def box(self) -> Box:
        x, y = round(self.x), round(self.y)
        return Box(x, y, x, y).grown(round(self.radius))

    def distances(self, shape: tuple[int, ...], drop: float = 0) -> np.ndarray:
        """Of each pixel, in radii, from a point `drop` radii below the centre."""
        return norm(pixel_grid(shape) - np.array([self.x, self.y + drop * self.radius], np.float32)) / self.radius

    def face(self, shape: tuple[int, ...]) -> Mask:
        """From the brow to the chin, without the ears."""
        return self.distances(shape, FACE_DROP) < 0.9

    def onto(self, other: "Disc") -> np.ndarray:
        """The upright similarity that lays it on another."""
        zoom = other.radius / self.radius
        return np.array([[zoom, 0, other.x - zoom * self.x], [0, zoom, other.y - zoom * self.y], [0, 0, 1]], float)

    def through(self, similarity: np.ndarray) -> "Disc":
        x, y, _ = similarity @ (self.x, self.y, 1)
        return Disc(float(x), float(y), self.radius * float(np.linalg.det(similarity)) ** 0.5)


@dataclass(frozen=True, eq=False)
class Figure:
    """One person in one photo. Places are in its full-size pixels."""

    box: Box
    skull: Disc
    """As wide as the head."""
    frame: Frame
    silhouette: Mask
    """Coarse, over `frame`."""
    head_features: np.ndarray
    """(patches, 384)."""
    body_features: np.ndarray
    colours: np.ndarray
    """A histogram of the head and chest, which sums to 1."""
    appeal: float
    """Zero if turned away, and higher for a face that looks at the camera with open eyes."""

    @property
    def centre(self) -> Point:
        return self.skull.x, self.skull.y + 0.25 * self.skull.radius

    @property
    def chin(self) -> float:
        """Its row. In a group photo, those in front have their chins lower."""
        return self.skull.y + 1.5 * self.skull.radius


def find_figures(image: Image, boxes: Sequence[Box], models: Pretrained) -> tuple[Figure, ...]:
    """From left to right."""
    if not boxes:
        return ()
    group = reduce(Box.joined, boxes)
    group = group.grown(max(group.size) // 20).clipped(Box.of(image))
    frame, crop = Frame(group, group.scaled_size(MAP_SIDE / max(group.size))), image[group.slices]
    # The first time, DINOv2 runs while SAM loads.
    features, embedding = run_concurrently(
        lambda: models.patch_features(crop, PATCHES), lambda: models.embed(crop, 512 if len(boxes) < CROWD else 1024)
    )
    picture = frame.image(image)
    # Colours are relative to the whole photo's, so that exposure and white balance drop out.
    picture = np.maximum(picture, 0) / (np.abs(Frame.fitting(Box.of(image), 10_000).image(image).mean((0, 1))) + 1e-6)

    def outline(box: Box, *clicks: Disc) -> Mask:
        points = [(click.x * frame.step, click.y * frame.step) for click in clicks]
        return _whole_person(models.segment_points(embedding, points, None, box.within(group)), box, frame)

    masks = [outline(box) for box in boxes]
    claimed, maps = np.any(masks, 0), _headness(features, masks, frame)
    skulls = [_skull(mask, headness) for mask, headness in zip(masks, maps, strict=True)]
    usual = np.median([skull.radius for skull in skulls if skull] or [0])
    figures, faces = list[Figure](), FaceFinder()
    for box, mask, headness, skull in zip(boxes, masks, maps, skulls, strict=True):
        if skull is None or skull.radius < SUSPECT_RADIUS * usual:
            # The outline may have left the head out. A click on it mends that.
            missed = _skull(covered_by(box, frame) & (mask | ~claimed), headness - 0.3)
            mask = outline(box, missed) if missed else mask
            skull = _skull(mask, headness)
        if skull is None or skull.radius < MIN_RELATIVE_RADIUS * usual:
            continue
        skull, appeal = _with_face(skull.through(frame.to_photo), image, faces)
        if not any(_same_head(skull, other.skull) for other in figures):
            looks = _describe(skull.through(frame.from_photo), mask, picture, features)
            figures.append(Figure(box, skull, frame, mask, *looks, appeal))
    return tuple(sorted(figures, key=lambda figure: figure.skull.x))


def main_figures(figures: Sequence[Figure]) -> list[Figure]:
    """Without those who are probably passers-by or reflections."""
    usual = np.median([figure.skull.radius for figure in figures] or [0])
    return [figure for figure in figures if figure.skull.radius >= SUSPECT_RADIUS * usual]


def people_boxes(detections: Sequence[Detection]) -> list[Box]:
    """Without repeats, or the boxes that DETR draws around two people who stand close."""
    found = [each.box for each in detections if each.label == "person" and each.score >= MIN_SCORE]

    def holds_two(box: Box) -> bool:
        parts = [other for other in found if 0.25 < _overlap(other, box) < SAME_BOX]
        return any(_overlap(a, b) < 0.3 and _overlap(a.joined(b), box) > 0.9 for a, b in combinations(parts, 2))

    boxes: list[Box] = []
    for box in found:
        if box.area and not holds_two(box) and all(_overlap(box, other) < SAME_BOX for other in boxes):
            boxes.append(box)
    return boxes


def covered_by(box: Box, frame: Frame) -> Mask:
    return np.asarray(((frame.points >= box[:2]) & (frame.points < box[2:])).all(2))


def _overlap(first: Box, second: Box) -> float:
    return first.clipped(second).area / max(first.joined(second).area, 1)


def _whole_person(outlines: Outlines, box: Box, frame: Frame) -> Mask:
    """SAM's surest answer may be the clothes alone. The whole person is larger, and reaches every side of the box."""
    wanted = Box.around(covered_by(box, frame))
    masks = [cv2.resize(logits, frame.size) > 0 for logits in outlines.logits]
    merits = [_overlap(Box.around(mask), wanted) + mask.sum() / max(wanted.area, 1) for mask in masks]
    best = masks[np.argmax(merits + outlines.scores)]
    return binary_fill_holes(cv2.morphologyEx(best.view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)))


def depth_in(mask: Mask) -> np.ndarray:
    return distance_to(~np.pad(mask, 1))[1:-1, 1:-1]


def _top_disc(mask: Mask) -> Disc:
    """The largest disc inside that touches the top. What is thin, such as a raised hand, is not the top."""
    depth = depth_in(mask)
    row, column = np.argwhere(depth >= 0.18 * depth.max())[0]
    touches = np.arange(len(mask))[:, None] - 1.2 * depth < row - depth[row, column]
    y, x = np.unravel_index((depth * touches).argmax(), depth.shape)
    return Disc(float(x), float(y), max(float(depth[y, x]), 1))


def _headness(features: np.ndarray, masks: Sequence[Mask], frame: Frame) -> list[np.ndarray]:
    """For each person, a map that is about 1 on heads and -1 elsewhere, learnt without that person where others do."""
    grid, tops = features.shape[1::-1], [_top_disc(mask) for mask in masks]
    rows = np.c_[features.reshape(-1, features.shape[2]), np.ones(grid[0] * grid[1], np.float32)]

    def cover(top: Disc, radii: float) -> np.ndarray:
        return resize((top.distances(frame.shape, 0.25) < radii).astype(np.float32), grid).ravel()

    heads = [cover(top, 1) ** 2 for top in tops]
    rest = rows[sum((cover(top, 1.5) for top in tops), np.zeros(len(rows))) < 0.1]
    rest_moments = rest.T @ rest / max(len(rest), 1) + RIDGE * np.eye(rows.shape[1], dtype=np.float32)
    maps = []
    for own in heads:
        weights = sum(heads) - own * (len(heads) > 2)
        weighted = rows.T * (weights / (weights.sum() + 1e-9))
        classifier = np.linalg.solve(weighted @ rows + rest_moments, weighted.sum(1) - rest.sum(0) / max(len(rest), 1))
        maps.append(cv2.resize((rows @ classifier).reshape(features.shape[:2]), frame.size))
    return maps


def _skull(mask: Mask, headness: np.ndarray) -> Disc | None:
    head = mask & (headness > -0.1)
    if not head.any():
        return None
    depth = depth_in(head)
    merit = depth * (gaussian_blur(headness, depth.max() / 2) + 0.5)
    y, x = np.unravel_index(merit.argmax(), merit.shape)
    widest = Disc(float(x), float(y), float(depth[y, x]))
    if widest.radius < 4:
        return None
    above = head & (widest.distances(mask.shape, -1) < 1.3)
    if y - Box.around(above).top > 1.8 * widest.radius:
        # A bowed head sinks into the shoulders, where the widest disc is.
        return _top_disc(above)
    # A head is taller than wide, and the skull is the highest of the discs that fit it.
    fits = (depth > 0.88 * widest.radius) & (widest.distances(mask.shape) < 0.7)
    top = np.argwhere(fits)[0, 0]
    return widest._replace(y=float(y + top) / 2)


def _with_face(skull: Disc, image: Image, faces: FaceFinder) -> tuple[Disc, float]:
    """The skull, and its appeal. A face places it better than an outline does, which tall hair misleads."""
    x, y, radius = skull
    face = faces.find(image, (x, y + FACE_DROP * radius), radius)
    if face is None:
        return skull, 0
    return Disc(x, face.centre[1] - FACE_DROP * face.radius, face.radius), face.appeal


def _same_head(first: Disc, second: Disc) -> bool:
    return bool(np.hypot(first.x - second.x, first.y - second.y) < max(first.radius, second.radius))


def _describe(
    skull: Disc, mask: Mask, picture: Image, features: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A figure's `head_features`, `body_features` and `colours`."""
    head = mask & (skull.distances(mask.shape, 0.25) < 1.3)
    bust = mask & (skull.distances(mask.shape) < 6)

    def features_of(part: Mask) -> np.ndarray:
        cover = resize(part.astype(np.float32), features.shape[1::-1])
        return features[cover >= 0.6 * cover.max()]

    relative = picture[bust]
    counts = np.histogramdd(relative / (relative + 1), COLOUR_BINS, [(0, 1)] * 3)[0]
    colours = gaussian_filter(counts, 0.6)
    body = features_of(bust & ~head if (bust & ~head).any() else head)
    return features_of(head), body, colours / colours.sum()
