"""Outlining what stands in one picture of a scene and not in the others."""

from dataclasses import dataclass

import cv2
import maxflow
import numpy as np

from twinfill.imaging.boxes import Image, Mask

EDGE = 0.12
"""A step in colour, as a part of the contrast, along which an outline comes cheap."""


@dataclass(frozen=True, eq=False)
class Oddity:
    region: Mask
    merit: float
    """The evidence that it holds, less the cost of its outline."""


def mismatch(first: Image, second: Image, slack: int) -> np.ndarray:
    """How far either's colour lies outside all that the other has within `slack` pixels: a slip does not count."""
    square = np.ones((2 * slack + 1,) * 2, np.uint8)

    def beyond(one: Image, other: Image) -> np.ndarray:
        excess = cv2.max(cv2.max(one - cv2.dilate(other, square), cv2.erode(other, square) - one), np.zeros_like(one))
        return np.sqrt(cv2.transform(excess * excess, np.full((1, 3), 1 / 3)))

    return np.maximum(beyond(first, second), beyond(second, first))


def outline(picture: Image, evidence: np.ndarray, stiffness: float) -> list[Oddity]:
    """The regions where `evidence` is mostly positive, bounded by the picture's own edges where it has any."""
    if evidence.max() <= 0:
        return []
    graph = maxflow.GraphFloat()
    nodes, costs = graph.add_grid_nodes(evidence.shape), []
    for axis, structure in enumerate(([[0, 0, 0], [0, 0, 0], [0, 1, 0]], [[0, 0, 0], [0, 0, 1], [0, 0, 0]])):
        step = np.square(_next(picture, axis) - picture).mean(2)
        costs.append(stiffness * (0.1 + 1 / (1 + step / EDGE**2)))
        graph.add_grid_edges(nodes, costs[-1], np.array(structure), symmetric=True)
    graph.add_grid_tedges(nodes, np.maximum(-evidence, 0), np.maximum(evidence, 0))
    graph.maxflow()
    count, labels = cv2.connectedComponents(graph.get_grid_segments(nodes).view(np.uint8), connectivity=4)
    merits = np.bincount(labels.ravel(), evidence.ravel())
    for axis, cost in enumerate(costs):
        beside = _next(labels, axis)
        merits -= np.bincount((labels + beside)[labels != beside], cost[labels != beside], count)
    return [Oddity(labels == label, float(merits[label])) for label in range(1, count)]


def _next(values: np.ndarray, axis: int) -> np.ndarray:
    return values.take(np.arange(1, values.shape[axis] + 1), axis, mode="clip")
