"""What stands in a reference is not copied. These need no model."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.objects.street import (
    BLUE,
    RED,
    SIZE,
    YELLOW,
    ColourDetector,
    painted,
    shadow,
    shape,
    shot,
    square,
    wrong_share,
)
from tests.scenes import Scene, covered
from twinfill import Engine, Reference
from twinfill.imaging.filters import resize
from twinfill.networks.pretrained import Pretrained
from twinfill.objects.occluders.hidden_shadows import trace_shadows
from twinfill.objects.occluders.strays import find_strays
from twinfill.objects.stack.alignment import AlignedShot
from twinfill.objects.stack.borders import find_border
from twinfill.objects.stack.layer import Layer

TARGET, HOLE = shot((180, RED)), painted(180)


def set_aside(report):
    mask = np.zeros(SIZE[::-1], bool)
    for tile in report.set_aside:
        mask[tile.box.slices] |= resize(tile.pixels.astype(np.float32), tile.box.size) > 0.5
    return mask


def test_burst_frames_are_named_and_the_subject_stays_gone(offline):
    result = offline.fill(TARGET, HOLE, [shot((180, RED), step=1), shot((180, RED), step=-2), shot(step=3)])
    assert wrong_share(result.image, HOLE) < 0.005
    assert [each.repeats for each in result.references] == [True, True, False]
    assert result.references[0].problem == "shows only the same thing again"
    assert [round(each.clear, 1) for each in result.references] == [0, 0, 1]
    assert result.references[0].coverage == 1
    assert "DINOv2" in result.notes[0]


def test_with_only_a_repeat_the_photo_fills_itself(offline):
    result = offline.fill(TARGET, HOLE, [shot((180, RED), step=1)])
    assert [each.name for each in result.proposals] == ["single-photo"]


def test_a_thin_wire_in_a_wide_stroke_is_no_repeat(offline):
    hole, target = np.zeros_like(HOLE), shot()
    hole[90:140, 60:300] = True
    cv2.line(target, (70, 110), (290, 118), (20, 20, 20), 1, cv2.LINE_AA)
    assert offline.fill(target, hole, [shot(step=2)]).references[0].clear == 1


@settings(max_examples=4)
@given(st.permutations([(166, BLUE), (197, YELLOW), (60, RED), (300, BLUE)]))
def test_passers_by_are_outvoted_in_any_order(figures):
    references = [shot(figure, step=step, shadows=True) for step, figure in enumerate(figures, 1)]
    result = Engine(learned=False).fill(TARGET, HOLE, references)
    assert wrong_share(result.image, HOLE) < 0.005
    assert result.notes == []


def test_two_half_blocked_references_give_their_clear_halves(offline):
    result = offline.fill(TARGET, HOLE, [shot((157, RED), step=1), shot((203, RED), step=2)])
    assert wrong_share(result.image, HOLE) < 0.02
    assert all(0.4 < each.clear < 0.8 for each in result.references)
    assert set_aside(result.references[0])[shape(155, 129)].mean() > 0.9


def test_a_shadow_in_a_reference_is_set_aside_too(offline):
    hole = HOLE | shape(200, 170, (40, 16))
    result = offline.fill(TARGET, hole, [shot((140, RED), step=1, shadows=True), shot(step=2), shot(step=3)])
    assert set_aside(result.references[0])[shadow(138, 129)].mean() > 0.9


@pytest.mark.parametrize(("parallax", "shift", "radii"), [(0.25, 11, (22, 36)), (0.5, 12, (12, 60))])
def test_near_scenery_that_lies_elsewhere_in_each_shot_is_not_set_aside(offline, parallax, shift, radii):
    def view(step):
        photo, sign = Scene(*SIZE).shot(step, parallax), shape(180 + shift * step, 150, radii)
        return np.where(sign[..., None], np.roll(square(), shift * step, axis=1)[::-1], photo)

    hole = shape(200, 140, (34, 50))
    result = offline.fill(covered(view(0), hole), hole, [view(1), view(-1)])
    assert [each.clear > 0.97 for each in result.references] == [True, True]


def test_a_passer_by_takes_none_of_the_shifted_scenery_around_them_along():
    photo, everywhere = square(), np.ones_like(HOLE)
    photo[140:] = np.roll(photo[140:], 7, axis=1)
    photo[shape(180)] = BLUE
    seen = AlignedShot(None, Layer.of(photo, everywhere), np.eye(3), None, parallax=1)
    found = find_strays(seen, Layer.of(square(), everywhere), painted(180, 40), ~everywhere)
    assert found[shape(180)].all()
    assert found.sum() < 1.6 * shape(180).sum()


def test_a_passer_by_is_followed_to_where_no_other_shot_sees(offline):
    result = offline.fill(TARGET, painted(180, 14), [shot((180, BLUE), step=1), shot(step=2)[:150], shot(step=3)[:150]])
    assert wrong_share(result.image, shape(180)[:140].nonzero()) < 0.01
    assert set_aside(result.references[0])[shape(178, 129)].all()


@pytest.mark.parametrize("count", [1, 2])
def test_when_all_but_one_person_is_replaced_no_passer_by_comes_in(offline, count):
    references = [shot((70, BLUE), step=1, shadows=True), shot((290, YELLOW), step=2)][:count]
    result = offline.fill(shot((180, RED), (240, BLUE)), ~HOLE, references)
    assert set_aside(result.references[0])[shape(68, 129) | shadow(68, 129)].mean() > 0.95
    assert np.mean(result.image[shape(70), 2] > 2.2 * result.image[shape(70), 1] + 20) < 0.01
    assert wrong_share(result.image, shape(240) | shape(290)) < 0.01


def test_a_small_spot_that_no_replacement_shows_continues_the_replacement(offline):
    target, reference, unseen = TARGET.copy(), shot(), shape(60, 60, (10, 10))
    target[shape(60, 60, (35, 35))] = reference[shape(60, 60, (35, 35))] = 250
    assert offline.fill(target, ~HOLE, [Reference(reference, exclude=unseen)]).image[unseen].min() > 235


def test_a_lone_replacement_keeps_what_is_new_in_it_but_for_people():
    result = Engine(models=ColourDetector()).fill(TARGET, ~HOLE, [shot((70, BLUE), (290, (90, 230, 90)), step=1)])
    assert set_aside(result.references[0])[shape(68, 129)].all()
    assert wrong_share(result.image, shape(290)) > 0.8


def test_the_user_can_erase_what_was_set_aside_and_exclusion_wins(offline):
    burst, everywhere = shot((180, RED), step=1), np.ones_like(HOLE)
    report = offline.fill(TARGET, HOLE, [Reference(burst, allow=everywhere)]).references[0]
    assert (report.clear, report.set_aside, report.repeats) == (1, (), False)
    report = offline.fill(TARGET, HOLE, [Reference(burst, exclude=painted(178, 8), allow=everywhere)]).references[0]
    assert report.clear == 0


def test_the_one_clear_shot_among_many_is_used(offline):
    references = [shot((180, RED), step=step) for step in range(1, 9)] + [shot(step=-4)]
    result = offline.fill(TARGET, HOLE, references)
    assert sum(each.share for each in result.proposals if each.reference == 8) > 0.99


def test_a_crowd_keeps_the_grain_of_one_shot(offline):
    def grainy(seed):
        scene = cv2.resize(square(), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        return (scene + np.random.default_rng(seed).normal(0, 5, scene.shape)).clip(0, 255).astype(np.uint8)

    def grain(photo):
        return (photo - cv2.GaussianBlur(photo.astype(np.float32), (0, 0), 0.7))[hole].std()

    hole = np.zeros((480, 720), np.uint8)
    for x, y in np.mgrid[60:720:120, 50:480:95].reshape(2, -1).T.tolist():
        cv2.ellipse(hole, (x, y), (8, 20), 0, 0, 360, 1, -1)
    hole = hole > 0
    image = offline.fill(np.where(hole[..., None], np.uint8(RED), grainy(0)), hole, map(grainy, range(1, 5))).image
    assert grain(image) == pytest.approx(grain(grainy(0)), rel=0.15)


@pytest.mark.parametrize("blank", [0, 255])
def test_the_blank_corner_of_a_turned_reference_is_not_scenery(offline, blank):
    turn = cv2.getRotationMatrix2D((180, 120), 14, 1)
    levelled = cv2.warpAffine(cv2.warpAffine(shot(), turn, SIZE), turn, SIZE, flags=cv2.WARP_INVERSE_MAP)
    levelled[levelled.max(2) < 30] = blank
    hole = shape(335, 30, (22, 24))
    result = offline.fill(np.where(hole[..., None], np.uint8(RED), shot()), hole, [levelled])
    assert np.mean(np.abs(result.image[hole].astype(int) - blank).max(1) < 25) < 0.01
    assert result.references[0].clear < 0.9 < result.references[0].coverage


def test_a_night_sky_between_roofs_is_no_border():
    photo = shot()
    photo[:60], photo[:130, 100:260] = 0, 0
    assert find_border(photo) is None


def test_a_blown_sky_that_the_target_has_too_is_scenery(offline):
    target, reference = shot((180, RED)), shot(step=2)
    target[:70], reference[:68] = 255, 255
    assert offline.fill(target, HOLE, [reference]).references[0].set_aside == ()


def test_a_shadow_wholly_inside_the_hole_is_traced_from_the_feet():
    ground = np.random.default_rng(0).normal(170, 2, (*SIZE[::-1], 3)).astype(np.uint8)
    hole, drain = shape(170, radii=(110, 90)), shape(150, 55, (12, 6))
    ground[shadow(130) | drain] //= 2
    ground[shape(130)] = RED
    traced = trace_shadows(Layer.of(ground, np.ones_like(hole)), shape(130), hole, ~hole)
    assert traced[shadow(130)].mean() > 0.9
    assert not traced[drain].any()


def test_a_reference_with_only_the_scenes_colours_in_the_hole_is_shown_to_no_model():
    class Unwanted(Pretrained):
        def available(self, spec, token=None, progress=None):
            return True

        def _run(self, spec, *_):
            pytest.fail(f"{spec.title} was run")

    result = Engine(models=Unwanted()).fill(shot((250, RED)), painted(250), [shot(step=2)])
    assert result.references[0].clear == 1
