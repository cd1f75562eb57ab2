"""Outside-in refinement of enlarged labels (eq. 26), in which a pixel may also take a neighbour's label."""

import cv2
import numpy as np

from twinfill.imaging.jit import compiled, jitable
from twinfill.structure.labelling import UNLABELLED, Labelling
from twinfill.structure.pyramid import at
from twinfill.structure.transforms import (
    CHANNELS,
    Transforms,
    bilinear,
    mask_at,
    transform_point,
    translation_matrices,
)

NUDGES = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
REACH = 2
SEAM_REACH = 2
UNSETTLED = 0.5
"""The weight of a pixel that is still to be refined."""
NUDGE_COST = 1.2
"""A nudge bends lines, so it must be clearly better."""
EDGE_PRIORITY = 3.0


def refine_labels(labels: Labelling) -> Labelling:
    level = labels.level
    if not len(labels.transforms):
        return labels
    numbers, window = labels.chosen.astype(np.float32), np.ones((2 * SEAM_REACH + 1,) * 2, np.uint8)
    seams = cv2.dilate(numbers, window) != cv2.erode(numbers, window)
    nudged = translation_matrices(NUDGES * max(round(level.frame.step), 1)) @ labels.transforms[:, None]
    nudged = nudged.reshape(-1, 3, 3)
    chosen, local = np.where(labels.chosen < 0, UNLABELLED, labels.chosen * len(NUDGES)), level.local(nudged)
    picture, inside = level.picture.copy(), level.inside.astype(np.int32)
    _paste(picture, level.picture, chosen, local, inside)
    # Criminisi's priority: nearest to what is known first, and of those the ones on an edge.
    points = inside[seams[level.hole]]
    order = np.argsort(at(level.depth, points) - EDGE_PRIORITY * at(picture, points)[:, 3], kind="stable")
    trust = np.where(level.hole, np.float32(UNSETTLED), level.known.astype(np.float32))
    _refine(picture, trust, level.picture, level.source, chosen, local, points[order])
    used, renumbered = np.unique(np.r_[UNLABELLED, chosen[level.hole]], return_inverse=True)
    chosen[level.hole] = renumbered[1:] - 1
    return Labelling(level, chosen, nudged[used[1:]], labels.families[used[1:] // len(NUDGES)])


@compiled
def _paste(
    picture: np.ndarray, original: np.ndarray, chosen: np.ndarray, transforms: Transforms, points: np.ndarray
) -> None:
    for n in range(len(points)):
        x, y = points[n, 0], points[n, 1]
        if chosen[y, x] >= 0:
            u, v = transform_point(transforms[chosen[y, x]], float(x), float(y))
            picture[y, x, 0], picture[y, x, 1], picture[y, x, 2], picture[y, x, 3] = bilinear(original, u, v)


@jitable
def _patch_distance(
    picture: np.ndarray, trust: np.ndarray, original: np.ndarray, transform: np.ndarray, x: int, y: int, limit: float
) -> float:
    """Eq. 24, on every other pixel and with even weights. Gives up once past `limit`."""
    total = 0.0
    for row in range(max(y - REACH, 0), min(y + REACH + 1, picture.shape[0])):
        for column in range(max(x - REACH, 0), min(x + REACH + 1, picture.shape[1])):
            if (row - y + column - x) % 2 == 0:
                u, v = transform_point(transform, float(column), float(row))
                copy, apart = bilinear(original, u, v), 0.0
                for channel in range(CHANNELS):
                    apart += abs(copy[channel] - picture[row, column, channel])
                total += apart * trust[row, column]
        if total > limit:
            break
    return total


@compiled
def _refine(
    picture: np.ndarray,
    trust: np.ndarray,
    original: np.ndarray,
    source: np.ndarray,
    chosen: np.ndarray,
    transforms: Transforms,
    points: np.ndarray,
) -> None:
    height, width = chosen.shape
    tried = np.full(len(transforms), -1)
    for n in range(len(points)):
        x, y = points[n, 0], points[n, 1]
        own, best, least = chosen[y, x], UNLABELLED, 1e9
        for option in range(9 + len(NUDGES)):
            if option < 9:
                down, across = (option + 4) % 9 // 3 - 1, (option + 4) % 3 - 1
                label = chosen[min(max(y + down, 0), height - 1), min(max(x + across, 0), width - 1)]
            else:
                label = own - own % len(NUDGES) + option - 9
            if label < 0 or tried[label] == n:
                continue
            tried[label] = n
            u, v = transform_point(transforms[label], float(x), float(y))
            if mask_at(source, u, v):
                penalty = NUDGE_COST if label % len(NUDGES) else 1.0
                distance = penalty * _patch_distance(picture, trust, original, transforms[label], x, y, least / penalty)
                if distance < least:
                    best, least = label, distance
        if best >= 0:
            chosen[y, x] = best
            _paste(picture, original, chosen, transforms, points[n : n + 1])
        trust[y, x] = 1
