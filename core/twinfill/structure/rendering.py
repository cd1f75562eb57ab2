"""Drawing a labelling at any points, from the target's own pixels."""

import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled
from twinfill.imaging.resampling import resample_outside
from twinfill.imaging.sampling import sample
from twinfill.structure.labelling import UNLABELLED, Labelling
from twinfill.structure.pyramid import MaskedPhoto, at, mask_at
from twinfill.structure.transforms import apply_picked

BATCH = 30_000
"""Points at a time: enough to hide Python's overhead, and few enough to stay in the processor's cache."""
FEATHER = 1.5
"""Labels fade into each other over so many of the level's pixels, each side of a seam. More ghosts fine texture."""
TAPS = 9
FAINTEST = 0.08
"""A label with less of the weight than this is not worth a read."""


def copy_colours(
    photo: MaskedPhoto, labelling: Labelling, offset: np.ndarray, points: Positions, spacing: float
) -> np.ndarray:
    """(n, 3): what the labels copy to each point of the photo, plus Poisson fusion's `offset`."""
    level, colours = labelling.level, np.empty((len(points), 3), np.float32)
    for start in range(0, len(points), BATCH):
        batch, out = np.ascontiguousarray(points[start : start + BATCH], np.float32), colours[start : start + BATCH]
        cells = transform_points(level.frame.from_photo, batch)
        out[:], copied = _feathered(photo, labelling, batch, cells, spacing)
        out += level.white * sample(offset, cells)[:, :3]
        out[~copied] = level.white * sample(level.picture, cells[~copied])[:, :3]
        # Where fusion has already met the photo, or the photo shows a fringe, there is no step left to measure.
        settled = np.flatnonzero(~(at(photo.hole, batch) if photo.fringe else at(level.hole, cells)))
        own, readable = resample_outside(photo.pixels, photo.hole, batch[settled], spacing)
        out[settled[readable]] = own[readable]
    return colours


def _feathered(
    photo: MaskedPhoto, labelling: Labelling, points: Positions, cells: Positions, spacing: float
) -> tuple[np.ndarray, Mask]:
    """A mix of what the labels around each point copy to it, and whether they copy anything."""
    owners, labels = np.empty((2, TAPS * len(points)), np.int32)
    weights = np.empty(len(owners), np.float32)
    count = _list_labels(labelling.widened, labelling.seams, cells, owners, labels, weights)
    sources = apply_picked(labelling.transforms, labels[:count], points.take(owners[:count], 0))
    means, totals = np.zeros((len(points), 3), np.float32), np.zeros(len(points), np.float32)
    _average(*resample_outside(photo.pixels, photo.barred, sources, spacing), owners, weights, means, totals)
    return means, totals > 0


@compiled
def _list_labels(
    chosen: np.ndarray, seams: Mask, cells: Positions, owners: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> int:
    """Each label that has a say at each point, once, with its weight under a tent. Gives their number."""
    (height, width), count = chosen.shape, 0
    for n in range(len(cells)):
        x, y, first, total = int(np.rint(cells[n, 0])), int(np.rint(cells[n, 1])), count, 0.0
        reach = int(mask_at(seams, x, y))
        for row in range(y - reach, y + reach + 1):
            for column in range(x - reach, x + reach + 1):
                label, slot = chosen[min(max(row, 0), height - 1), min(max(column, 0), width - 1)], first
                while slot < count and labels[slot] != label:
                    slot += 1
                if slot == count:
                    labels[slot], weights[slot], count = label, 0, count + 1
                weight = (FEATHER - abs(column - cells[n, 0])) * (FEATHER - abs(row - cells[n, 1]))
                weights[slot] += weight
                total += weight
        last, count = count, first
        for slot in range(first, last):
            if labels[slot] != UNLABELLED and weights[slot] > FAINTEST * total:
                owners[count], labels[count], weights[count] = n, labels[slot], weights[slot] - FAINTEST * total
                count += 1
    return count


@compiled
def _average(
    colours: np.ndarray, readable: Mask, owners: np.ndarray, weights: np.ndarray, means: np.ndarray, totals: np.ndarray
) -> None:
    for n in range(len(colours)):
        if readable[n]:
            owner = owners[n]
            totals[owner] += weights[n]
            for channel in range(3):
                means[owner, channel] += (colours[n, channel] - means[owner, channel]) * (weights[n] / totals[owner])
