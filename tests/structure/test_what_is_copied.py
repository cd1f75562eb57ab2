import cv2
import numpy as np
import pytest

import twinfill_resources as resources
from tests.scenes import painting, psnr
from tests.structure.filling import filled, oval


def grainy(shape, colour, seed):
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 25, shape), (0, 0), 1.0)
    return (grain[..., None] + colour).astype(np.uint8)


@pytest.mark.parametrize(("quick", "margin"), [(False, 10), (True, 20)])
@pytest.mark.parametrize("seed", range(3))
def test_a_plain_sign_stays_plain_though_little_of_it_is_left(seed, quick, margin):
    photo, hole = painting(400, 300, seed), np.zeros((300, 400), bool)
    photo[110 - margin : 190 + margin, 90 - margin : 310 + margin], hole[110:190, 90:310] = (235, 230, 210), True
    assert (np.abs(filled(photo, hole, quick)[hole] - np.array([235, 230, 210])).max(1) > 10).mean() < 0.01


@pytest.mark.parametrize("words", ["FISH AND MEAT MARKET", "HOTEL DU NORD 1897 BAR", "OPEN DAILY FROM EIGHT"])
def test_lettering_that_runs_into_the_hole_is_not_repeated_in_it(words):
    photo = grainy((300, 460), (130, 70, 50), 0)
    for top, line in ((120, words), (190, words[::-1])):
        cv2.putText(photo, line, (5, top), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (240, 240, 240), 5)
    hole, middle = oval(photo, (230, 145), (55, 110)), oval(photo, (230, 145), (38, 100))
    assert (filled(photo, hole)[middle][:, 2] > 150).mean() < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_rail_goes_on_across_the_hole(seed):
    photo = painting(360, 260, seed) // 2
    rail = cv2.line(np.zeros((260, 360), np.uint8), (0, 110), (360, 150), 1, 7) > 0
    photo[rail] = 230
    hole = oval(photo, (180, 130), (40, 70))
    assert (filled(photo, hole)[rail & hole].mean(1) > 170).mean() > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_a_post_whose_foot_is_hidden_goes_on_into_the_hole(seed):
    photo = grainy((260, 320), (90, 110, 80), seed)
    photo[:175, 156:164] = 200
    hole = oval(photo, (160, 150), (35, 50))
    assert (filled(photo, hole)[100:160, 158:162].mean(2) > 160).mean() > 0.85


@pytest.fixture(scope="module")
def sample():
    return cv2.imread(str(resources.SAMPLE_TRUTH))[..., ::-1].copy()


def fine_contrast(photo, where):
    return np.abs(cv2.Laplacian(photo, cv2.CV_32F))[where].mean()


@pytest.mark.parametrize(
    ("centre", "radii", "floor"),
    [((200, 450), (60, 30), 29), ((615, 180), (14, 16), 19), ((298, 60), (30, 30), 16.5)],
    ids=["floor", "shelf", "door frame"],
)
def test_the_sample_photo_is_filled_with_its_own_detail(sample, centre, radii, floor):
    hole = oval(sample, centre, radii)
    result = filled(sample, hole)
    assert psnr(result, sample, hole) > floor
    assert 0.6 < fine_contrast(result, hole) / fine_contrast(sample, hole) < 1.4
