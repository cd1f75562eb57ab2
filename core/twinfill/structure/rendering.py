"""Drawing a labelling at any points, from the target's own pixels."""

import numpy as np

from twinfill.imaging.geometry import Positions, pixel_grid, transform_points
from twinfill.imaging.resampling import resample_outside
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.structure.labelling import UNLABELLED, Labelling
from twinfill.structure.pyramid import MaskedPhoto, at
from twinfill.structure.transforms import apply_picked

BATCH = 30_000
"""Points at a time: enough to hide Python's overhead, and few enough to stay in the processor's cache."""
FEATHER = 1.5
"""Labels fade into each other over so many of the level's pixels, each side of a seam. More ghosts fine texture."""
AROUND = pixel_grid((3, 3)).reshape(-1, 1, 2) - 1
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
        out[:], copied = _read(photo, labelling, at(labelling.widened, cells), batch, spacing)
        seam = np.flatnonzero(sample_mask(labelling.seams, cells))
        out[seam], copied[seam] = _feathered(photo, labelling, batch[seam], cells[seam], spacing)
        out += level.white * sample(offset, cells)[:, :3]
        out[~copied] = level.white * sample(level.picture, cells[~copied])[:, :3]
        # Where fusion has already met the photo, or the photo shows a fringe, there is no step left to measure.
        settled = np.flatnonzero(~(at(photo.hole, batch) if photo.fringe else at(level.hole, cells)))
        own, readable = resample_outside(photo.pixels, photo.hole, batch[settled], spacing)
        out[settled[readable]] = own[readable]
    return colours


def _read(
    photo: MaskedPhoto, labelling: Labelling, labels: np.ndarray, points: Positions, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """What each label copies to its point, and whether it copies anything."""
    sources = apply_picked(np.r_[labelling.transforms, np.eye(3)[None]], labels, points)
    colours, readable = resample_outside(photo.pixels, photo.barred, sources, spacing)
    return colours, readable & (labels != UNLABELLED)


def _feathered(
    photo: MaskedPhoto, labelling: Labelling, points: Positions, cells: Positions, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """`_read` for a mix of the labels around each point, each of which is read once."""
    taps = np.rint(cells) + AROUND
    labels, tent = at(labelling.widened, taps), FEATHER - np.abs(taps - cells)
    weights = tent[..., 0] * tent[..., 1] / (tent[..., 0] * tent[..., 1]).sum(0)
    for tap in range(len(taps) - 1):
        shared = weights[tap + 1 :] * (labels[tap + 1 :] == labels[tap])
        weights[tap] += shared.sum(0)
        weights[tap + 1 :] -= shared
    chosen = np.nonzero(weights > FAINTEST)
    colours, readable = _read(photo, labelling, labels[chosen], points[chosen[1]], spacing)
    weights = (weights[chosen] - FAINTEST) * readable
    *sums, total = (np.bincount(chosen[1], weights * each, len(points)) for each in (*colours.T, 1))
    return np.stack(sums, 1) / np.maximum(total, 1e-9)[:, None], total > 0
