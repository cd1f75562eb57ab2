import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinfill import Box, Pin
from twinfill.align.homographies import is_plausible, propose_homographies
from twinfill.align.matches import Matches
from twinfill.align.stereo.epipolar import EpipolarGeometry
from twinfill.align.warp import Warp
from twinfill.align.window import open_windows
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.proposals.pins import fit_pins

SPOTS = np.float32([[150, 150], [250, 150], [200, 250]])
POINTS = np.random.default_rng(0).uniform(0, 400, (300, 2)).astype(np.float32)


def test_each_depth_layer_gets_its_own_plane():
    shifts = np.where(POINTS[:, 1:] > 200, np.float32([30, 0]), np.float32([5, 0]))
    homographies = propose_homographies(Matches(POINTS, POINTS + shifts), np.ones(300, bool), SPOTS, 1.0).homographies
    found = [(transform_points(homography, SPOTS) - SPOTS)[:, 0].mean() for homography in homographies]
    assert all(min(abs(shift - wanted) for shift in found) < 0.1 for wanted in (5, 30))


def test_a_flat_scene_gets_one_plane():
    assert (
        len(propose_homographies(Matches(POINTS, POINTS * 1.1 + 3), np.ones(300, bool), SPOTS, 1.0).homographies) == 1
    )


@pytest.mark.parametrize("homography", [np.diag([-1.0, 1, 1]), np.diag([1, 0.05, 1])], ids=["mirrored", "flattened"])
def test_degenerate_planes_are_dropped(homography):
    assert not is_plausible(homography, SPOTS)


def test_parallax_carries_each_point_to_its_match():
    depth = np.random.default_rng(1).uniform(0, 0.08, (300, 1)).astype(np.float32)
    matches = Matches(POINTS, POINTS + depth * (POINTS - np.float32([600, 100])))
    epipolar = EpipolarGeometry.fit(matches, matches, (400, 400))
    assert epipolar.to_reference(POINTS, epipolar.split(matches)[0]) == pytest.approx(
        matches.reference_points, abs=0.05
    )


def test_four_pins_make_their_own_plane():
    homography = np.array([[1.1, 0.1, 5], [0, 0.9, -8], [2e-4, 0, 1]])
    pins = tuple(map(Pin, POINTS[:4].tolist(), transform_points(homography, POINTS[:4]).tolist()))
    assert transform_points(fit_pins(pins, np.eye(3), SPOTS), SPOTS) == pytest.approx(
        transform_points(homography, SPOTS), abs=0.1
    )


@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 3000), st.integers(0, 99))
def test_nothing_under_a_hole_reaches_a_working_copy(width, height, pixels, seed):
    hole = np.random.default_rng(seed).random((height, width)) < 0.002
    frame = Frame.fitting(Box.of(hole), pixels)
    assert not frame.image(np.float32(hole))[~frame.mask(hole)].any()


@given(st.integers(1, 40), st.integers(0, 99))
def test_windows_share_out_the_hole_exactly(count, seed):
    hole = np.zeros((500, 700), bool)
    hole[tuple(np.random.default_rng(seed).integers((500, 700), size=(count, 2)).T)] = True
    served = np.zeros(hole.shape, int)
    for window in open_windows(np.zeros((500, 700, 3), np.uint8), hole):
        served[window.box.slices] += 1
    assert (served[hole] == 1).all()


@given(st.floats(0.3, 3), st.floats(-0.5, 1))
def test_a_warps_zoom_counts_its_flow_too(scale, spread):
    frame = Frame(Box(100, 50, 400, 250), (60, 40))
    warp = Warp(np.diag([scale, scale, 1]), frame, np.float32(spread) * frame.points)
    assert warp.zoom == pytest.approx(scale * (1 + spread), rel=0.02)
