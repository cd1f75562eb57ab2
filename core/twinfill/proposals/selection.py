"""Choosing the references that are worth aligning densely for one window."""

import numpy as np

from twinfill.align.coarse import NEAR, CoarseAlignment
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box
from twinfill.imaging.geometry import Homography, area_scale, transform_points
from twinfill.inputs import Reference

MAX_DENSE = 3
"""References that are matched densely, at a cost that grows with their square. The rest get one homography each."""


def rank_references(alignments: list[CoarseAlignment], window: Window) -> list[CoarseAlignment]:
    """Those that show any of the hole, best first."""

    def merit(alignment: CoarseAlignment) -> float:
        """It should see the hole, in detail, from a viewpoint that matches well around it."""
        pair, homography = alignment.pair, alignment.homography
        detail = min(float(np.median(area_scale(homography, window.hole_points))), 1.0) ** 0.25
        around = pair.matches[pair.inliers].near(window.hole_points, NEAR * window.context, 1)
        return coverage(pair.reference, homography, window) * detail * float(np.log(2 + np.count_nonzero(around)))

    return sorted((each for each in alignments if merit(each) > 0), key=merit, reverse=True)


def coverage(reference: Reference, homography: Homography, window: Window) -> float:
    """The part of the hole that the reference shows through that homography."""
    points = transform_points(homography, window.hole_points).round()
    columns, rows = points[((points >= 0) & (points < Box.of(reference.image).size)).all(1)].astype(int).T
    hidden = 0 if reference.exclude is None else np.count_nonzero(reference.exclude[rows, columns])
    return (len(rows) - hidden) / len(window.hole_points)
