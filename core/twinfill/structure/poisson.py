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
"""Nearer 2 spreads a step faster, and rings."""
MAX_STEP = 0.2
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
    # Steps add up over many seams, but must not take a pixel beyond all that touches the hole.
    copies = labelling.copies(level.inside, level.inside)[:, :3]
    rim = np.r_[at(level.picture, other[~inner])[:, :3], np.full((1, 3), np.nan)]
    room = [extreme.reduce(rim) - copies for extreme in (np.fmin, np.fmax)]
    offset[level.hole, :3] = values[:-1].clip(np.fmin(room[0], 0), np.fmax(room[1], 0))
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
            for channel in range(3):
                mean = pulls[n, channel]
                for side in range(4):
                    mean += weights[n, side] * values[neighbours[n, side], channel]
                values[n, channel] += np.float32(OVER_RELAXATION) * (mean - values[n, channel])
