"""Choosing, for one window, the references that between them show its hole clear."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from twinfill.align.coarse import NEAR, CoarseAlignment
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, area_scale, transform_points
from twinfill.inputs import Reference
from twinfill.objects.occluders.inspection import Inspection

MAX_DENSE = 3
"""References that are matched densely, at a cost that grows with their square. The rest get one homography each."""
MAX_USED = 6
MIN_GAIN = 0.003
"""The part of the hole that a reference must add, to be worth its cost."""


@dataclass(frozen=True)
class Roles:
    """What is known of the references before they are aligned, by index."""

    repeating: frozenset[int] = frozenset()
    """These show only the painted thing again."""
    sufficient: frozenset[int] = frozenset()
    """Where these cover the hole, no other is aligned."""
    aligned: Mapping[int, Callable[[Frame], Warp]] = field(default_factory=dict)
    """These need no further alignment."""


ANY_ROLE = Roles()


def assign_roles(inspections: list[Inspection], window_count: int) -> Roles:
    """With many holes or shots, those from a steady camera are used only where they add something, and as they lie."""
    repeating = frozenset(each.pair.index for each in inspections if each.repeats)
    if window_count * (len(inspections) - len(repeating)) <= 2 * MAX_DENSE:
        return Roles(repeating)
    steady = [each for each in inspections if each.is_flat]
    aligned = {each.pair.index: each.warp_over for each in steady if each.warp_over}
    return Roles(repeating, frozenset(each.pair.index for each in steady), aligned)


def select_references(alignments: list[CoarseAlignment], window: Window, roles: Roles) -> list[CoarseAlignment]:
    """A greedy cover of the hole; then the best of the rest, which help to tell depth and give the user a choice."""
    alignments = [each for each in alignments if each.pair.index not in roles.repeating]
    clear = {each: shows(each.pair.reference, each.homography, window) for each in alignments}
    quality = {each: _quality(each, window) for each in alignments}
    rest = [each for each in alignments if clear[each].mean() > MIN_GAIN]
    needed, missing = list[CoarseAlignment](), np.ones(len(window.hole_points), bool)
    while len(needed) < MAX_USED and (gaining := [each for each in rest if (clear[each] & missing).mean() > MIN_GAIN]):
        best = max(gaining, key=lambda each: (clear[each] & missing).mean() ** 2 * quality[each])
        needed.append(best)
        rest.remove(best)
        missing &= ~clear[best]
    if all(each.pair.index in roles.sufficient for each in needed):
        return needed
    rest.sort(key=lambda each: clear[each].mean() * quality[each], reverse=True)
    return (needed + rest)[:MAX_USED]


def shows(reference: Reference, homography: Homography, window: Window) -> np.ndarray:
    """Which of the window's hole points the reference shows through that homography."""
    points = transform_points(homography, window.hole_points).round()
    shown = np.asarray(((points >= 0) & (points < Box.of(reference.image).size)).all(1))
    if reference.exclude is not None:
        columns, rows = points[shown].astype(int).T
        shown[shown] = ~reference.exclude[rows, columns]
    return shown


def _quality(alignment: CoarseAlignment, window: Window) -> float:
    """It should see the hole in detail, from a viewpoint that matches well around it."""
    pair = alignment.pair
    detail = min(float(np.median(area_scale(alignment.homography, window.hole_points))), 1.0) ** 0.25
    around = pair.matches[pair.inliers].near(window.hole_points, NEAR * window.context, 1)
    return detail * float(np.log(2 + np.count_nonzero(around)))
