"""Scenes that one family of transforms can restore, and a fill without the engine."""

import cv2
import numpy as np

from tests.scenes import covered, painting
from twinfill.imaging.boxes import Box
from twinfill.imaging.pixels import from_float
from twinfill.inputs import Family, Guidance
from twinfill.structure import plan_structure


def plan_for(photo, hole, quick=False, **guidance):
    box = Box.around(hole).grown(4).clipped(Box.of(hole))
    return plan_structure(covered(photo, hole), hole, box, Guidance(**guidance), quick)


def filled(photo, hole, quick=False, **guidance):
    plan, result = plan_for(photo, hole, quick, **guidance), photo.copy()
    result[plan.box.slices] = from_float(plan.render(plan.box.size), photo.dtype)
    return result


def without(family):
    return frozenset(Family) - {family}


def oval(photo, centre, radii):
    return cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), centre, radii, 0, 0, 360, 1, -1) > 0


def tile(width, height, seed):
    return painting(300, 300, seed)[:height, :width]


def tiled(seed=0):
    photo = np.tile(tile(47, 38, seed), (7, 7, 1))
    return photo, oval(photo, (160, 130), (35, 50))


def mirrored(seed=0):
    half = painting(320, 240, seed)[:, :160]
    photo = np.hstack([half, half[:, ::-1]])
    return photo, oval(photo, (225, 120), (30, 45))


def grid_in_perspective(seed=0):
    wall = np.tile(cv2.copyMakeBorder(tile(34, 30, seed), 3, 3, 3, 3, cv2.BORDER_CONSTANT), (14, 16, 1))
    corners = np.float32([[0, 0], [640, 0], [640, 504], [0, 504]])
    view = cv2.getPerspectiveTransform(corners, np.float32([[-60, -420], [740, -20], [760, 540], [-40, 900]]))
    photo = cv2.resize(cv2.warpPerspective(wall, view, (720, 520)), (360, 260), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(photo, (0, 0), 0.6), oval(photo, (170, 130), (35, 50))
