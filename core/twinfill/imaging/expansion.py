"""Choosing one of several pictures at each pixel, with seams where they agree: alpha-expansion on graph cuts."""

from dataclasses import dataclass

import maxflow
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.jit import compiled, jitable

FORBIDDEN = 1e4
"""Stands for an infinite data cost."""
REVISITS = 3
"""The commonest labels are expanded again after the sweep. A whole second sweep changes little."""


@dataclass(frozen=True, eq=False)
class LabelEnergy:
    """A seam between two nodes costs the L1 difference of its two labels' values, at both (Kwatra et al., 2003)."""

    data: np.ndarray
    """(labels, nodes) float32."""
    values: np.ndarray
    """(labels, nodes, channels) float32: what each label puts at each node."""
    edges: np.ndarray
    """(edges, 2) int32: neighbouring nodes."""

    def of(self, labels: np.ndarray) -> float:
        own, other = (self.values[labels[self.edges[:, side], None], self.edges] for side in (0, 1))
        return float(self.data[labels, np.arange(len(labels))].sum(dtype=float) + np.abs(own - other).sum(dtype=float))

    def expanded(self, labels: np.ndarray, label: int) -> np.ndarray:
        """The best labelling in which each node keeps its label or takes `label`."""
        free = (labels != label) & (self.data[label] < FORBIDDEN)
        nodes, ids = np.flatnonzero(free), number_pixels(free)
        gains = (self.data[labels[nodes], nodes] - self.data[label, nodes]).astype(float)
        pairs, capacities = np.empty((2, len(self.edges)), np.int32), np.empty(len(self.edges))
        count = _add_seams(self.values, self.edges, labels, label, ids, gains, pairs, capacities)
        if not (gains > 0).any():
            return labels
        graph = maxflow.GraphFloat(len(nodes), count)
        ids = graph.add_nodes(len(nodes))
        graph.add_edges(*pairs[:, :count], capacities[:count], capacities[:count])
        graph.add_grid_tedges(ids, np.maximum(-gains, 0), np.maximum(gains, 0))
        graph.maxflow()
        labels = labels.copy()
        labels[nodes[graph.get_grid_segments(ids)]] = label
        return labels

    def minimised(self) -> np.ndarray:
        """Each node's label. Every node must have one that is not forbidden."""
        usage = np.bincount(self.data.argmin(0), minlength=len(self.data))
        order = np.argsort(-usage, kind="stable")
        # Starting from whole regions, and not from each node's own best, leaves the cuts less to undo.
        labels = order[(self.data[order] < FORBIDDEN).argmax(0)]
        for label in [*order[1:], *order[:REVISITS]]:
            labels = self.expanded(labels, int(label))
        return labels


def number_pixels(mask: Mask) -> np.ndarray:
    """int32 of the mask's shape: its set pixels counted row by row, and -1 elsewhere."""
    numbers = np.full(mask.shape, -1, np.int32)
    numbers[mask] = np.arange(np.count_nonzero(mask))
    return numbers


def grid_edges(mask: Mask) -> np.ndarray:
    """The edges between a mask's 4-connected pixels, as `number_pixels` counts them."""
    ids = number_pixels(mask)
    across, down = mask[:, :-1] & mask[:, 1:], mask[:-1] & mask[1:]
    return np.c_[np.r_[ids[:, :-1][across], ids[:-1][down]], np.r_[ids[:, 1:][across], ids[1:][down]]]


@jitable
def _seam_cost(values: np.ndarray, p: int, q: int, first: int, second: int) -> float:
    """A metric on labels, so every move is a cut."""
    total = 0.0
    if first != second:
        for channel in range(values.shape[2]):
            total += abs(values[first, p, channel] - values[second, p, channel])
            total += abs(values[first, q, channel] - values[second, q, channel])
    return total


@compiled
def _add_seams(
    values: np.ndarray,
    edges: np.ndarray,
    labels: np.ndarray,
    label: int,
    ids: np.ndarray,
    gains: np.ndarray,
    pairs: np.ndarray,
    capacities: np.ndarray,
) -> int:
    """Add the seams' part to the free nodes' gains, list the edges between those nodes, and count them."""
    count = 0
    for edge in range(len(edges)):
        p, q = edges[edge, 0], edges[edge, 1]
        if ids[p] < 0 and ids[q] < 0:
            continue
        now = _seam_cost(values, p, q, labels[p], labels[q])
        p_moves = _seam_cost(values, p, q, label, labels[q])
        q_moves = p_moves if labels[p] == labels[q] else _seam_cost(values, p, q, labels[p], label)
        if ids[q] < 0:
            gains[ids[p]] += now - p_moves
        elif ids[p] < 0:
            gains[ids[q]] += now - q_moves
        else:
            gains[ids[p]] += (now - p_moves + q_moves) / 2
            gains[ids[q]] += (now + p_moves - q_moves) / 2
            pairs[0, count], pairs[1, count] = ids[p], ids[q]
            capacities[count] = max(p_moves + q_moves - now, 0.0) / 2
            count += 1
    return count
