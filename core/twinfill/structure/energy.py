"""The MRF energy of a labelling (Section IV-A)."""

import numpy as np

from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy, grid_edges, number_pixels
from twinfill.imaging.filters import dilate
from twinfill.imaging.jit import compiled
from twinfill.imaging.membrane import membrane
from twinfill.structure.candidates import UNUSABLE
from twinfill.structure.pyramid import PyramidLevel, positions_of
from twinfill.structure.transforms import CHANNELS, Transforms, warp_points

BOUNDARY_WEIGHT = 4.0
"""The paper's alpha, doubled to hold its own against the inner terms."""
EXPECTED_WEIGHT = 2.0
CONSENSUS_WEIGHT = 1.1
CONSENSUS_SHARPNESS = 5.0
SMOOTH_WEIGHT = 0.2
FLAT_WEIGHT = 4.0
"""Of having less texture than the rim, since every other term favours what is flat."""


def energy_of(level: PyramidLevel, transforms: Transforms, expected: np.ndarray) -> LabelEnergy:
    """For the hole's pixels, row by row. `expected` is (transforms, pixels), and each pixel must have a usable one."""
    local = level.local(transforms)
    values = warp_points(level.picture, local, level.inside)
    smooth = membrane(level.picture, level.known)[level.hole]
    inner = _inner_cost(values, expected, smooth)
    data = EXPECTED_WEIGHT * expected + inner + BOUNDARY_WEIGHT * _boundary_cost(level, local)
    return LabelEnergy(np.where(expected < UNUSABLE, data, np.float32(FORBIDDEN)), values, grid_edges(level.hole))


def _boundary_cost(level: PyramidLevel, local: Transforms) -> np.ndarray:
    """Eq. 24: the Gaussian-weighted difference over the known part of the patch around each pixel of the contour."""
    ring = dilate(level.hole, 1) & level.known
    differences = np.abs(warp_points(level.picture, local, positions_of(ring)) - level.picture[ring]) @ np.ones(
        CHANNELS, np.float32
    )
    ids, (x, y) = np.pad(number_pixels(ring), 1, constant_values=-1), level.inside.astype(int).T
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
