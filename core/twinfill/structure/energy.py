"""The MRF energy, and its minimisation by alpha-expansion (Section IV-A)."""

from dataclasses import dataclass

import maxflow
import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.membrane import membrane
from twinfill.structure.candidates import UNUSABLE
from twinfill.structure.pyramid import PyramidLevel, positions_of
from twinfill.structure.transforms import CHANNELS, Transforms, compiled, warp_points

FORBIDDEN = 1e4
"""Stands for the infinite data cost of eq. 23."""
BOUNDARY_WEIGHT = 4.0
"""The paper's alpha, doubled to hold its own against the inner terms."""
EXPECTED_WEIGHT = 2.0
CONSENSUS_WEIGHT = 1.1
CONSENSUS_SHARPNESS = 5.0
SMOOTH_WEIGHT = 0.2
FLAT_WEIGHT = 4.0
"""Of having less texture than the rim, since every other term favours what is flat."""


@dataclass(frozen=True, eq=False)
class LabelEnergy:
    data: np.ndarray
    """(labels, nodes)."""
    values: np.ndarray
    """(labels, nodes, channels): what each label copies to each node."""
    edges: np.ndarray
    """(edges, 2) neighbouring nodes."""

    def of(self, labels: np.ndarray) -> float:
        own, other = (self.values[labels[self.edges[:, side], None], self.edges] for side in (0, 1))
        return float(self.data[labels, np.arange(len(labels))].sum(dtype=float) + np.abs(own - other).sum(dtype=float))

    def expanded(self, labels: np.ndarray, label: int) -> np.ndarray:
        """The best labelling in which each node keeps its label or takes `label`."""
        nodes, gains, pairs, capacities = _move(self.data, self.values, self.edges, labels, label)
        if not (gains > 0).any():
            return labels
        graph = maxflow.GraphFloat(len(nodes), capacities.shape[1])
        ids = graph.add_nodes(len(nodes))
        graph.add_edges(pairs[0], pairs[1], capacities[0], capacities[1])
        graph.add_grid_tedges(ids, np.maximum(-gains, 0), np.maximum(gains, 0))
        graph.maxflow()
        labels = labels.copy()
        labels[nodes[graph.get_grid_segments(ids)]] = label
        return labels

    def minimised(self) -> np.ndarray:
        """One sweep: a second changes little."""
        labels = self.data.argmin(0)
        usage = np.bincount(labels, minlength=len(self.data))
        order = np.argsort(-usage, kind="stable")
        # Starting from whole regions, and not from each node's own best, leaves the cuts less to undo.
        labels = order[(self.data[order] < FORBIDDEN).argmax(0)]
        for label in [*order[1:], *order[:3]]:
            labels = self.expanded(labels, int(label))
        return labels


@compiled
def _seam(values: np.ndarray, p: int, q: int, first: int, second: int) -> float:
    """Eq. 21 and 22. It is a metric on labels, so every move is a cut."""
    total = 0.0
    if first != second:
        for channel in range(CHANNELS):
            total += abs(values[first, p, channel] - values[second, p, channel])
            total += abs(values[first, q, channel] - values[second, q, channel])
    return total


@compiled
def _move(
    data: np.ndarray, values: np.ndarray, edges: np.ndarray, labels: np.ndarray, label: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The nodes that may take `label`, what each would gain by it, and the edges between them."""
    ids, nodes, gains, free = np.empty(len(labels), np.int32), np.empty(len(labels), np.int32), np.empty(len(labels)), 0
    for node in range(len(labels)):
        ids[node] = -1
        if labels[node] != label and data[label, node] < FORBIDDEN:
            ids[node], nodes[free], gains[free] = free, node, data[labels[node], node] - data[label, node]
            free += 1
    pairs, capacities, count = np.empty((2, len(edges)), np.int32), np.empty((2, len(edges))), 0
    for edge in range(len(edges)):
        p, q = edges[edge, 0], edges[edge, 1]
        if ids[p] < 0 and ids[q] < 0:
            continue
        now = _seam(values, p, q, labels[p], labels[q])
        p_moves, q_moves = _seam(values, p, q, label, labels[q]), _seam(values, p, q, labels[p], label)
        if ids[q] < 0:
            gains[ids[p]] += now - p_moves
        elif ids[p] < 0:
            gains[ids[q]] += now - q_moves
        else:
            gains[ids[p]] += (now - p_moves + q_moves) / 2
            gains[ids[q]] += (now + p_moves - q_moves) / 2
            pairs[0, count], pairs[1, count] = ids[p], ids[q]
            capacities[0, count] = capacities[1, count] = max(p_moves + q_moves - now, 0.0) / 2
            count += 1
    return nodes[:free], gains[:free], pairs[:, :count], capacities[:, :count]


def energy_of(level: PyramidLevel, transforms: Transforms, expected: np.ndarray) -> LabelEnergy:
    """For the hole's pixels, row by row. `expected` is (transforms, pixels), and each pixel must have a usable one."""
    local = level.local(transforms)
    values = warp_points(level.picture, local, level.inside)
    smooth = membrane(level.picture, level.known)[level.hole]
    inner = _inner_cost(values, expected, smooth)
    data = EXPECTED_WEIGHT * expected + inner + BOUNDARY_WEIGHT * _boundary_cost(level, local)
    return LabelEnergy(np.where(expected < UNUSABLE, data, np.float32(FORBIDDEN)), values, _edges(level.hole))


def _numbered(mask: np.ndarray) -> np.ndarray:
    numbers = np.full(mask.shape, -1, np.int32)
    numbers[mask] = np.arange(np.count_nonzero(mask))
    return numbers


def _edges(hole: np.ndarray) -> np.ndarray:
    ids = _numbered(hole)
    across, down = hole[:, :-1] & hole[:, 1:], hole[:-1] & hole[1:]
    return np.c_[np.r_[ids[:, :-1][across], ids[:-1][down]], np.r_[ids[:, 1:][across], ids[1:][down]]]


def _boundary_cost(level: PyramidLevel, local: Transforms) -> np.ndarray:
    """Eq. 24: the Gaussian-weighted difference over the known part of the patch around each pixel of the contour."""
    ring = dilate(level.hole, 1) & level.known
    differences = np.abs(warp_points(level.picture, local, positions_of(ring)) - level.picture[ring]) @ np.ones(
        CHANNELS, np.float32
    )
    ids, (x, y) = np.pad(_numbered(ring), 1, constant_values=-1), level.inside.astype(int).T
    cost = np.zeros((len(x), len(local)), np.float32)
    for down, across in np.ndindex(3, 3):
        neighbours = ids[y + down, x + across]
        cost[neighbours >= 0] += 0.5 ** (abs(down - 1) + abs(across - 1)) * differences.T[neighbours[neighbours >= 0]]
    return cost.T


@compiled
def _inner_cost(values: np.ndarray, expected: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """How far each copy is from what the likeliest copies agree on, and from the rim's colours carried inwards.

    An object that only one transform brings is far from both, so it is not pasted.
    """
    labels, nodes = expected.shape
    cost, mean = np.empty((labels, nodes), np.float32), np.empty(CHANNELS, np.float32)
    for node in range(nodes):
        least, total = UNUSABLE, 0.0
        for label in range(labels):
            least = min(least, expected[label, node])
        mean[:] = 0
        for label in range(labels):
            if expected[label, node] < UNUSABLE:
                weight = np.exp(CONSENSUS_SHARPNESS * (1 - expected[label, node] / least))
                total += weight
                for channel in range(CHANNELS):
                    mean[channel] += weight * values[label, node, channel]
        for label in range(labels):
            apart = 0.0
            for channel in range(CHANNELS):
                apart += CONSENSUS_WEIGHT * abs(values[label, node, channel] - mean[channel] / total)
            for channel in range(3):
                apart += SMOOTH_WEIGHT * abs(values[label, node, channel] - smooth[node, channel])
            cost[label, node] = apart + FLAT_WEIGHT * max(smooth[node, 3] - values[label, node, 3], 0)
    return cost
