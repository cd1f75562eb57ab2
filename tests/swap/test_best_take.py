from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scenes import psnr
from tests.swap.groups import HAND, SKIN, DrawnPeople, KeyedModels, Person, is_dee, photograph
from twinfill import Box, Engine, InputError, Nudge, Reference, Steering, Tile
from twinfill.imaging.filters import dilate
from twinfill.networks.pretrained import ModelMissing, ModelStore, Pretrained
from twinfill.objects.matting import estimate_matte, signed_distance
from twinfill.proposals.swap import flaws

ANN, BOB = Person("ann", 120), Person("bob", 280)
TARGET = photograph([ANN, BOB])
DIM = (0.84, 0.8, 0.72)
# The people move against the wall in each; in the second they have changed places, and Bob has turned.
SHOTS = [
    photograph([Person("ann", 165, 156, smiles=True, lean=14), Person("bob", 335, 145)], pan=12, gains=DIM),
    photograph([Person("bob", 70, smiles=True), Person("ann", 240, 160, shoulders=24, lean=-50)], pan=-15),
]
ANN_SMILES, BOB_SMILES = replace(ANN, smiles=True, lean=14), replace(BOB, smiles=True)


def hole_over(*heads):
    hole = np.zeros(TARGET.shape[:2], bool)
    for head in heads:
        hole[head.area.box.slices] |= head.area.pixels
    return hole


def oval(x, y, width, height):
    return cv2.ellipse(np.zeros(TARGET.shape[:2], np.uint8), (x, y), (width, height), 0, 0, 360, 1, -1) > 0


@pytest.fixture(scope="module")
def group():
    engine = Engine(models=KeyedModels())
    ann, bob = engine.find_heads(TARGET)
    hole = hole_over(ann, bob)
    return SimpleNamespace(
        engine=engine, ann=ann, bob=bob, hole=hole, result=engine.fill(TARGET, hole, SHOTS, swap=True)
    )


def test_heads_are_found_from_left_to_right(group):
    for head, person in ((group.ann, ANN), (group.bob, BOB)):
        assert head.centre == pytest.approx((person.x, person.y - 32), abs=6)
        assert head.box.width == pytest.approx(48, abs=4)


def test_each_person_takes_their_own_shot_and_the_background_stays(group):
    result = group.result.steered(Steering(takes={group.ann.centre: "ref1-swap", group.bob.centre: "ref2-swap"}))
    truth = photograph([ANN_SMILES, BOB_SMILES])
    assert [subject.chosen for subject in result.subjects] == ["ref1-swap", "ref2-swap"]
    assert psnr(TARGET, truth, group.hole) < 24 < 31 < psnr(result.image, truth, group.hole)
    assert np.array_equal(result.image[~group.hole], TARGET[~group.hole])
    assert np.median(result.image[oval(127, 122, 14, 16)], axis=0) == pytest.approx(SKIN, abs=4)


def test_what_the_old_head_covered_is_filled_from_the_other_shots(group):
    image = group.result.steered(Steering(solo="ref1-swap")).image
    truth, wall = photograph([ANN_SMILES, BOB]), photograph([])
    uncovered = (truth == wall).all(2) & (wall != TARGET).any(2)
    assert uncovered.sum() > 200
    assert psnr(image, truth, uncovered) > 26


def test_the_last_choice_for_a_person_wins(group):
    x, y = group.bob.centre
    result = group.result.steered(Steering(takes={(x, y): "ref1-swap", (x + 2, y): "ref2-swap"}))
    assert result.subjects[1].chosen == "ref2-swap"


def test_the_original_can_be_kept(group):
    result = group.result.steered(Steering(takes={group.ann.centre: None, group.bob.centre: None}))
    assert np.array_equal(result.image, TARGET)
    assert not result.notes


def test_a_take_that_will_not_join_is_marked_and_is_never_the_default(group):
    ann = group.result.subjects[0]
    assert [take.problem is None for take in ann.takes] == [True, False]
    assert ann.chosen == "ref1-swap"
    only_the_bad = group.result.without("ref1-swap")
    assert only_the_bad.subjects[0].chosen is None
    assert "left as it is: reference 2" in only_the_bad.notes[0]
    assert "Look closely" in group.result.steered(Steering(solo="ref2-swap")).notes[0]


def test_a_sketch_and_a_small_tile_look_like_the_result(group):
    result = group.result.steered(Steering(solo="ref1-swap"))
    for tile in [*result.sketches(), *result.tiles(90)]:
        pixels = tile.pixels * (255 if tile.pixels.dtype.kind == "f" else 1)
        expected = cv2.resize(result.image[tile.box.slices], pixels.shape[1::-1], interpolation=cv2.INTER_AREA)
        assert psnr(pixels, expected, np.ones(pixels.shape[:2], bool)) > 28


def test_a_nudge_moves_the_head_and_a_stroke_keeps_the_target(group):
    nudged = group.result.steered(Steering(solo="ref2-swap", nudges={"ref2-swap": Nudge(right=3)})).image
    assert psnr(nudged, photograph([replace(BOB_SMILES, x=283)]), oval(283, 122, 15, 18)) > 28
    mouth = Box(265, 125, 295, 142)
    barred = Steering(solo="ref2-swap", not_here={"ref2-swap": Tile(mouth, np.ones((1, 1), bool))})
    assert np.array_equal(group.result.steered(barred).image[mouth.slices], TARGET[mouth.slices])


def test_a_painted_face_is_swapped_within_what_was_painted(group):
    hole = oval(280, 124, 17, 21)
    result = group.engine.fill(TARGET, hole, SHOTS, swap=True, steering=Steering(solo="ref2-swap"))
    assert psnr(result.image, photograph([ANN, BOB_SMILES]), hole) > 32
    assert np.array_equal(result.image[~hole], TARGET[~hole])


def test_a_stranger_is_not_taken_for_someone_who_is_away(group):
    shot = photograph([Person("cy", 120), BOB_SMILES])
    ann, bob = group.engine.fill(TARGET, group.hole, [shot], swap=True).subjects
    assert (ann.chosen, ann.takes[0].thumbnail, ann.takes[0].problem) == (None, None, "does not show this person")
    assert bob.chosen == "ref1-swap"
    with pytest.raises(InputError, match="nothing to swap in"):
        group.engine.fill(TARGET, hole_over(group.ann), [shot], swap=True)


def test_what_is_excluded_is_never_copied(group):
    mouth = oval(70, 133, 14, 9)
    spoilt = np.where(mouth[..., None], np.uint8((255, 200, 0)), SHOTS[1])
    result = group.engine.fill(
        TARGET, hole_over(group.bob), [Reference(spoilt, exclude=mouth)], swap=True, steering=Steering(solo="ref1-swap")
    )
    assert result.subjects[0].takes[0].problem == "shows only part of it"
    assert result.image[oval(280, 133, 12, 7)][:, 0].max() < 235


def test_a_hand_in_front_of_the_face_is_not_cut(group):
    target = photograph([replace(ANN, hand=True)])
    hand = (target == HAND).all(2)
    hole = hole_over(*group.engine.find_heads(target))
    image = group.engine.fill(target, hole, SHOTS[:1], swap=True, steering=Steering(solo="ref1-swap")).image
    assert np.mean(np.abs(image[hand].astype(int) - target[hand]).max(1) < 20) > 0.95
    assert psnr(image, photograph([ANN_SMILES]), oval(119, 122, 9, 16)) > 27


def test_a_face_that_a_neighbour_partly_hides_is_withheld(group):
    shots = [photograph([BOB_SMILES, Person("dee", x, 178)]) for x in (304, 345)]
    result = group.engine.fill(TARGET, hole_over(group.bob), shots, swap=True)
    hidden, clear = result.subjects[0].takes
    assert (hidden.problem, hidden.thumbnail) == ("shows this face partly behind someone", None)
    assert clear.thumbnail is not None and "ref1-swap" not in [proposal.name for proposal in result.proposals]


def test_a_neighbour_who_has_moved_gets_no_second_jaw(group, monkeypatch):
    # On so busy a wall the seam would show, and the person would be taken without their surroundings.
    monkeypatch.setattr(flaws, "LIMITS", flaws.LIMITS._replace(seam=np.inf))
    dee, bob = Person("dee", 243, 128, shoulders=30), replace(BOB, lean=-12)
    shot = photograph([replace(dee, x=251), replace(BOB_SMILES, lean=25)])
    hole = oval(280, 200, 100, 130) & ~oval(220, 95, 22, 45)
    result = group.engine.fill(photograph([dee, bob]), hole, [shot], swap=True)
    beside_her = oval(275, 105, 20, 25) & ~dilate(is_dee(photograph([dee])), 2)
    assert result.subjects[0].chosen and is_dee(shot)[beside_her].sum() > 100
    assert is_dee(result.image)[beside_her].sum() < 10
    assert not (result.image == SKIN).all(2)[oval(262, 120, 6, 12)].any()


def test_a_head_outlined_as_its_hair_alone_keeps_its_face():
    class HairOnly(KeyedModels):
        def segment_points(self, embedding, points, inside=None, box=None):
            outlines = super().segment_points(embedding, points, inside, box)
            if points and box.top < points[0][1] < box.bottom < points[0][1] + 50:  # A head was asked for.
                outlines.logits[:, round(points[0][1]) :] = -10
            return outlines

    engine = Engine(models=HairOnly())
    hole = hole_over(engine.find_heads(TARGET)[1])
    image = engine.fill(TARGET, hole, SHOTS[1:], swap=True).image
    assert psnr(image, photograph([ANN, BOB_SMILES]), oval(280, 122, 20, 24)) > 30


def test_skin_stays_skin_when_only_the_clothes_are_darker(group):
    shot = photograph([ANN, BOB_SMILES])
    shot[162:] = 0.6 * shot[162:]
    image = group.engine.fill(
        TARGET, hole_over(group.bob), [shot], swap=True, steering=Steering(solo="ref1-swap")
    ).image
    assert np.median(image[oval(280, 122, 14, 16)], axis=0) == pytest.approx(SKIN, abs=6)


def test_a_painted_body_is_taken_whole(group):
    stout = replace(BOB_SMILES, shoulders=64)
    hole = oval(280, 200, 100, 130)
    result = group.engine.fill(TARGET, hole, [photograph([ANN, stout], gains=DIM)], swap=True)
    assert psnr(TARGET, photograph([ANN, stout]), hole) < 24 < 32 < psnr(result.image, photograph([ANN, stout]), hole)


def test_without_the_models_a_swap_still_follows_the_person(tmp_path):
    engine, hole = Engine(models=Pretrained(ModelStore(tmp_path))), oval(280, 118, 30, 38)
    dim = photograph([replace(BOB_SMILES, x=330, y=160)], pan=9, gains=DIM).astype(np.uint16) * 257
    result = engine.fill(TARGET, hole, [dim], swap=True)
    assert psnr(result.image, photograph([ANN, BOB_SMILES]), hole) > 30
    assert "has not been downloaded" in result.notes[0]
    with pytest.raises(ModelMissing):
        engine.find_heads(TARGET)


def test_the_real_models_outline_and_swap_a_head():
    engine = Engine(models=DrawnPeople(download=True))
    hole = oval(280, 125, 45, 55)
    result = engine.fill(TARGET, hole, SHOTS[1:], swap=True)
    assert result.subjects[0].point == pytest.approx((280, 118), abs=8)
    assert psnr(result.image, photograph([ANN, BOB_SMILES]), hole) > 30


@settings(max_examples=10)
@given(st.floats(0.5, 2.5), st.integers(-2, 2), st.permutations([0.1, 0.5, 0.9]))
def test_a_matte_recovers_a_soft_edge_and_leaves_its_old_background_behind(softness, error, colour):
    alpha = np.tile(np.clip((30 - np.arange(60, dtype=np.float32)) / (2 * softness) + 0.5, 0, 1), (40, 1))[..., None]
    front, back = np.float32(colour), 1 - np.float32(colour)
    outline = np.tile(np.arange(60) <= 30 + error, (40, 1))
    matte = estimate_matte(alpha * front + (1 - alpha) * back, signed_distance(outline), 10)
    assert np.abs(matte.over(np.zeros((40, 60, 3), np.float32)) - alpha * front).max() < 0.15
