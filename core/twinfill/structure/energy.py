"""The MRF energy (eq. 20 to 24), with a data term for the inside of the hole, where the paper has none."""

import numpy as np

from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy, grid_edges, number_pixels
from twinfill.imaging.filters import dilate
from twinfill.structure.candidates import UNUSABLE
from twinfill.structure.pyramid import CHANNELS, TEXTURE, PyramidLevel, interpolate, positions_of
from twinfill.structure.rim_prior import RimPrior
from twinfill.structure.transforms import Transforms, apply_each

BOUNDARY_WEIGHT = 5.0
"""The paper's alpha, raised from 2 to hold its own against the inner terms."""
PIECE_RADIUS = 18
"""In a deeper hole the inner terms are scaled down. Lower gives fewer, larger pieces, which suit the rim less."""
EXPECTED_WEIGHT = 3.0
"""Higher takes the rim's favourite at each pixel, at the price of more seams."""
CONSENSUS_WEIGHT = 0.6
"""Higher leaves out what only one label brings, and with it some true detail."""
CONSENSUS_SHARPNESS = 5.0
"""Higher lets the likeliest label alone be the consensus."""
PRIOR_WEIGHT, CERTAINTY_WEIGHT = 0.2, 0.15
"""Of a colour's distance from the rim's prior, plainly and in its spreads. Higher prefers bland copies."""
MIN_SPREAD = 0.05
FLAT_WEIGHT = 4.0
"""Of having less texture than the rim, since every other term favours what is flat. Higher brings clutter."""


def label_energy(level: PyramidLevel, transforms: Transforms, expected: np.ndarray, prior: RimPrior) -> LabelEnergy:
    """For the hole's pixels, row by row. `expected` is (transforms, pixels), and each pixel must have a usable one."""
    local, usable = level.local(transforms), expected < UNUSABLE
    values = interpolate(level.picture, apply_each(local, level.inside))
    inner = EXPECTED_WEIGHT * expected + CONSENSUS_WEIGHT * _consensus_cost(values, expected)
    inner += _prior_cost(values, prior.at(level.inside))
    # An area grows faster than its seams, so a deep hole would break into ever more pieces.
    data = BOUNDARY_WEIGHT * _boundary_cost(level, local) + inner * min(PIECE_RADIUS / level.radius, 1)
    return LabelEnergy(np.where(usable, data, np.float32(FORBIDDEN)), values, grid_edges(level.hole))


def _boundary_cost(level: PyramidLevel, local: Transforms) -> np.ndarray:
    """Eq. 24: the Gaussian-weighted difference over the known part of the patch around each pixel of the contour."""
    ring = dilate(level.hole, 1) & level.known
    differences = _l1(interpolate(level.picture, apply_each(local, positions_of(ring))) - level.picture[ring]).T
    ids, (x, y) = np.pad(number_pixels(ring), 1, constant_values=-1), level.inside.astype(int).T
    cost = np.zeros((len(x), len(local)), np.float32)
    for down, across in np.ndindex(3, 3):
        neighbours = ids[y + down, x + across]
        cost[neighbours >= 0] += 0.5 ** (abs(down - 1) + abs(across - 1)) * differences[neighbours[neighbours >= 0]]
    return cost.T


def _consensus_cost(values: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """How far each copy is from what the likeliest copies agree on."""
    weights = np.exp(np.maximum(CONSENSUS_SHARPNESS * (1 - expected / expected.min(0)), -30))
    consensus = (weights / weights.sum(0)).T[:, None] @ values.transpose(1, 0, 2)
    return _l1(values - consensus[:, 0])


def _prior_cost(values: np.ndarray, prior: RimPrior) -> np.ndarray:
    differences = values - prior.mean
    flatness = np.maximum(-differences[..., TEXTURE], 0)
    differences[..., TEXTURE] = 0
    return (PRIOR_WEIGHT + CERTAINTY_WEIGHT / (prior.spread + MIN_SPREAD)) * _l1(differences) + FLAT_WEIGHT * flatness


def _l1(differences: np.ndarray) -> np.ndarray:
    return np.abs(differences) @ np.ones(CHANNELS, np.float32)
