"""Drawing a labelling at any size, from the target's own pixels."""

import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.structure.labelling import Labelling
from twinfill.structure.pyramid import MaskedPhoto, at, positions_of
from twinfill.structure.transforms import Transforms, compiled, transform_point

BATCH = 30_000
FEATHER = 1.5
"""Labels fade into each other over this many of the level's pixels, to either side of a seam."""
MAX_BLENDED = 4
FAINTEST = 0.08
JOIN = 3
"""In the level's pixels."""
LONGEST_JOIN = 20
STRIP = 64
"""Rows at a time, so that memory does not follow the box."""
FADE = 0.4


def render_labels(original: MaskedPhoto, labels: Labelling, tone: np.ndarray, frame: Frame) -> Image:
    picture, level, hole = original.around(frame)[0], labels.level, frame.mask(original.hole)

    def draw(pixels: Positions) -> None:
        target_points = transform_points(frame.to_photo, pixels)
        cells = transform_points(level.from_photo, target_points)
        owners, places, weights = _sources(labels.chosen, labels.transforms, target_points, cells)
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
    chosen: np.ndarray, transforms: Transforms, target_points: Positions, cells: Positions
) -> tuple[np.ndarray, Positions, np.ndarray]:
    """For each label near each point: the point's number, where the label reads the photo, and its weight."""
    most = MAX_BLENDED * len(target_points)
    owners, places, weights = np.empty(most, np.int32), np.empty((most, 2), np.float32), np.empty(most, np.float32)
    near, shares, count = np.empty(64, np.int32), np.empty(64, np.float32), 0
    for n in range(len(target_points)):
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
        for _ in range(min(found, MAX_BLENDED)):
            slot = 0
            for other in range(found):
                slot = other if shares[other] > shares[slot] else slot
            if shares[slot] <= FAINTEST * total:
                break
            places[count, 0], places[count, 1] = transform_point(
                transforms[near[slot]], target_points[n, 0], target_points[n, 1]
            )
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


def join_rim(picture: Image, hole: Mask, rim: Positions, steps: np.ndarray, reach: int) -> None:
    """In place: carry the steps at the rim's points, which are listed row by row, `reach` pixels into the hole."""
    points = rim.astype(np.int32)
    for top in range(0, len(hole), STRIP):
        first, last = np.searchsorted(rim[:, 1], np.array([top - reach, top + STRIP + reach], np.float32))
        if first < last:
            _carry(
                picture[top : top + STRIP], hole[top : top + STRIP], top, points[first:last], steps[first:last], reach
            )


@compiled
def _carry(picture: Image, hole: Mask, top: int, rim: np.ndarray, steps: np.ndarray, reach: int) -> None:
    height, width = hole.shape
    carried = np.zeros((height, width, 4), np.float32)
    for n in range(len(rim)):
        x, y = rim[n, 0], rim[n, 1] - top
        for row in range(max(y - reach, 0), min(y + reach + 1, height)):
            for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                if hole[row, column]:
                    near = max(1 / np.sqrt((row - y) ** 2 + (column - x) ** 2 + 1.0) - 1 / reach, 0.0)
                    carried[row, column, 3] += near
                    for channel in range(3):
                        carried[row, column, channel] += near * steps[n, channel]
    for row in range(height):
        for column in range(width):
            if carried[row, column, 3] > 0:
                for channel in range(3):
                    picture[row, column, channel] += carried[row, column, channel] / (carried[row, column, 3] + FADE)
