"""The MRF energy (eq. 20 to 24), with a data term for the inside of the hole, where the paper has none."""

import numpy as np

from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy, grid_edges, number_pixels
from twinfill.imaging.filters import dilate
from twinfill.imaging.sampling import sample
from twinfill.structure.candidates import UNUSABLE
from twinfill.structure.pyramid import CHANNELS, PyramidLevel, positions_of
from twinfill.structure.transforms import Transforms, apply_each

BOUNDARY_WEIGHT = 5.0
"""The paper's alpha, raised from 2 to hold its own against the inner terms."""
PIECE_RADIUS = 14
"""In a deeper hole the inner terms are scaled down. Lower gives fewer, larger pieces, which suit the rim less."""
EXPECTED_WEIGHT = 2.2
"""Higher takes the rim's favourite at each pixel, at the price of more seams."""
CONSENSUS_WEIGHT = 0.6
"""Higher leaves out what only one label brings, and with it some true detail."""
CONSENSUS_SHARPNESS = 5.0
"""Higher lets the likeliest label alone be the consensus."""


def label_energy(level: PyramidLevel, transforms: Transforms, expected: np.ndarray) -> LabelEnergy:
    """For the hole's pixels, row by row. `expected` is (transforms, pixels), and each pixel must have a usable one."""
    local, usable = level.local(transforms), expected < UNUSABLE
    values = sample(level.picture, apply_each(local, level.inside))
    inner = EXPECTED_WEIGHT * expected + CONSENSUS_WEIGHT * _l1(values - _consensus(values, expected))
    # An area grows faster than its seams, so a deep hole would break into ever more pieces.
    data = BOUNDARY_WEIGHT * _boundary_cost(level, local) + inner * min(PIECE_RADIUS / level.radius, 1)
    return LabelEnergy(np.where(usable, data, np.float32(FORBIDDEN)), values, grid_edges(level.hole))


def _boundary_cost(level: PyramidLevel, local: Transforms) -> np.ndarray:
    """Eq. 24: the Gaussian-weighted difference over the known part of the patch around each pixel of the contour."""
    ring = dilate(level.hole, 1) & level.known
    differences = _l1(sample(level.picture, apply_each(local, positions_of(ring))) - level.picture[ring]).T
    ids, (x, y) = np.pad(number_pixels(ring), 1, constant_values=-1), level.inside.astype(int).T
    cost = np.zeros((len(x), len(local)), np.float32)
    for down, across in np.ndindex(3, 3):
        neighbours = ids[y + down, x + across]
        cost[neighbours >= 0] += 0.5 ** (abs(down - 1) + abs(across - 1)) * differences[neighbours[neighbours >= 0]]
    return cost.T


def _consensus(values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """(pixels, channels): what the likeliest copies agree on."""
    weights = np.exp(np.maximum(CONSENSUS_SHARPNESS * (1 - expected / expected.min(0)), -30))
    return np.einsum("ln,lnc->nc", weights / weights.sum(0), values)


def _l1(differences: np.ndarray) -> np.ndarray:
    return np.abs(differences) @ np.ones(CHANNELS, np.float32)
