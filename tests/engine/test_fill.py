import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenes import Scene, covered, make_hole, painting, psnr
from twinfill import Cancelled, Engine, InputError, Reference, fill


def test_the_hole_gets_what_was_there_and_nothing_else_changes(shots, result):
    assert shots.psnr(result.image) > 27
    assert shots.psnr_off_the_edge(result.image) > 36
    assert np.array_equal(result.image[~shots.hole], shots.target[~shots.hole])
    assert not result.unfilled.any()
    assert result.references[0].problem is None


def test_without_occlusion_the_fill_is_exact_but_for_the_depth_edge(shots):
    scene, clear = Scene(), shots.hole.copy()
    clear[153:177] = False
    image = fill(covered(scene.shot(), shots.hole), shots.hole, [scene.shot(1)]).image
    assert psnr(image, scene.shot(), shots.hole) > 28
    assert psnr(image, scene.shot(), clear) > 36


def test_the_solved_path_fills_without_networks(shots):
    image = fill(shots.target, shots.hole, [shots.reference], learned=False).image
    assert shots.psnr(image) > 21
    assert shots.psnr_off_the_edge(image) > 28


def test_what_the_hole_covers_is_never_copied_and_inputs_are_left_alone(shots, result):
    green = np.where(shots.hole[..., None], np.uint8([0, 255, 0]), shots.truth)
    inputs = [array.copy() for array in (green, shots.hole, shots.reference)]
    for array in inputs:
        array.flags.writeable = False
    assert np.array_equal(fill(*inputs[:2], inputs[2:]).image, result.image)


def test_filling_again_after_a_stroke_equals_a_fresh_fill(shots):
    engine, larger = Engine(), shots.hole.copy()
    larger[100:120, 220:260] = True
    engine.fill(shots.target, shots.hole, [shots.reference])
    again = engine.fill(shots.target, larger, [shots.reference])
    assert np.array_equal(again.image, fill(shots.target, larger, [shots.reference]).image)


def test_an_engine_notices_a_reference_that_changed_in_place(shots):
    engine, reference = Engine(), shots.reference.copy()
    engine.fill(shots.target, shots.hole, [reference])
    reference[:] = shots.scene.shot(-1)
    image = engine.fill(shots.target, shots.hole, [reference]).image
    assert shots.psnr(image) > 25
    assert shots.psnr_off_the_edge(image) > 30


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        lambda photo: cv2.resize(photo, None, fx=1.7, fy=1.7, interpolation=cv2.INTER_CUBIC),
        lambda photo: np.uint8(255 * (photo / 255) ** 1.3 * (0.5, 0.4, 0.3)),
        lambda photo: photo.astype(np.uint16) * 257,
    ],
    ids=["turned", "larger", "dark and warm", "16 bits"],
)
def test_a_reference_may_differ_from_the_target(shots, change):
    assert shots.psnr(fill(shots.target, shots.hole, [change(shots.reference)]).image) > 27


def test_a_steep_change_of_viewpoint_still_matches():
    truth, hole = painting(480, 360), make_hole("small", 480, 360)
    slanted = cv2.warpAffine(truth, np.float32([[0.38, 0.1, 0], [0, 1, 0]]), (220, 360))
    assert psnr(fill(covered(truth, hole), hole, [slanted]).image, truth, hole) > 23


def test_deep_shadows_keep_their_sixteen_bits(shots):
    target, reference = shots.target.astype(np.uint16), shots.reference.astype(np.uint16) * 3
    image = fill(target, shots.hole, [reference]).image
    assert image.dtype == np.uint16
    assert shots.psnr(image) > 23
    assert shots.psnr_off_the_edge(image) > 27


def test_the_subjects_shadow_at_the_rim_does_not_tint_the_fill(shots):
    target = shots.target.copy()
    target[200:260, 200:300] //= 2
    brightness = fill(target, shots.hole, [shots.reference]).image[205:230, 190:215].mean()
    assert brightness == pytest.approx(shots.truth[205:230, 190:215].mean(), rel=0.06)


def test_a_large_photo_comes_back_as_sharp_as_it_was():
    scene, hole = Scene(2000, 1500), make_hole("large", 2000, 1500)
    texture = np.random.default_rng(0).integers(0, 30, (1500, 2020, 1), np.uint8)
    truth = scene.shot() + texture[:, 20:]
    reference = np.roll(truth, 20, axis=1)
    assert psnr(fill(covered(truth, hole), hole, [reference]).image, truth, hole) > 34


def test_a_clean_reference_gets_the_targets_grain(shots):
    grain = np.random.default_rng(0).normal(0, 7, (300, 400, 1))
    target = np.clip(shots.truth + grain, 0, 255).astype(np.uint8)
    fine = np.abs(cv2.Laplacian(fill(target, shots.hole, [shots.reference]).image[..., 1], cv2.CV_32F))
    assert np.median(fine[shots.hole]) == pytest.approx(np.median(fine[~shots.hole]), rel=0.3)


def test_gravel_that_the_reference_lacks_is_not_taken_for_grain():
    reference, hole = cv2.resize(painting(400, 300), (1600, 1200)), np.zeros((1200, 1600), bool)
    hole[400:800, 600:1000] = True
    target = reference.astype(float)
    target[330:870, 530:1070] += np.random.default_rng(0).normal(0, 20, (540, 540, 1))
    image = fill(covered(target.clip(0, 255).astype(np.uint8), hole), hole, [np.roll(reference, 6, 1)]).image
    assert np.median(np.abs(cv2.Laplacian(image[..., 1], cv2.CV_32F))[hole]) < 12


@pytest.mark.parametrize("kind", ["thin", "scattered", "border", "pixel"])
def test_holes_of_every_shape_fill(shots, kind):
    hole = make_hole(kind, 400, 300) if kind in ("thin", "scattered") else np.zeros((300, 400), bool)
    hole[{"border": np.s_[:60, :50], "pixel": np.s_[80, 90]}.get(kind, np.s_[:0])] = True
    assert psnr(fill(covered(shots.truth, hole), hole, [shots.reference]).image, shots.truth, hole) > 27


@pytest.mark.parametrize("stranger", [painting(400, 300, seed=5), np.full((300, 400, 3), 180, np.uint8)])
def test_a_reference_that_does_not_match_is_named_and_gives_nothing(shots, stranger):
    result = fill(shots.target, shots.hole, [Reference(stranger, "garden.jpg")])
    assert result.references[0].name == "garden.jpg"
    assert "does not match" in result.references[0].problem
    assert np.array_equal(result.image, fill(shots.target, shots.hole).image)


def test_what_the_reference_does_not_reach_comes_from_the_photo_itself(shots):
    result = fill(shots.target, shots.hole, [shots.reference[:, :205]])
    assert 0.3 < result.proposals[-1].share < 0.7
    assert not result.unfilled.any()


@settings(max_examples=12)
@given(st.integers(2, 150), st.integers(2, 150), st.sampled_from([np.uint8, np.uint16, np.float32]), st.integers(0, 99))
def test_any_size_and_type_comes_back_in_kind(width, height, dtype, seed):
    random = np.random.default_rng(seed)
    photo = painting(160, 160, seed) / 255 * (1 if dtype is np.float32 else np.iinfo(dtype).max)
    target, reference = photo[:height, :width].astype(dtype), photo[2:, 1:].astype(dtype)
    hole = cv2.resize(random.random((5, 5)), (width, height)) > 0.75
    hole[0, 0], hole[-1, -1] = False, True
    image = fill(target, hole, [reference]).image
    assert (image.shape, image.dtype) == (target.shape, dtype)
    assert np.isfinite(image).all()
    assert np.array_equal(image[~hole], target[~hole])


@pytest.mark.parametrize(
    ("hole", "cause"),
    [(np.zeros((300, 400), bool), "empty"), (np.ones((300, 400), bool), "whole photo"), (np.eye(9, dtype=bool), "9x9")],
)
def test_an_unusable_hole_is_refused_with_its_cause(shots, hole, cause):
    with pytest.raises(InputError, match=cause):
        fill(shots.target, hole)


def test_stages_are_named_and_can_be_cancelled(shots):
    stages = []
    with pytest.raises(Cancelled):
        fill(
            shots.target,
            shots.hole,
            [shots.reference],
            progress=lambda stage, _: stages.append(stage),
            cancelled=lambda: len(stages) > 1,
        )
    assert stages == ["Matching", "Looking for what is in the way"]
