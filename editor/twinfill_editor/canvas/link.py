"""How a view of the target maps to a view of a reference, so that the two move together."""

from dataclasses import replace

import cv2
import numpy as np

from twinfill.imaging.boxes import Size
from twinfill.reports import ReferenceReport
from twinfill_editor.canvas.viewport import Viewport


def link_between(target: Size, reference: Size, report: ReferenceReport | None) -> np.ndarray:
    """(2, 3), target to reference: by the matches if there are any, and otherwise frame to frame."""
    if report is not None and report.problem is None and report.matches >= 3:
        link = cv2.estimateAffinePartial2D(report.target_points, report.reference_points, method=cv2.LMEDS)[0]
        if link is not None and np.linalg.det(link[:, :2]) > 0:
            return link
    return np.diag([*np.divide(reference, target), 0])[:2]


def following(view: Viewport, leader: Viewport, link: np.ndarray) -> Viewport:
    x, y = link @ (*leader.centre, 1)
    return replace(view, centre=(float(x), float(y)), zoom=leader.zoom / float(np.linalg.det(link[:, :2])) ** 0.5)
