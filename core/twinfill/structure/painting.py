"""Drawing a labelling at any size, from the target's own pixels."""

import numpy as np

from twinfill.frames import Frame, Positions, grown, project, sample
from twinfill.parallel import in_parallel
from twinfill.regions import Image, Mask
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
JOIN_FADE = 0.4


def paint(original: Original, labels: Labels, tone: np.ndarray, frame: Frame) -> Image:
    picture, level, hole = original.around(frame)[0], labels.level, frame.mask(original.hole)
    rim = positions_of(grown(hole, 1) & ~hole)
    points, known = positions_of(hole), at(picture, rim)

    def draw(pixels: Positions) -> None:
        here = project(frame.to_photo, pixels)
        cells = project(level.from_photo, here)
        owners, places, weights = _sources(labels.chosen, labels.transforms, here, cells)
        colours, read = original.copy(places, frame.step)
        smooth, tones = (sample(maps, cells) for maps in (level.picture, tone))
        _blend(picture, pixels, owners, colours, weights * read, smooth, tones)

    in_parallel(draw, [points[start : start + BATCH] for start in range(0, len(points), BATCH)])
    reach = round(JOIN * level.frame.step / frame.step)
    if reach > JOIN:
        # The tone meets the rim of the level's coarser hole. At the true rim a step is left.
        for start in range(0, len(rim), BATCH):
            draw(rim[start : start + BATCH])
        _join(picture, hole, rim.astype(np.int32), known, min(reach, LONGEST_JOIN))
    return np.clip(picture, 0, 1, out=picture)


@compiled
def _join(picture: Image, hole: Mask, rim: np.ndarray, known: np.ndarray, reach: int) -> None:
    """Put back the rim's known colours, and carry the step to them `reach` pixels into the hole."""
    height, width = hole.shape
    carried = np.zeros((height, width, 4), np.float32)
    for n in range(len(rim)):
        x, y = rim[n, 0], rim[n, 1]
        for row in range(max(y - reach, 0), min(y + reach + 1, height)):
            for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                near = (reach / np.sqrt((row - y) ** 2 + (column - x) ** 2 + 1.0) - 1) / reach
                if hole[row, column] and near > 0:
                    carried[row, column, 3] += near
                    for channel in range(3):
                        carried[row, column, channel] += near * (known[n, channel] - picture[y, x, channel])
        for channel in range(3):
            picture[y, x, channel] = known[n, channel]
    for row in range(height):
        for column in range(width):
            if carried[row, column, 3] > 0:
                for channel in range(3):
                    picture[row, column, channel] += carried[row, column, channel] / (
                        carried[row, column, 3] + JOIN_FADE
                    )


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
