import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.scenes import make_hole, painting, psnr
from tests.structure.filling import filled, oval, plan_for, tiled
from twinfill.errors import Cancelled
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.imaging.pixels import as_float
from twinfill.inputs import Guidance
from twinfill.progress import CancelToken
from twinfill.structure import plan_structure

PHOTO = painting(320, 240)


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("value", [0, 131, 255])
def test_a_flat_photo_stays_flat(value, quick):
    photo = np.full_like(PHOTO, value)
    assert (filled(photo, make_hole("large", 320, 240), quick) == value).all()


@settings(max_examples=60)
@given(st.integers(1, 40), st.integers(1, 40), st.floats(0.01, 0.99), st.booleans())
def test_a_tiny_photo_with_any_hole_is_filled_with_its_own_colours(width, height, share, quick):
    photo = PHOTO[:height, :width] // 8 + 100
    hole = np.random.default_rng(width).random((height, width)) < share
    assume(hole.any() and not hole.all())
    result = filled(photo, hole, quick)
    assert (result[~hole] == photo[~hole]).all()
    assert 80 < result.min() <= result.max() < 150


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("known", [np.s_[:, :66], np.s_[74:192, 90:238]])
def test_a_photo_that_is_four_fifths_hole_is_filled_by_copying(known, quick):
    photo = tiled()[0]
    hole = np.ones(photo.shape[:2], bool)
    hole[known] = False
    plan = plan_for(photo, hole, quick)
    assert (plan.families(plan.box.size)[hole[plan.box.slices]] >= 0).all()
    assert plan.render(plan.box.size).std() > 0.7 * as_float(photo).std()


@pytest.mark.parametrize("quick", [False, True])
def test_a_sliver_of_a_large_photo_is_enough(quick):
    photo, hole = np.full((900, 1200, 3), 77, np.uint8), np.ones((900, 1200), bool)
    hole[:, 600] = False
    assert (filled(photo, hole, quick) == 77).all()


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize(("kind", "width"), [("large", 320), ("thin", 1500), ("scattered", 1100)])
def test_what_is_under_the_hole_has_no_influence(kind, width, quick):
    photo, hole = resize(PHOTO, (width, width * 3 // 4)), make_hole(kind, width, width * 3 // 4)
    box = Box.around(hole)
    plans = [
        plan_structure(np.where(hole[..., None], np.uint8(v), photo), hole, box, Guidance(), quick) for v in (0, 255)
    ]
    for size in (box.size, box.scaled_size(0.3)):
        assert np.array_equal(*(plan.render(size) for plan in plans))


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("mesh", [12, 40])
def test_a_fine_net_over_the_whole_photo_goes(mesh, quick):
    photo = resize(PHOTO, (1200, 900))
    hole = (np.indices(photo.shape[:2]) % mesh < 2).any(0)
    assert psnr(filled(photo, hole, quick), photo, hole) > 30


def test_another_hole_is_not_copied_from():
    photo, hole = tiled()
    other = oval(photo, (255, 130), (40, 100))
    photo[other] = 0
    plan = plan_structure(photo, hole | other, Box.around(hole), Guidance())
    assert np.abs(plan.render(plan.box.size) - as_float(tiled()[0][plan.box.slices])).mean() < 0.01


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1)])
def test_deep_photos_are_filled_as_well(dtype, white):
    photo, hole = tiled()
    plan = plan_structure((photo / 255 * white).astype(dtype), hole, Box.of(hole), Guidance())
    assert psnr(plan.render(plan.box.size) * 255, photo, hole) > 35


@pytest.mark.parametrize("scale", [0.25, 0.4, 0.8])
def test_a_small_render_is_the_full_one_shrunk(scale):
    plan = plan_for(PHOTO, make_hole("large", 320, 240))
    size = plan.box.scaled_size(scale)
    assert np.abs(plan.render(size) - resize(plan.render(plan.box.size), size)).mean() < 0.02


def test_the_work_can_be_stopped_after_it_has_begun():
    calls = []

    def poll():
        calls.append(None)
        return len(calls) == 3

    photo, hole = tiled()
    with pytest.raises(Cancelled):
        plan_structure(photo, hole, Box.around(hole), Guidance(), token=CancelToken(poll))


def test_a_hole_across_a_panorama_too_wide_for_opencv_is_filled():
    photo, hole = np.tile(resize(PHOTO[:15, :250], (1000, 60)), (1, 34, 1)), np.zeros((60, 34_000), bool)
    hole[28:32] = True
    result = filled(photo, hole)
    assert np.abs(result[hole] - photo[hole].astype(int)).mean() < 15


def test_a_wire_takes_memory_by_its_pixels_and_not_by_its_box():
    photo, hole = resize(PHOTO, (8000, 6000)), np.zeros((6000, 8000), np.uint8)
    hole = cv2.line(hole, (0, 0), (8000, 6000), 1, 5).view(bool)
    points = np.argwhere(hole)[:, ::-1].astype(np.float32)
    tracemalloc.start()
    colours = plan_structure(photo, hole, Box.of(hole), Guidance(), quick=True).colours_at(points, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < hole.size
    assert np.abs(colours.mean(0) * 255 - photo[hole].mean(0)).max() < 20
