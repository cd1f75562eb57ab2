from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinfill.align.matches import Matches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.stereo.epipolar import EpipolarGeometry
from twinfill.align.stereo.pair import FOCAL_LENGTH, StereoPair
from twinfill.align.stereo.upright import frontal_slope
from twinfill.align.window import TargetCrop
from twinfill.imaging.boxes import Box
from twinfill.imaging.frames import Frame
from twinfill.inputs import Reference

BOX = Box(0, 0, 400, 300)
CAMERA = np.array([[400 * FOCAL_LENGTH, 0, 200], [0, 400 * FOCAL_LENGTH, 150], [0, 0, 1]])


def seen_twice(pixels, depths, step, turn):
    points = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(CAMERA).T * depths[:, None]
    moved = (points - step) @ cv2.Rodrigues(turn)[0].T @ CAMERA.T
    return Matches(np.float32(pixels), np.float32(moved[:, :2] / moved[:, 2:]))


@settings(max_examples=15)
@given(st.floats(0, 2 * np.pi), st.integers(0, 99))
def test_a_wall_that_faces_the_camera_has_one_nearness_though_the_floor_was_aligned(heading, seed):
    random = np.random.default_rng(seed)
    step, turn = 0.2 * np.array([np.cos(heading), np.sin(heading), 0]), random.normal(0, 0.03, 3)
    pixels = random.uniform(0.1, 0.9, (300, 2)) * BOX.size
    floor, wall = (seen_twice(pixels, depths, step, turn) for depths in (900 / (pixels[:, 1] + 30), np.full(300, 5)))
    homography, blank = cv2.findHomography(floor.target_points, floor.reference_points)[0], np.zeros((300, 400, 3), "f")
    crop = TargetCrop.of(Frame(BOX, BOX.size), blank, np.zeros((300, 400), bool))
    pair = StereoPair.of(crop, ReferenceCrop.of(Reference(blank), crop.frame, homography), homography, (BOX, BOX))
    both, wall = pair.in_window(floor + wall), pair.in_window(wall)
    epipolar = EpipolarGeometry.fit(both, both, BOX.size)
    parallax = epipolar.split(wall)[0]
    nearness = parallax - wall.reference_points @ frontal_slope(pair, epipolar)
    assert parallax.std() > 4
    assert nearness.std() < 0.2 * parallax.std()
    flipped = replace(epipolar, epipole=-epipolar.epipole)
    assert frontal_slope(pair, flipped) == pytest.approx(-frontal_slope(pair, epipolar), abs=2e-3)
