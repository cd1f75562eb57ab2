"""Minimising the energy of eq. 20 by alpha-expansion."""

from dataclasses import dataclass

import maxflow
import numpy as np

from twinfill.structure.lookup import CHANNELS, compiled

FORBIDDEN = 1e4
"""Stands for the infinite data cost of eq. 23."""


@dataclass(frozen=True, eq=False)
class Energy:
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
