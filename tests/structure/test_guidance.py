import cv2
import numpy as np
import pytest

import twinfill
from tests.scenes import covered, painting, psnr
from tests.structure.filling import filled, mirrored, oval, plan_for, tiled
from twinfill.errors import InputError
from twinfill.inputs import Family, Guidance


def test_a_mirror_axis_is_followed_where_nothing_confirms_it():
    """Only the hidden part has a mirror image, far away and across a slanted axis."""
    photo = painting(420, 420)
    hole = oval(photo, (340, 70), (22, 22))
    photo[hole] = photo.transpose(1, 0, 2)[hole]
    core = oval(photo, (340, 70), (14, 14))

    def likeness(result):
        return np.corrcoef(*(cv2.Laplacian(image, cv2.CV_32F)[core].ravel() for image in (result, photo)))[0, 1]

    assert likeness(filled(photo, hole, mirror_axis=((0, 0), (100, 100)))) > 0.9
    assert likeness(filled(photo, hole)) < 0.3


def test_a_roughly_drawn_axis_is_aligned():
    photo, hole = mirrored()
    assert psnr(filled(photo, hole, quick=True, mirror_axis=((160, 20), (162, 220))), photo, hole) > 30


@pytest.mark.parametrize("axis", [0, 1])
def test_a_direction_decides_which_of_two_crossing_bars_goes_on(axis):
    photo = np.full((240, 240, 3), 120, np.uint8)
    photo[110:130], photo[:, 110:130] = (200, 60, 60), (60, 60, 200)
    direction = ((0, 0), (1 - axis, axis))
    hole = oval(photo, (120, 120), (35, 35))
    assert filled(photo, hole, direction=direction)[120, 120].argmax() == 2 * axis
    (x0, y0), (x1, y1) = plan_for(photo, hole, direction=direction).lines[0]
    assert abs([y1 - y0, x1 - x0][axis]) < 1e-6


@pytest.mark.parametrize("quick", [False, True])
def test_what_must_never_be_copied_is_not(quick):
    photo = painting(300, 220)
    photo[..., 0] = 0
    photo[:, 190:, 0] = 12
    hole, exclude = oval(photo, (150, 110), (30, 50)), photo[..., 0] > 0
    assert filled(photo, hole, quick, exclude=exclude, mirror_axis=((185, 0), (185, 9)))[hole][:, 0].max() < 3
    assert filled(photo, hole, quick, mirror_axis=((185, 0), (185, 9)))[hole][:, 0].max() > 3


def test_the_fill_looks_farther_when_all_near_it_is_barred():
    photo = painting(600, 200)
    hole, exclude = oval(photo, (60, 100), (15, 15)), np.indices(photo.shape[:2])[1] < 400
    plan = plan_for(photo, hole, exclude=exclude)
    assert (plan.families(plan.box.size)[hole[plan.box.slices]] >= 0).all()


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("family", Family)
def test_one_family_alone_fills_the_whole_hole(family, quick):
    photo, hole = tiled()
    plan = plan_for(photo, hole, quick, families=frozenset([family]))
    assert (plan.families(plan.box.size)[hole[plan.box.slices]] == list(Family).index(family)).all()


@pytest.mark.parametrize(
    ("guidance", "cause"),
    [
        ({"families": frozenset()}, "at least one family"),
        ({"mirror_axis": ((5, 5), (5, 5))}, "mirror axis"),
        ({"direction": ((0, 0), (np.nan, 1))}, "structure direction"),
        ({"exclude": np.ones_like(tiled()[1])}, "never be copied"),
    ],
)
def test_guidance_that_cannot_be_followed_is_refused(guidance, cause):
    with pytest.raises(InputError, match=cause):
        plan_for(*tiled(), **guidance)


def test_guidance_is_reachable_from_fill():
    photo, hole = mirrored()
    free, bound = (
        twinfill.fill(covered(photo, hole), hole, learned=False, guidance=Guidance(families=frozenset(families)))
        for families in (Family, [Family.TRANSLATION])
    )
    assert psnr(free.image, photo, hole) > 35 > psnr(bound.image, photo, hole)
    assert set(np.unique(bound.families()[0].pixels)) == {-1, 0}
