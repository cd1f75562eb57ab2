"""Finding what moved, with no model, and with a detector that is told where the people are."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.objects.street import BLUE, RED, SIZE, YELLOW, ColourDetector, painted, shadow, shape, shot, wrong_share
from twinfill import Box, Cancelled, Engine, Findings, Guidance, InputError, ObjectKind, SceneObject, Tile
from twinfill.objects.occluders.bystanders import without_bystanders
from twinfill.objects.occluders.inspection import Inspection
from twinfill.objects.recognition import Recogniser


@pytest.mark.parametrize("count", [1, 3])
def test_walkers_are_found_with_their_shadows_and_the_square_comes_out_empty(offline, count):
    target = shot((70, RED), (220, BLUE), shadows=True)
    references = [shot((x, YELLOW), step=step) for step, x in enumerate((320, 160, 28)[:count], 1)]
    found = offline.find_objects(target, references)
    hole, truth = found.hole(), shape(70) | shape(220) | shadow(70) | shadow(220)
    assert [each.removed for each in found.objects] == [True, True]
    assert hole[truth].mean() > 0.99
    assert hole.sum() < 1.7 * truth.sum()
    assert wrong_share(offline.fill(target, hole, references).image, truth) < 0.01
    assert "DETR" in found.notes[0]


def test_a_still_scene_gives_an_empty_hole(offline):
    assert offline.find_objects(shot(), [shot((100, RED), step=1), shot((250, BLUE), step=2)]).objects == ()


def test_a_shot_that_differs_nearly_everywhere_marks_no_scenery(offline):
    reference = shot(step=1)
    reference[110:] = reference[110:, ::-1].mean(2, keepdims=True) * np.array([0.2, 0.9, 0.5])
    assert not offline.find_moved(shot(), [reference]).any()


def test_burst_frames_do_not_outvote_a_clear_shot(offline):
    references = [shot((180, RED), step=1), shot((180, RED), step=2), shot(step=3)]
    assert offline.find_moved(shot((180, RED)), references)[shape(180)].all()


def test_a_dab_keeps_all_of_someone(offline):
    keep = shape(70, radii=(3, 3))
    hole = offline.find_moved(shot((70, RED), (220, BLUE)), [shot(step=1)], keep=keep)
    assert not hole[shape(70)].any()
    assert hole[shape(220)].all()


def test_someone_who_only_sways_is_listed_and_kept_whole():
    references = [shot((100 + sway, RED), (x, BLUE), step=n) for n, (sway, x) in enumerate([(5, 300), (-4, 170)], 1)]
    found = Engine(models=ColourDetector()).find_objects(shot((100, RED), (240, BLUE)), references)
    assert [(each.kind, each.removed) for each in found.objects] == [("person", False), ("person", True)]
    assert not found.hole()[painted(100)].any()
    assert found.toggled(found.at((100, 130))).hole()[shape(100)].all()


def test_the_raised_arm_of_someone_who_stays_is_theirs(offline):
    target, references = shot((100, RED)), [shot((100, RED), step=step) for step in (1, 2)]
    arm = shape(132, 115, (20, 6))
    target[arm] = YELLOW
    assert offline.find_moved(target, references)[arm].mean() > 0.9
    assert not Engine(models=ColourDetector()).find_moved(target, references).any()


def test_a_slow_walker_is_removed_whole():
    references = [shot((180 + 9 * step, RED), step=step) for step in (1, 2, 3)]
    assert Engine(models=ColourDetector()).find_moved(shot((180, RED)), references)[shape(180)].all()


def test_a_car_takes_the_shade_beneath_it_even_where_every_shot_has_some():
    class CarDetector(ColourDetector):
        def detect(self, *arguments):
            return [replace(each, label="car") for each in super().detect(*arguments)]

    def traffic(*figures, step=0):
        photo = shot(*figures, step=step)
        photo[172 - step : 179 - step] = 10
        return photo

    hole = Engine(models=CarDetector()).find_moved(traffic((180, RED)), [traffic(step=1), traffic(step=2)])
    assert hole[172:179, 170:190].all()
    assert not hole[190:].any()


def test_where_the_reference_is_blocked_the_neighbours_are_no_source():
    target, hole, recogniser = shot((140, BLUE), (180, RED)), painted(180), Recogniser(ColourDetector())
    clear, blocked = (Inspection(None, None, is_blocked=each) for each in (False, True))
    assert without_bystanders(target, hole, Guidance(), [clear, blocked], recogniser).exclude is None
    exclude = without_bystanders(target, hole, Guidance(), [blocked], recogniser).exclude
    assert exclude[shape(140)].mean() > 0.95
    assert not exclude[:, 165:].any()


def test_all_people_are_found_with_no_reference():
    found = Engine(models=ColourDetector()).find_people(shot((70, RED), (220, BLUE)), keep=shape(220, radii=(2, 2)))
    assert [each.removed for each in found.objects] == [True, False]
    assert found.hole()[shape(70)].all()


def test_finding_people_offline_names_the_model(offline):
    with pytest.raises(InputError, match="DETR"):
        offline.find_people(shot())


def test_a_shadow_is_offered_only_where_a_reference_shows_it_gone(offline):
    target = shot((150, RED), shadows=True)
    added = offline.find_shadow(target, shape(150), [shot(step=2)])
    assert added[shadow(150)].mean() > 0.97
    assert added.sum() < 2 * shadow(150).sum()
    assert not added[shape(150)].any()
    for references in ([], [shot((150, RED), step=2, shadows=True)]):
        assert not offline.find_shadow(target, shape(150), references).any()
    assert not offline.find_shadow(shot((150, RED)), shape(150), [shot(step=2)]).any()


def test_bad_input_is_named_and_the_search_can_be_cancelled(offline):
    with pytest.raises(InputError, match="needs a reference"):
        offline.find_objects(shot(), [])
    with pytest.raises(InputError, match="what is to be kept: is 3x2"):
        offline.find_objects(shot(), [shot(step=1)], keep=np.zeros((2, 3), bool))
    with pytest.raises(Cancelled):
        offline.find_objects(shot(), [shot(step=1)], cancelled=lambda: True)


@pytest.mark.parametrize("convert", [lambda p: p.astype(np.uint16) * 9, lambda p: p.astype(np.float32) / 60])
def test_dark_and_over_range_photos_are_compared_alike(offline, convert):
    assert offline.find_moved(convert(shot((180, RED))), [convert(shot(step=1))])[shape(180)].all()


def listed(*columns):
    boxes = [Box.around(shape(x)) for x in columns]
    tiles = [Tile(box, shape(x)[box.slices]) for box, x in zip(boxes, columns, strict=True)]
    return Findings(SIZE, tuple(SceneObject(ObjectKind.PERSON, tile, removed=True) for tile in tiles))


@given(st.integers(0, 359), st.integers(0, 239), st.integers(1, 120))
def test_whatever_is_painted_each_object_is_removed_whole_or_left_whole(x, y, radius):
    hole = listed(60, 100, 250).keeping(shape(x, y, (radius, radius // 3))).hole()
    assert all(hole[shape(column)].mean() in (0, 1) for column in (60, 100, 250))


def test_findings_cross_to_another_process_without_torch():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).hole().sum(), 'torch' in sys.modules)"
    answer = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(listed(60)), capture_output=True, check=True
    )
    assert answer.stdout.split() == [str(shape(60).sum()).encode(), b"False"]
