"""Semi-global matching (Hirschmueller, 2008) along epipolar lines of any direction."""

from typing import Any

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask
from twinfill.imaging.geometry import Positions
from twinfill.imaging.jit import compiled, jitable
from twinfill.imaging.pixels import as_bytes

CENSUS_RADIUS = 2
CENSUS_DEAD_BAND = 1
UNSEEN, UNSEEN_COST = -1, 22
SLOPE_COST = 10
JUMP_COST = 90
"""P1 and P2. Higher gives smoother depth on plain surfaces, and loses thin things."""
MAX_COLOUR_COST = 20


def match_semi_globally(
    target: np.ndarray, known: Mask, reference: np.ndarray, usable: Mask, start: Positions, step: np.ndarray, count: int
) -> tuple[np.ndarray, Mask]:
    """For each known grey pixel, how many `step`s from `start` it lies in the reference, and whether that is sure."""
    guide, theirs = as_bytes(target), np.where(usable, _described(as_bytes(reference)), UNSEEN)
    costs = _costs(_described(guide), known, theirs, start, step, count)
    return _choose(_aggregate(costs, guide, known), known, usable, start, step)


def _described(picture: np.ndarray) -> np.ndarray:
    """int64: each pixel's census code, above the byte of its level."""
    codes = _census(cv2.copyMakeBorder(picture, *[CENSUS_RADIUS] * 4, cv2.BORDER_REPLICATE))
    return codes.astype(np.int64) << 8 | picture


@compiled
def _census(padded: np.ndarray) -> np.ndarray:
    side = 2 * CENSUS_RADIUS + 1
    height, width = padded.shape[0] - side + 1, padded.shape[1] - side + 1
    codes = np.zeros((height, width), np.uint32)
    for y in range(height):
        row, centre = codes[y], padded[y + CENSUS_RADIUS, CENSUS_RADIUS:]
        for down in range(side):
            for right in range(side):
                other = padded[y + down, right:]
                for x in range(width):
                    row[x] = (row[x] << 1) | (other[x] > centre[x] + CENSUS_DEAD_BAND)
    return codes


@jitable
def _count_bits(bits: Any) -> Any:
    bits = bits - ((bits >> 1) & 0x55555555)
    bits = (bits & 0x33333333) + ((bits >> 2) & 0x33333333)
    return ((((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101) & 0xFFFFFFFF) >> 24


@compiled
def _costs(
    target: np.ndarray, known: Mask, reference: np.ndarray, start: Positions, step: np.ndarray, count: int
) -> np.ndarray:
    """Both pictures are `_described`. Each line is read first, so that its costs are found in vector registers."""
    height, width = known.shape
    costs, listed = np.zeros((height, width, count), np.uint8), np.append(reference.ravel(), UNSEEN)
    places, line = np.empty(count, np.int32), np.empty(count, np.int64)
    for y in range(height):
        for x in range(width):
            if not known[y, x]:
                continue
            own, half = target[y, x], np.float32(0.5)
            u0, v0, du, dv = start[y, x, 0] + half, start[y, x, 1] + half, step[y, x, 0], step[y, x, 1]
            for label in range(count):
                u, v = u0 + np.float32(label) * du, v0 + np.float32(label) * dv
                inside = (u >= 0) & (u < np.float32(width)) & (v >= 0) & (v < np.float32(height))
                places[label] = np.int32(v) * np.int32(width) + np.int32(u) if inside else height * width
            for label in range(count):
                line[label] = listed[min(np.uint32(places[label]), np.uint32(height * width))]
            for label in range(count):
                other = line[label]
                cost = 2 * _count_bits((own ^ other) >> 8) + min(abs((own & 255) - (other & 255)) >> 1, MAX_COLOUR_COST)
                costs[y, x, label] = UNSEEN_COST if other == UNSEEN else cost
    return costs


@jitable
def _advance(
    costs: np.ndarray, before: np.ndarray, least: Any, contrast: Any, after: np.ndarray, total: np.ndarray
) -> np.int16:
    """One step of one path. `before` and `after` have a guard at each end."""
    jump = np.int16(least + max(JUMP_COST * 8 // (8 + contrast), 2 * SLOPE_COST))
    new_least = np.int16(10000)
    for label in range(len(costs)):
        slope = np.int16(min(before[label], before[label + 2]) + np.int16(SLOPE_COST))
        value = np.int16(np.int16(costs[label]) + min(min(before[label + 1], slope), jump) - np.int16(least))
        after[label + 1] = value
        total[label] += value
        new_least = min(new_least, value)
    return new_least


@compiled
def _aggregate(costs: np.ndarray, guide: np.ndarray, known: Mask) -> np.ndarray:
    height, width, count = costs.shape
    total = np.zeros(costs.shape, np.int16)
    for way in (1, -1):
        # The last column serves the path along the row; each has two buffers that take turns.
        paths = np.full((width + 1, 2, count + 2), 10000, np.int16)
        paths[:, :, 1:-1] = 0
        least, turn = np.zeros(width + 1, np.int16), np.zeros(width + 1, np.int64)
        for y in range(0 if way > 0 else height - 1, height if way > 0 else -1, way):
            for x in range(0 if way > 0 else width - 1, width if way > 0 else -1, way):
                if not known[y, x]:
                    continue
                for path, previous in (
                    (x, guide[min(max(y - way, 0), height - 1), x]),
                    (width, guide[y, min(max(x - way, 0), width - 1)]),
                ):
                    contrast, now = abs(np.int64(guide[y, x]) - np.int64(previous)), turn[path]
                    least[path] = _advance(
                        costs[y, x], paths[path, now], least[path], contrast, paths[path, 1 - now], total[y, x]
                    )
                    turn[path] = 1 - now
    return total


@jitable
def _argmin(totals: np.ndarray) -> int:
    """Of at most 256. Unlike NumPy's, it runs in vector registers."""
    least = np.int32(2**30)
    for label in range(len(totals)):
        least = min(least, np.int32(np.int32(totals[label]) << 8 | label))
    return int(least) & 255


@compiled
def _choose(
    total: np.ndarray, known: Mask, usable: Mask, start: Positions, step: np.ndarray
) -> tuple[np.ndarray, Mask]:
    """The cheapest label, unsure where a cheaper pixel at another depth claims the same spot of the reference."""
    height, width, _ = total.shape
    labels, sure = np.zeros((height, width), np.float32), np.zeros((height, width), np.bool_)
    cheapest, claimed = np.full((height, width), 30000, np.int16), np.zeros((height, width), np.float32)
    for checking in (False, True):
        for y in range(height):
            for x in range(width):
                if not known[y, x]:
                    continue
                if not checking:
                    labels[y, x] = _argmin(total[y, x])
                label = labels[y, x]
                u, v = start[y, x, 0] + label * step[y, x, 0] + 0.5, start[y, x, 1] + label * step[y, x, 1] + 0.5
                if not (0 <= u < width and 0 <= v < height and usable[int(v), int(u)]):
                    continue
                if checking:
                    sure[y, x] = abs(claimed[int(v), int(u)] - label) <= 2
                elif total[y, x, int(label)] < cheapest[int(v), int(u)]:
                    cheapest[int(v), int(u)], claimed[int(v), int(u)] = total[y, x, int(label)], label
    return labels, sure
