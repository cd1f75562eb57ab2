import cv2
import numpy as np
import pytest

from tests.scenes import painting, psnr
from tests.structure.filling import filled, grid_in_perspective, mirrored, oval, plan_for, tiled, without
from twinfill.inputs import Family

SCENES = [(tiled, Family.TRANSLATION), (mirrored, Family.SYMMETRY), (grid_in_perspective, Family.PERSPECTIVE)]
ALMOST_EXACT = 35


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("scene", "family"), SCENES)
def test_a_regular_scene_is_restored_by_its_family_and_not_without_it(scene, family, seed):
    photo, hole = scene(seed)
    assert psnr(filled(photo, hole), photo, hole) > ALMOST_EXACT
    assert psnr(filled(photo, hole, families=without(family)), photo, hole) < ALMOST_EXACT - 3


@pytest.mark.parametrize(("scene", "family"), SCENES)
def test_the_plan_shows_which_family_filled(scene, family):
    photo, hole = scene()
    plan = plan_for(photo, hole)
    families, inside = plan.families(plan.box.size), hole[plan.box.slices]
    assert (families[inside] == list(Family).index(family)).mean() > 0.8
    assert (families[~inside] == -1).all()


@pytest.mark.parametrize("degrees", [0, 30, 90, 125])
def test_the_first_structure_line_runs_along_stripes(degrees):
    across = np.tensordot([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))], np.indices((200, 260)), 1)
    photo = painting(600, 300)[150][np.rint(across).astype(int)]
    (x0, y0), (x1, y1) = plan_for(photo, oval(photo, (130, 100), (25, 25))).lines[0]
    assert abs((np.degrees(np.arctan2(y1 - y0, x1 - x0)) - degrees + 90) % 180 - 90) < 4


def test_converging_lines_stay_straight():
    y, x = np.indices((480, 640))
    rays = painting(900, 300)[150][(np.arctan2(y + 160, x - 380) * 280).astype(int)]
    photo = cv2.resize(rays, (320, 240), interpolation=cv2.INTER_AREA)
    hole = oval(photo, (150, 130), (45, 40))
    assert psnr(filled(photo, hole), photo, hole) > 30


@pytest.mark.parametrize("seed", range(4))
def test_bystanders_are_not_copied_into_the_hole(seed):
    random = np.random.default_rng(seed)
    photo = (cv2.GaussianBlur(random.normal(0, 40, (240, 320)), (0, 0), 1.5)[..., None] + (90, 130, 80)).astype(
        np.uint8
    )
    for centre in [(75, 120), (245, 110), (150, 30), (170, 210)]:
        photo[oval(photo, centre, (9, 22))] = (220, 30, 30)
    hole = oval(photo, (160, 120), (45, 50))
    assert filled(photo, hole)[hole][:, 0].max() < 150


def test_a_slope_of_light_is_continued():
    photo, hole = tiled()
    lit = (photo * 0.6 + np.linspace(0, 100, photo.shape[1])[:, None]).astype(np.uint8)
    assert psnr(filled(lit, hole), lit, hole) > ALMOST_EXACT


def test_a_large_photo_gets_its_own_grain_and_not_an_enlargement():
    photo, hole = (cv2.resize(part.view(np.uint8), None, fx=7, fy=7) for part in tiled())
    photo = cv2.add(photo, np.random.default_rng(0).integers(0, 24, photo.shape, np.uint8))
    result, hole = filled(photo, hole > 0), hole > 0
    grain, true_grain = (np.abs(cv2.Laplacian(image, cv2.CV_32F))[hole].mean() for image in (result, photo))
    assert 0.8 < grain / true_grain < 1.1
    assert psnr(result, photo, hole) > 26


def test_the_quick_fill_is_texture_too():
    photo = painting(400, 300)
    hole = oval(photo, (200, 150), (40, 60))
    own, true = (np.abs(cv2.Laplacian(image, cv2.CV_32F))[hole].mean() for image in (filled(photo, hole, True), photo))
    assert 0.7 < own / true < 1.4
