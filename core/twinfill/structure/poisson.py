"""Poisson fusion, as a smooth offset to add to the copied pixels. It is solved coarse to fine."""

import numpy as np

from twinfill.imaging.expansion import number_pixels
from twinfill.imaging.filters import resize
from twinfill.imaging.jit import compiled
from twinfill.imaging.regression import cauchy
from twinfill.structure.labelling import Labelling
from twinfill.structure.pyramid import PyramidLevel, at

SIDES = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])
FIRST_SWEEPS, SWEEPS = 60, 10
"""On the coarsest level, and on each that starts from another's answer. Fewer leave part of a step near its seam."""
OVER_RELAXATION = 1.7
MAX_STEP = 0.15
"""A larger step at a seam is an edge that does not meet, and binds less. Higher hides more seams, and smears more."""
SCREENING = 0.001
"""Draws the offset to zero far from any seam. More keeps the copies' own colours, and loses a slope of light."""


def poisson_offset(labelling: Labelling, coarser: np.ndarray | None) -> np.ndarray:
    """(h, w, 4) over the level. With it, the fill has the gradients of its copies and meets the rim."""
    level = labelling.level
    linked = _neighbours(level, level.hole | level.known, False)
    seams = linked & (_neighbours(level, labelling.chosen, 0) != labelling.chosen[level.hole][:, None])
    nodes, sides = np.nonzero(seams)
    own, other = level.inside[nodes], level.inside[nodes] + SIDES[sides]
    # The step is measured on both sides of an inner seam, and on the known side of the rim.
    steps = labelling.copies(other, other) - labelling.copies(own, other)
    inner = at(level.hole, other)
    steps[inner] = (steps + labelling.copies(other, own) - labelling.copies(own, own))[inner] / 2
    offset = np.zeros_like(level.picture)
    if coarser is not None:
        offset[level.hole] = resize(coarser, level.frame.size)[level.hole]
    left = steps + at(offset, other) - at(offset, own)
    links = linked.astype(np.float32)
    links[nodes, sides] = cauchy(np.square(left[:, :3]).mean(1) / MAX_STEP**2) ** 2
    pulls = np.stack([np.bincount(nodes, links[nodes, sides] * channel, len(links)) for channel in steps.T[:3]], 1)
    totals = links @ np.ones((4, 1), np.float32) + SCREENING
    # The last row stays zero. It is what the number -1, of a pixel outside the hole, reads.
    values = np.vstack([offset[level.hole][:, :3], np.zeros(3, np.float32)])
    neighbours, sweeps = _neighbours(level, number_pixels(level.hole), -1), FIRST_SWEEPS if coarser is None else SWEEPS
    _relax(values, neighbours, links / totals, (pulls / totals).astype(np.float32), sweeps)
    offset[level.hole, :3] = values[:-1]
    return offset


def _neighbours(level: PyramidLevel, values: np.ndarray, beyond: int) -> np.ndarray:
    """(hole pixels, 4): the values at each one's `SIDES`, and `beyond` outside the level."""
    padded, width = np.pad(values, 1, constant_values=beyond), values.shape[1] + 2
    return padded.take(np.flatnonzero(np.pad(level.hole, 1))[:, None] + SIDES @ (1, width))


@compiled
def _relax(values: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, pulls: np.ndarray, sweeps: int) -> None:
    """Successive over-relaxation, in place."""
    for _ in range(sweeps):
        for n in range(len(neighbours)):
            red, green, blue = pulls[n, 0], pulls[n, 1], pulls[n, 2]
            for side in range(4):
                other, weight = neighbours[n, side], weights[n, side]
                red += weight * values[other, 0]
                green += weight * values[other, 1]
                blue += weight * values[other, 2]
            values[n, 0] += np.float32(OVER_RELAXATION) * (red - values[n, 0])
            values[n, 1] += np.float32(OVER_RELAXATION) * (green - values[n, 1])
            values[n, 2] += np.float32(OVER_RELAXATION) * (blue - values[n, 2])
