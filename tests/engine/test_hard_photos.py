"""Photos and holes on which a fill could turn to mush, take a tint, or be refused."""

import cv2
import numpy as np
import pytest

from tests.scenes import Scene, covered, make_hole, painting, psnr
from twinfill import Box, Engine, Pin, Reference, fill


def test_a_thing_at_an_unknown_depth_comes_back_whole_and_once(shots):
    hole, reference = np.zeros_like(shots.hole), shots.reference.copy()
    hole[70:220, 120:280] = True
    cv2.circle(reference, (215, 150), 24, (0, 255, 0), -1)
    scenery = Reference(reference, allow=np.ones_like(hole))
    image = fill(covered(shots.truth, hole), hole, [scenery]).image.astype(int)
    green = image[..., 1] - image[..., ::2].max(2)
    solid, faint = green > 200, (green > 70) & (green <= 200)
    assert cv2.connectedComponents(solid.view(np.uint8))[0] == 2
    assert solid.sum() == pytest.approx(np.pi * 24**2, rel=0.2)
    assert faint.sum() < 0.2 * solid.sum()


def test_a_soft_edge_outside_a_tight_mask_does_not_tint_the_fill(shots):
    cover = np.clip(1 - cv2.distanceTransform((~shots.hole).view(np.uint8), cv2.DIST_L2, 3) / 6, 0, 1)[..., None]
    target = np.uint8(shots.truth + cover * ((255.0, 0, 0) - shots.truth))
    inner = cv2.erode(shots.hole.view(np.uint8), np.ones((9, 9))) > 0
    tint = (fill(target, shots.hole, [shots.reference]).image - shots.truth.astype(float))[inner].mean(0)
    assert np.abs(tint).max() < 4


@pytest.mark.parametrize("scale", [1, 4])
def test_a_fence_does_not_get_a_good_reference_refused(scale):
    scene = Scene(400 * scale, 300 * scale)
    y, x = np.ogrid[: scene.height, : scene.width]
    fence, truth = ((x + y) % 28 < 3) | ((x - y) % 28 < 3), scene.shot()
    result = fill(covered(truth, fence), fence, [scene.shot(1)])
    assert result.references[0].problem is None
    assert psnr(result.image, truth, fence) > 33


def test_everything_but_one_thing_can_be_replaced(shots):
    kept, target = make_hole("small", 400, 300), shots.truth.copy()
    target[kept] = painting(400, 300, seed=7)[kept] // (4, 1, 4)
    reference = shots.truth.copy()
    cv2.circle(reference, (80, 80), 15, (255, 255, 0), -1)
    result = fill(target, ~kept, [reference])
    assert result.references[0].problem is None
    assert np.array_equal(result.image[kept], target[kept])
    assert psnr(result.image, reference, ~kept) > 30


@pytest.mark.parametrize("white", [4.0, 255.0])
@pytest.mark.parametrize("count", [0, 1])
def test_floats_above_one_are_filled_at_their_own_range(shots, white, count):
    target, *references = (np.float32(photo) * (white / 255) for photo in (shots.target, shots.reference))
    image = fill(target, shots.hole, references[:count]).image * (255 / white)
    assert shots.psnr(image) > shots.psnr(fill(shots.target, shots.hole, [shots.reference][:count]).image) - 1.5


@pytest.mark.parametrize("count", [0, 1])
def test_a_wire_across_a_very_wide_panorama_is_filled(count):
    truth = cv2.resize(painting(6000, 60), (33_500, 120), interpolation=cv2.INTER_CUBIC)
    hole = np.zeros(truth.shape[:2], bool)
    hole[60:62, 10:-10] = True
    image = fill(covered(truth, hole), hole, [np.roll(truth, 9, axis=1)][:count]).image
    assert psnr(image, truth, hole) > 25


def test_a_hole_across_the_join_of_a_panorama_is_one_hole():
    strip = painting(300, 200)
    truth = np.roll(np.hstack([strip, strip[:, ::-1]]), 70, axis=1)
    hole = np.zeros(truth.shape[:2], bool)
    hole[70:130, :30] = hole[70:130, -30:] = True
    result = fill(covered(truth, hole), hole)
    steps = np.abs(np.diff(np.roll(result.image, 30, axis=1)[70:130, :60].astype(float), axis=1)).mean((0, 2))
    assert steps[29] < 1.6 * np.median(steps)
    assert np.array_equal(result.image[~hole], truth[~hole])


def test_a_pin_bends_the_fill_near_it_and_not_far_away():
    truth, hole = painting(400, 300), np.zeros((300, 400), bool)
    hole[110:190, 60:340] = True
    pinned = Reference(np.roll(truth, 8, axis=1), pins=(Pin((90, 150), (103, 150)),))
    image = fill(covered(truth, hole), hole, [pinned]).image
    assert psnr(image, np.roll(truth, -5, axis=1), np.s_[145:155, 85:95]) > 27
    assert psnr(image, truth, np.s_[120:180, 260:330]) > 33


def test_a_reference_can_be_seen_as_from_the_targets_camera(shots):
    box, dim = Box(60, 30, 160, 90), np.uint8(shots.reference * 0.6)
    picture, valid = Engine().align_reference(shots.truth, dim, box)
    assert valid.all()
    assert psnr(picture, shots.truth[box.slices], valid) > 33
    assert Engine(learned=False).align_reference(shots.truth, painting(400, 300, seed=5), box) is None


def test_a_crowd_beside_the_hole_does_not_tint_the_fill():
    truth, hole = painting(400, 300) // 3 + 70, np.zeros((300, 400), bool)
    hole[240:, 345:] = True
    target = covered(truth, hole)
    target[195:240, 335:] = (170, 20, 30)
    image = fill(target, hole, [np.roll(truth, -3, axis=1)]).image
    assert np.abs((image - truth.astype(float))[250:, 345:].mean((0, 1))).max() < 5
