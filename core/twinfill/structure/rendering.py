"""Drawing a labelling at any points, from the target's own pixels."""

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled
from twinfill.imaging.resampling import resample_outside
from twinfill.structure.labelling import Labelling
from twinfill.structure.pyramid import MaskedPhoto, at, bilinear
from twinfill.structure.transforms import Transforms, transform_point

BATCH = 50_000
"""Points at a time: enough to hide Python's overhead, and few enough to stay in the processor's cache."""
FEATHER = 1.5
"""Labels fade into each other over so many of the level's pixels, each side of a seam. More ghosts fine texture."""
WINDOW = 3
"""The side of the square of the level's pixels that the feather covers."""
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
        owners, sources, weights = _feathered_sources(labelling, batch, cells)
        copies, readable = resample_outside(photo.pixels, photo.barred, sources, spacing)
        _blend(owners, copies, weights * readable, cells, level.picture, offset, level.white, out)
        # Where fusion has already met the photo, or the photo shows a fringe, there is no step left to measure.
        settled = np.flatnonzero(~(at(photo.hole, batch) if photo.fringe else at(level.hole, cells)))
        own, readable = resample_outside(photo.pixels, photo.hole, batch[settled], spacing)
        out[settled[readable]] = own[readable]
    return colours


def _feathered_sources(
    labelling: Labelling, points: Positions, cells: Positions
) -> tuple[np.ndarray, Positions, np.ndarray]:
    """For each label near each point: the point's number, where the label reads the photo, and its weight."""
    most = WINDOW**2 * len(points)
    owners, sources, weights = np.empty(most, np.int32), np.empty((most, 2), np.float32), np.empty(most, np.float32)
    near = np.empty(WINDOW**2, np.int32)
    count = _list_sources(labelling.chosen, labelling.transforms, points, cells, near, owners, sources, weights)
    return owners[:count], sources[:count], weights[:count]


@compiled
def _list_sources(
    chosen: np.ndarray,
    transforms: Transforms,
    points: Positions,
    cells: Positions,
    near: np.ndarray,
    owners: np.ndarray,
    sources: Positions,
    weights: np.ndarray,
) -> int:
    count = 0
    for n in range(len(points)):
        x, y = cells[n, 0], cells[n, 1]
        left, top = int(np.floor(x - 0.5)), int(np.floor(y - 0.5))
        first, found, total = count, 0, 0.0
        for row in range(max(top, 0), min(top + WINDOW, chosen.shape[0])):
            for column in range(max(left, 0), min(left + WINDOW, chosen.shape[1])):
                if chosen[row, column] >= 0:
                    slot = 0
                    while slot < found and near[slot] != chosen[row, column]:
                        slot += 1
                    if slot == found:
                        near[slot], weights[first + slot] = chosen[row, column], 0
                        found += 1
                    share = (FEATHER - abs(column - x)) * (FEATHER - abs(row - y))
                    weights[first + slot] += share
                    total += share
        for slot in range(found):
            weight = weights[first + slot] - FAINTEST * total
            if weight > 0:
                sources[count, 0], sources[count, 1] = transform_point(
                    transforms, near[slot], points[n, 0], points[n, 1]
                )
                owners[count], weights[count] = n, weight
                count += 1
    return count


@compiled
def _blend(
    owners: np.ndarray,
    copies: np.ndarray,
    weights: np.ndarray,
    cells: Positions,
    smooth: np.ndarray,
    offset: np.ndarray,
    white: float,
    colours: np.ndarray,
) -> None:
    """Where nothing could be copied, the level's smooth fill stands."""
    copy = 0
    for n in range(len(cells)):
        red = green = blue = total = 0.0
        while copy < len(owners) and owners[copy] == n:
            red += weights[copy] * copies[copy, 0]
            green += weights[copy] * copies[copy, 1]
            blue += weights[copy] * copies[copy, 2]
            total += weights[copy]
            copy += 1
        added = bilinear(offset if total > 0 else smooth, cells[n, 0], cells[n, 1])
        scale = 1 / total if total > 0 else 0.0
        colours[n, 0] = red * scale + white * added[0]
        colours[n, 1] = green * scale + white * added[1]
        colours[n, 2] = blue * scale + white * added[2]
