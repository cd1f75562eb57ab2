"""Drawing a labelling at any size, from the target's own pixels."""

import numpy as np

from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.structure.joining import join_rim
from twinfill.structure.labels import Labels
from twinfill.structure.level import at, positions_of
from twinfill.structure.lookup import compiled, locate
from twinfill.structure.original import Original
from twinfill.structure.transforms import Transforms

BATCH = 30_000
FEATHER = 1.5
"""Labels fade into each other over this many of the level's pixels, to either side of a seam."""
MOST_BLENDED = 4
FAINTEST = 0.08
JOIN = 3
"""In the level's pixels."""
LONGEST_JOIN = 20


def paint(original: Original, labels: Labels, tone: np.ndarray, frame: Frame) -> Image:
    picture, level, hole = original.around(frame)[0], labels.level, frame.mask(original.hole)

    def draw(pixels: Positions) -> None:
        here = transform_points(frame.to_photo, pixels)
        cells = transform_points(level.from_photo, here)
        owners, places, weights = _sources(labels.chosen, labels.transforms, here, cells)
        colours, read = original.copy(places, frame.step)
        smooth, tones = (sample(maps, cells) for maps in (level.picture, tone))
        _blend(picture, pixels, owners, colours, weights * read, smooth, tones)

    reach = round(JOIN * level.frame.step / frame.step)
    # Drawn on the rim too, the fill shows by how much it misses what is known there.
    rim = positions_of(dilate(hole, 1) & ~hole) if reach > JOIN else np.empty((0, 2), np.float32)
    points, known = np.r_[positions_of(hole), rim], at(picture, rim)
    parallel_map(draw, [points[start : start + BATCH] for start in range(0, len(points), BATCH)])
    join_rim(picture, hole, rim, known - at(picture, rim), min(reach, LONGEST_JOIN))
    picture[rim[:, 1].astype(int), rim[:, 0].astype(int)] = known
    return np.clip(picture, 0, 1, out=picture)


@compiled
def _sources(
    chosen: np.ndarray, transforms: Transforms, here: Positions, cells: Positions
) -> tuple[np.ndarray, Positions, np.ndarray]:
    """For each label near each point: the point's number, where the label reads the photo, and its weight."""
    most = MOST_BLENDED * len(here)
    owners, places, weights = np.empty(most, np.int32), np.empty((most, 2), np.float32), np.empty(most, np.float32)
    near, shares, count = np.empty(64, np.int32), np.empty(64, np.float32), 0
    for n in range(len(here)):
        x, y, found, total = cells[n, 0], cells[n, 1], 0, 0.0
        for row in range(max(int(y - FEATHER + 1), 0), min(int(y + FEATHER) + 1, chosen.shape[0])):
            for column in range(max(int(x - FEATHER + 1), 0), min(int(x + FEATHER) + 1, chosen.shape[1])):
                if chosen[row, column] >= 0:
                    near[found], shares[found], slot = chosen[row, column], 0, 0
                    while near[slot] != chosen[row, column]:
                        slot += 1
                    share = (FEATHER - abs(column - x)) * (FEATHER - abs(row - y))
                    shares[slot] += share
                    found, total = max(found, slot + 1), total + share
        for _ in range(min(found, MOST_BLENDED)):
            slot = 0
            for other in range(found):
                slot = other if shares[other] > shares[slot] else slot
            if shares[slot] <= FAINTEST * total:
                break
            places[count, 0], places[count, 1] = locate(transforms[near[slot]], here[n, 0], here[n, 1])
            owners[count], weights[count], shares[slot] = n, shares[slot] - FAINTEST * total, 0
            count += 1
    return owners[:count], places[:count], weights[:count]


@compiled
def _blend(
    picture: Image,
    pixels: Positions,
    owners: np.ndarray,
    colours: np.ndarray,
    weights: np.ndarray,
    smooth: np.ndarray,
    tones: np.ndarray,
) -> None:
    """Where nothing could be copied, the smooth fill stands."""
    copy = 0
    for n in range(len(pixels)):
        red, green, blue, total = 1e-9 * smooth[n, 0], 1e-9 * smooth[n, 1], 1e-9 * smooth[n, 2], 1e-9
        while copy < len(owners) and owners[copy] == n:
            weight = weights[copy]
            red, green, blue = (
                red + weight * colours[copy, 0],
                green + weight * colours[copy, 1],
                blue + weight * colours[copy, 2],
            )
            total, copy = total + weight, copy + 1
        for channel, value in enumerate((red, green, blue)):
            picture[int(pixels[n, 1]), int(pixels[n, 0]), channel] = value / total + tones[n, channel]
