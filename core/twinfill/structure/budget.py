"""How much work a fill is given. Each size trades time for finer or better-chosen copies."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Mask


@dataclass(frozen=True)
class Budget:
    thorough: bool = True
    """Whether to try every family, follow lines, align the transforms and refine the labels."""
    context: float = 2.0
    """How far around the hole to copy from, in sides of a square of its box's area."""
    finest_pixels: int = 700_000
    finest_hole: int = 70_000
    """The pyramid's finest level has at most so many pixels, and so many in the hole."""
    judging_pixels: int = 270_000
    rim_points: int = 900
    """The size at which transforms are compared with the rim, and at how many points."""
    search_pixels: int = 10_000
    patches: int = 160
    """The size at which patches are matched, and how many are."""
    anchors: int = 10
    """The parts of the hole near which transforms are aligned."""
    cut_hole: int = 3800
    labels: int = 20
    """The graph cut has at most so many nodes, and so many labels a round."""


QUICK = Budget(thorough=False, context=0.6, finest_pixels=12_000, finest_hole=3000)
QUICK = replace(QUICK, search_pixels=2000, patches=48, cut_hole=400, labels=8)
SPOT = Budget(rim_points=300, search_pixels=3000, patches=60, anchors=3, cut_hole=800, labels=10)
LARGE = Budget(rim_points=1800, search_pixels=18_000, patches=400, anchors=14, cut_hole=9000, labels=36)
USUAL = Budget()
SPOT_HOLE, LARGE_HOLE = 2500, 35_000
"""In pixels. A spot's rim is too short to tell many transforms apart. A large hole's thin lines need a finer cut."""
MAX_PARTS = 6
"""Each part is planned on its own, so more are finer and cost in proportion."""
SPRAWL = 1_000_000
"""A box of more pixels than this is judged at a fifth of full size or less, however little of it is hole."""
THIN = 0.04
"""A part may end where the hole is no thicker than this part of its length. More leaves seams that show."""
MIN_SHARE = 0.15
"""Of a part's hole, on each side of a split. Less spends parts on specks."""


def split_hole(hole: Mask, box: Box) -> list[Box]:
    """Boxes that tile `box`, largest hole first, so that holes which lie apart or along a wire get a budget each."""
    parts = [box]
    whole: list[Box] = []
    while parts and len(parts) + len(whole) < MAX_PARTS:
        part = max(parts, key=lambda each: np.count_nonzero(hole[each.slices]))
        parts.remove(part)
        halves = _halves(hole[part.slices], part)
        parts += halves
        whole += [] if halves else [part]
    return sorted(parts + whole, key=lambda each: -np.count_nonzero(hole[each.slices]))


def _halves(hole: Mask, box: Box) -> list[Box]:
    """Split where the least of the hole is crossed. None, if it is small enough or has no gap or neck."""
    area, tight = np.count_nonzero(hole), Box.around(hole)
    if area < LARGE_HOLE and tight.area < SPRAWL:
        return []
    splits = []
    for axis, length in enumerate(tight.size):
        crossed = cv2.reduce(hole.view(np.uint8), axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
        imbalance = np.abs(np.cumsum(crossed) / area - 0.5)
        thickest = THIN * length if area < THIN * length**2 else 0
        score = np.where((crossed <= thickest) & (imbalance < 0.5 - MIN_SHARE), imbalance + (crossed > 0), np.inf)
        best = np.flatnonzero(score == score.min())
        splits.append((score.min(), -length, axis, int(best[len(best) // 2])))
    score, _, axis, place = min(splits)
    first, second = (box._replace(**{edge: box[axis] + place}) for edge in (Box._fields[axis + 2], Box._fields[axis]))
    return [] if score == np.inf else [first, second]
