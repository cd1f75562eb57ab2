"""The terms of the energy (eq. 20 to 24), with a data term for the inside of the hole, where the paper has none."""

import numpy as np

from twinfill.imaging.filters import dilate
from twinfill.imaging.membrane import membrane
from twinfill.structure.expansion import FORBIDDEN, Energy
from twinfill.structure.level import Level, positions_of
from twinfill.structure.lookup import CHANNELS, compiled, copies
from twinfill.structure.pool import UNUSABLE
from twinfill.structure.transforms import Transforms

BOUNDARY_WEIGHT = 4.0
"""The paper's alpha, doubled to hold its own against the inner terms."""
EXPECTED_WEIGHT = 2.0
CONSENSUS_WEIGHT = 1.1
CONSENSUS_SHARPNESS = 5.0
SMOOTH_WEIGHT = 0.2
FLAT_WEIGHT = 4.0
"""Of having less texture than the rim, since every other term favours what is flat."""


def energy_of(level: Level, transforms: Transforms, expected: np.ndarray) -> Energy:
    """For the hole's pixels, row by row. `expected` is (transforms, pixels), and each pixel must have a usable one."""
    local = level.local(transforms)
    values = copies(level.picture, local, level.inside)
    smooth = membrane(level.picture, level.known)[level.hole]
    inner = _inner_cost(values, expected, smooth)
    data = EXPECTED_WEIGHT * expected + inner + BOUNDARY_WEIGHT * _boundary_cost(level, local)
    return Energy(np.where(expected < UNUSABLE, data, np.float32(FORBIDDEN)), values, _edges(level.hole))


def _numbered(mask: np.ndarray) -> np.ndarray:
    numbers = np.full(mask.shape, -1, np.int32)
    numbers[mask] = np.arange(np.count_nonzero(mask))
    return numbers


def _edges(hole: np.ndarray) -> np.ndarray:
    ids = _numbered(hole)
    across, down = hole[:, :-1] & hole[:, 1:], hole[:-1] & hole[1:]
    return np.c_[np.r_[ids[:, :-1][across], ids[:-1][down]], np.r_[ids[:, 1:][across], ids[1:][down]]]


def _boundary_cost(level: Level, local: Transforms) -> np.ndarray:
    """Eq. 24: the Gaussian-weighted difference over the known part of the patch around each pixel of the contour."""
    ring = dilate(level.hole, 1) & level.known
    differences = np.abs(copies(level.picture, local, positions_of(ring)) - level.picture[ring]) @ np.ones(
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
