import cv2
import numpy as np
import pytest

from tests.scenes import covered, painting, psnr
from twinfill import Engine, InputError, fill


def with_figure(photo, x, y, radii=(18, 45)):
    shape = cv2.ellipse(np.zeros(photo.shape[:2], np.uint8), (x, y), radii, 0, 0, 360, 1, -1) > 0
    coat = np.roll(painting(400, 300, seed=9) // (1, 3, 6) + (60, 0, 0), (y, x), (0, 1)).clip(0, 255)
    return np.where(shape[..., None], coat.astype(np.uint8), photo), shape


def test_two_references_find_the_depth_of_what_the_hole_hides_wholly(shots):
    hole, sign = np.zeros_like(shots.hole), painting(44, 44, seed=3)
    hole[50:140, 150:250] = True

    def shot(step):
        photo = shots.scene.shot(step)
        photo[72:116, 178 + 11 * step : 222 + 11 * step] = sign
        return photo

    one, two = (fill(covered(shot(0), hole), hole, [shot(step) for step in steps]).image for steps in ([1], [1, -1]))
    middle = np.s_[80:108, 186:214]
    assert psnr(two, shot(0), middle) > psnr(one, shot(0), middle) + 6


@pytest.mark.parametrize("x", [180, 205], ids=["across the rim", "inside the hole"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_passer_by_in_one_reference_is_left_out(shots, x, order):
    references = [with_figure(shots.reference, x, 150)[0], shots.scene.shot(-1)][::order]
    image = fill(shots.target, shots.hole, references).image
    assert shots.psnr(image) > 25
    assert shots.psnr_off_the_edge(image) > 29


def test_a_swap_follows_the_subject_and_takes_from_one_reference(shots):
    truth, hole = with_figure(shots.truth, 200, 150, (70, 90))[0], np.zeros_like(shots.hole)
    hole[125:175, 180:220] = True
    references = [with_figure(shots.reference, x, 140, (70, 90))[0] for x in (230, 170)]
    result = fill(covered(truth, hole), hole, references, swap=True)
    assert psnr(result.image, truth, hole) > 30
    assert max(proposal.share for proposal in result.proposals) == pytest.approx(1)


def test_what_moved_is_found_and_parallax_is_not(shots):
    target, figure = with_figure(shots.truth, 120, 150)
    references = [with_figure(shots.reference, 300, 100)[0], shots.scene.shot(2)]
    found = Engine().find_moved(target, references)
    assert found[figure].mean() > 0.98
    assert found.sum() < 2 * figure.sum()
    assert not Engine().find_moved(shots.truth, references).any()


def test_finding_what_moved_needs_a_matching_reference(shots):
    with pytest.raises(InputError, match="reference 1 does not match"):
        Engine().find_moved(shots.truth, [painting(400, 300, seed=5)])
