"""Tidying masks, and taking them apart into connected regions."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import maxflow
import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import distance_to

EDGE = 12.0
"""A step in colour, in levels, along which an outline comes cheap."""


@dataclass(frozen=True, eq=False)
class Region:
    """Some pixels of a frame. Its mask covers only its box, so that many small ones cost little."""

    box: Box
    mask: Mask

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    def values(self, picture: np.ndarray) -> np.ndarray:
        return picture[self.box.slices][self.mask]

    def paint(self, canvas: Mask) -> None:
        canvas[self.box.slices] |= self.mask

    def padded(self, margin: int, within: Box) -> "Region":
        return self.padded_to(self.box.grown(margin).clipped(within))

    def padded_to(self, box: Box) -> "Region":
        mask = np.zeros(box.size[::-1], bool)
        mask[self.box.within(box).slices] = self.mask
        return Region(box, mask)

    def joined(self, other: "Region") -> "Region":
        box = self.box.joined(other.box)
        return Region(box, self.padded_to(box).mask | other.padded_to(box).mask)

    def is_near(self, other: "Region", reach: int) -> bool:
        around = self.padded_to(self.box.grown(reach))
        shared = around.box.clipped(other.box)
        own, theirs = shared.within(around.box).slices, shared.within(other.box).slices
        return shared.area > 0 and bool((grown(around.mask, reach)[own] & other.mask[theirs]).any())

    def trimmed(self) -> "Region":
        tight = Box.around(self.mask)
        return Region(tight.shifted(*self.box[:2]), self.mask[tight.slices].copy())


def regions(mask: Mask, min_area: float = 1) -> Iterator[Region]:
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    for label in range(1, count):
        left, top, width, height, area = stats[label].tolist()
        if area >= min_area:
            box = Box(left, top, left + width, top + height)
            yield Region(box, labels[box.slices] == label)


def union(found: list[Region], shape: tuple[int, ...]) -> Mask:
    canvas = np.zeros(shape, bool)
    for region in found:
        region.paint(canvas)
    return canvas


def connected_to(seeds: Mask, mask: Mask) -> Mask:
    """The regions of `mask` that hold a seed."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    seeded = np.zeros(count, bool)
    seeded[labels[seeds]] = True
    return seeded[labels] & mask


def opened(mask: Mask, side: int) -> Mask:
    """Without what is thinner than `side`."""
    square = np.ones((side, side), np.uint8)
    # An even square is off centre, so the second pass must lean the other way.
    return cv2.dilate(cv2.erode(mask.view(np.uint8), square), square, anchor=((side - 1) // 2,) * 2) > 0


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _disc(radius)) > 0


def solid(mask: Mask, radius: int, max_gap: float = np.inf) -> Mask:
    """With its narrow bays closed, and the gaps that it encloses filled up to an area of `max_gap`."""
    closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, _disc(radius))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - closed, connectivity=4)
    corner, size = stats[:, :2], stats[:, 2:4]
    enclosed = (corner > 0).all(1) & (corner + size < mask.shape[::-1]).all(1)
    filled = enclosed & (stats[:, cv2.CC_STAT_AREA] <= max_gap)
    filled[0] = True
    return filled[labels]


def thickness(mask: Mask) -> float:
    return 2 * float(np.percentile(distance_to(~np.pad(mask, 1))[1:-1, 1:-1][mask], 95))


def cut_out(image: np.ndarray, evidence: np.ndarray, stiffness: float) -> Mask:
    """Where `evidence` is mostly positive, bounded by the uint8 picture's own edges (Boykov and Jolly, 2001)."""
    found = np.zeros(evidence.shape, bool)
    box = Box.around(evidence > 0)
    if not box.area:
        return found
    part = box.grown(4).clipped(Box.of(found)).slices
    picture, graph = image[part].astype(np.float32), maxflow.GraphFloat()
    nodes = graph.add_grid_nodes(picture.shape[:2])
    for axis, structure in enumerate(([[0, 0, 0], [0, 0, 0], [0, 1, 0]], [[0, 0, 0], [0, 0, 1], [0, 0, 0]])):
        step = np.square(np.roll(picture, -1, axis) - picture) @ np.full(3, 1 / 3, np.float32)
        graph.add_grid_edges(nodes, stiffness * (0.1 + 1 / (1 + step / EDGE**2)), np.array(structure), symmetric=True)
    graph.add_grid_tedges(nodes, np.maximum(-evidence[part], 0), np.maximum(evidence[part], 0))
    graph.maxflow()
    found[part] = graph.get_grid_segments(nodes)
    return found


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
