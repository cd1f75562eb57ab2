from unittest.mock import Mock

import numpy as np
import pytest

from tests.scenes import covered, psnr
from twinfill import Engine, Reference, fill
from twinfill.proposals import from_reference


@pytest.fixture
def matcher(monkeypatch):
    spy = Mock(wraps=from_reference.match_densely)
    monkeypatch.setattr(from_reference, "match_densely", spy)
    return spy


def with_stroke(hole, top=100, left=215):
    larger = hole.copy()
    larger[top : top + 20, left : left + 20] = True
    return larger


def test_a_small_stroke_is_filled_as_well_as_afresh_without_aligning_again(shots, matcher):
    engine, larger = Engine(), with_stroke(shots.hole)
    target = covered(shots.truth, larger)
    earlier = engine.fill(target, shots.hole, [shots.reference])
    again = engine.fill(target.copy(), larger, [shots.reference.copy()], earlier=earlier).image
    assert matcher.call_count == 1
    assert np.array_equal(again[~larger], target[~larger])
    assert psnr(again, shots.truth, larger & ~shots.hole) > 30
    assert (
        psnr(again, shots.truth, larger) > psnr(fill(target, larger, [shots.reference]).image, shots.truth, larger) - 1
    )


def test_only_a_new_hole_is_aligned(shots, matcher):
    engine, both = Engine(), with_stroke(shots.hole, 30, 40)
    target = covered(shots.truth, both)
    result = engine.fill(target, shots.hole, [shots.reference])
    again = engine.fill(target, both, [shots.reference], earlier=result)
    assert matcher.call_count == 2
    assert psnr(again.image, shots.truth, both & ~shots.hole) > 30
    assert shots.psnr(again.image) == pytest.approx(shots.psnr(result.image), abs=0.3)


def test_small_strokes_add_up_to_a_large_one(shots, result, matcher):
    engine, hole = Engine(), shots.hole.copy()
    for top in range(92, 240, 30):
        hole[top : top + 30, 165:236] = True
        result = engine.fill(shots.target, hole.copy(), [shots.reference], earlier=result)
    assert 0 < matcher.call_count < 3


@pytest.mark.parametrize("changed", ["target", "reference", "exclude", "count"])
def test_other_photos_are_filled_afresh(shots, result, changed):
    target = 255 - (255 - shots.target) // 2 if changed == "target" else shots.target
    references = {
        "reference": [shots.scene.shot(-1)],
        "exclude": [Reference(shots.reference, exclude=with_stroke(np.zeros_like(shots.hole), 150, 190))],
        "count": [],
    }.get(changed, [shots.reference])
    again = Engine().fill(target, shots.hole, references, earlier=result)
    assert np.array_equal(again.image, fill(target, shots.hole, references).image)


def test_a_thing_that_a_stroke_adds_does_not_come_back_from_the_reference(shots):
    engine, bag = Engine(), np.zeros_like(shots.hole)
    bag[94:118, 214:238] = True
    target, reference = covered(shots.truth, shots.hole | bag), covered(shots.reference, np.roll(bag, 5, 1))
    earlier = engine.fill(target, shots.hole, [reference])
    image = engine.fill(target, shots.hole | bag, [reference], earlier=earlier).image
    assert (np.abs(image[bag] - np.array([255, 0, 255])).sum(1) < 100).mean() < 0.02
