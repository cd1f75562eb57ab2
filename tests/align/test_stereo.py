import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scenes import Scene
from twinfill.align.stereo.dense import optical_flow
from twinfill.align.stereo.lucas_kanade import PatchMatcher
from twinfill.align.stereo.semi_global import match_semi_globally
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import as_float, grey

EVERYWHERE = np.ones((300, 400), bool)


def disparities(target, reference, way, known=EVERYWHERE, usable=EVERYWHERE):
    start = pixel_grid(known.shape)
    pictures = [grey(as_float(np.ascontiguousarray(photo))) for photo in (target, reference)]
    return match_semi_globally(pictures[0], known, pictures[1], usable, start, np.float32(way) + 0 * start, 16)


def test_each_layer_gets_its_disparity_and_what_is_occluded_is_unsure():
    scene = Scene(slant=-3)
    labels, sure = disparities(scene.shot(), scene.shot(1), (1, 0))
    y, x = np.mgrid[:300, :400]
    beyond_edge = x - (200 + (y - 165) / -3)
    assert np.mean(labels[(beyond_edge < -10) & (x > 5)] == 5) > 0.99
    assert np.mean(labels[(beyond_edge > 4) & (x < 380)] == 12) > 0.99
    backward, sure = disparities(scene.shot(), scene.shot(-1), (-1, 0))
    assert np.mean(backward[(beyond_edge > 4) & (x < 380)] == 12) > 0.99
    assert sure[(beyond_edge > -6) & (beyond_edge < -1)].mean() < 0.4
    assert sure[(abs(beyond_edge) > 12) & (x > 20)].mean() > 0.98


@pytest.mark.parametrize("way", [(0, 1), (-1, 1)], ids=["down", "slanting"])
def test_epipolar_lines_may_run_any_way(way):
    photo = Scene().shot()
    labels, _ = disparities(photo, np.roll(photo, (7 * way[1], 7 * way[0]), (0, 1)), way)
    assert np.mean(labels[20:-20, 20:-20] == 7) > 0.99


def test_nothing_is_sure_in_the_hole_or_in_what_is_barred():
    photo, known, usable = Scene().shot(), EVERYWHERE.copy(), EVERYWHERE.copy()
    known[50:100, 50:100] = usable[150:250, 200:300] = False
    sure = disparities(photo, photo, (1, 0), known, usable)[1]
    assert not sure[~known].any()
    assert not sure[150:250, 200:280].any()
    assert sure[known & usable].mean() > 0.95


def texture(shape):
    return cv2.GaussianBlur(np.random.default_rng(0).random(shape, np.float32), (0, 0), 1.5) * 3 - 1


@given(st.floats(-0.6, 0.6), st.floats(-0.6, 0.6))
def test_patches_are_matched_between_pixels_beside_a_hole_and_at_the_edges(right, down):
    scene, known = texture((60, 80)), np.ones((60, 80), bool)
    known[20:40, 30:50] = False
    points, everywhere = np.float32([[15, 15], [28, 30], [51, 30], [2, 30], [77, 30], [40, 57]]), np.ones_like(known)
    reference = 0.5 * cv2.remap(
        scene, pixel_grid(scene.shape) - np.float32([right, down]), None, cv2.INTER_CUBIC, None, 1
    )
    found = PatchMatcher(scene * known, cv2.erode(known.view(np.uint8), None) > 0, reference, everywhere).refine(
        points, points
    )
    assert np.abs(found.matches.reference_points - points - (right, down)).max() < 0.2
    assert found.correlation.min() > 0.9


def test_a_patch_that_lies_outside_the_reference_matches_nothing():
    scene, known = texture((60, 80)), np.ones((60, 80), bool)
    guesses = np.float32([[-50, 30], [40, 500], [81, 61], [np.nan, 30], [40, -np.inf], [1e30, 1e30]])
    assert not PatchMatcher(scene, known, scene, known).refine(np.float32([[40, 30]] * 6), guesses).correlation.any()


@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("shape", [(20, 30), (12, 2000), (2000, 12), (97, 130), (300, 400)])
def test_flow_is_found_in_a_window_of_any_shape(shape, rough):
    scene = texture((shape[0], shape[1] + 2))
    flow = optical_flow(scene[:, 2:], scene[:, :-2], rough=rough)
    assert np.median(flow, (0, 1)) == pytest.approx((2, 0), abs=1)
