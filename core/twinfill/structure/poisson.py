"""Poisson fusion, as a smooth offset to add to the copied pixels. It is solved coarse to fine."""

import numpy as np

from twinfill.imaging.expansion import number_pixels
from twinfill.imaging.filters import resize
from twinfill.imaging.jit import compiled
from twinfill.imaging.regression import cauchy
from twinfill.imaging.sampling import sample_mask
from twinfill.structure.labelling import Labelling
from twinfill.structure.pyramid import CHANNELS, at

SIDES = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]], np.float32)
FIRST_SWEEPS, SWEEPS = 60, 10
"""On the coarsest level, and on each that starts from another's answer. Fewer leave part of a step near its seam."""
OVER_RELAXATION = 1.7
"""Nearer 2 spreads a step faster, and rings."""
MAX_STEP = 0.2
"""A larger step at a seam is an edge that does not meet, and binds less. Higher hides more seams, and smears more."""
SCREENING = 0.001
"""Draws the offset to zero far from any seam. More keeps the copies' own colours, and loses a slope of light."""


def poisson_offset(labelling: Labelling, coarser: np.ndarray | None) -> np.ndarray:
    """(h, w, 4) over the level. With it, the fill has the gradients of its copies and meets the rim."""
    level, points = labelling.level, labelling.level.inside
    around = points + SIDES[:, None]
    linked, neighbours = sample_mask(level.hole | level.known, around), at(number_pixels(level.hole), around)
    sides, nodes = np.nonzero(linked & (at(labelling.chosen, around) != at(labelling.chosen, points)))
    own, other, across = points.take(nodes, 0), around[sides, nodes], neighbours[sides, nodes]
    # The step is measured on both sides of an inner seam, and on the known side of the rim.
    copies, beyond, inner = labelling.copies(points, points), labelling.copies(other, other), across >= 0
    steps = beyond - labelling.copies(own, other)
    steps = np.where(inner[:, None], (steps + labelling.copies(other, own) - copies.take(nodes, 0)) / 2, steps)
    # The last row stays zero. It is what the number -1, of a pixel outside the hole, reads.
    values = np.zeros((len(points) + 1, CHANNELS), np.float32)
    if coarser is not None:
        values[:-1] = at(resize(coarser, level.frame.size), points)
    left = steps + values.take(across, 0) - values.take(nodes, 0)
    links = linked.astype(np.float32)
    links[sides, nodes] = cauchy(np.square(left[:, :3]).mean(1) / MAX_STEP**2) ** 2
    pulls = np.stack([np.bincount(nodes, links[sides, nodes] * channel, len(points)) for channel in steps.T[:3]])
    totals, sweeps = links.sum(0) + SCREENING, FIRST_SWEEPS if coarser is None else SWEEPS
    _relax(values, neighbours, links / totals, (pulls / totals).astype(np.float32), sweeps)
    # Steps add up over many seams, but must not take a pixel beyond all that touches the hole.
    rim = np.r_[beyond[~inner], np.full((1, CHANNELS), np.nan, np.float32)]
    offset = np.zeros(level.picture.shape, np.float32)
    lowest, highest = np.fmin(np.fmin.reduce(rim), copies), np.fmax(np.fmax.reduce(rim), copies)
    offset.reshape(-1, CHANNELS)[np.flatnonzero(level.hole)] = values[:-1].clip(lowest - copies, highest - copies)
    return offset


@compiled
def _relax(values: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, pulls: np.ndarray, sweeps: int) -> None:
    """Successive over-relaxation, in place."""
    for _ in range(sweeps):
        for n in range(neighbours.shape[1]):
            red, green, blue = pulls[0, n], pulls[1, n], pulls[2, n]
            for side in range(4):
                weight, other = weights[side, n], neighbours[side, n]
                red += weight * values[other, 0]
                green += weight * values[other, 1]
                blue += weight * values[other, 2]
            for channel, mean in enumerate((red, green, blue)):
                values[n, channel] += np.float32(OVER_RELAXATION) * (mean - values[n, channel])
