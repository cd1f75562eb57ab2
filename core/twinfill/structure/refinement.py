"""Outside-in refinement of upsampled labels (eq. 26): along each seam, a pixel takes its best neighbour's label."""

from dataclasses import replace

import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.jit import compiled
from twinfill.structure.labelling import UNLABELLED, Labelling
from twinfill.structure.pyramid import CHANNELS, TEXTURE, at, mask_at
from twinfill.structure.transforms import Transforms, transform_point

AROUND = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1))
"""The pixel itself comes first, and so wins a tie."""
REACH = 2
"""Of a patch from its middle, and of refinement from a seam. Larger judges more steadily, at a cost in its cube."""
UNSETTLED = 0.5
"""The weight of a pixel that is still to be refined. Higher keeps seams where the coarser level put them."""
EDGE_PRIORITY = 3.0
"""In pixels of depth. Higher carries edges in before their surroundings."""


def refine_labels(labelling: Labelling) -> Labelling:
    level, chosen, picture = labelling.level, labelling.chosen.copy(), labelling.composite()
    points = level.inside[dilate(labelling.seams, REACH - 1)[level.hole]]
    # Criminisi's priority: nearest to what is known first, and of those the ones on an edge.
    order = np.argsort(at(level.depth, points) - EDGE_PRIORITY * at(picture, points)[:, TEXTURE], kind="stable")
    trust = np.where(level.hole, np.float32(UNSETTLED), level.known.astype(np.float32))
    local, last_tried = level.local(labelling.transforms), np.full(len(labelling.transforms), -1)
    _refine(picture, trust, level.picture, level.source, chosen, local, points[order].astype(int), last_tried)
    return replace(labelling, chosen=chosen)


@compiled
def _refine(
    picture: Image,
    trust: np.ndarray,
    original: Image,
    source: Mask,
    chosen: np.ndarray,
    transforms: Transforms,
    points: np.ndarray,
    last_tried: np.ndarray,
) -> None:
    height, width = chosen.shape
    for n in range(len(points)):
        x, y = points[n, 0], points[n, 1]
        best, least = UNLABELLED, 1e9
        for across, down in AROUND:
            label = chosen[min(max(y + down, 0), height - 1), min(max(x + across, 0), width - 1)]
            if label < 0 or last_tried[label] == n:
                continue
            last_tried[label] = n
            u, v = transform_point(transforms, label, x, y)
            if not mask_at(source, u, v):
                continue
            distance = 0.0  # Eq. 24, on every other pixel and with even weights.
            for row in range(max(y - REACH, 0), min(y + REACH + 1, height)):
                for column in range(max(x - REACH, 0), min(x + REACH + 1, width)):
                    if (row - y + column - x) % 2 == 0 and distance < least:
                        u, v = transform_point(transforms, label, column, row)
                        copy = original[min(max(int(v + 0.5), 0), height - 1), min(max(int(u + 0.5), 0), width - 1)]
                        for channel in range(CHANNELS):
                            distance += trust[row, column] * abs(copy[channel] - picture[row, column, channel])
            if distance < least:
                best, least = label, distance
        if best >= 0:
            u, v = transform_point(transforms, best, x, y)
            for channel in range(CHANNELS):
                picture[y, x, channel] = original[int(v + 0.5), int(u + 0.5), channel]
            chosen[y, x] = best
        trust[y, x] = 1
