"""Faces, on a drawing with just enough shading for OpenCV's cascades."""

import cv2
import numpy as np
import pytest

from tests.scenes import painting, psnr
from twinfill import Engine
from twinfill.networks.pretrained import ModelStore, Pretrained
from twinfill.objects.heads.faces import FaceFinder

SKIN = np.array([215, 170, 140])
AT = (200, 130)


def portrait(x=AT[0], y=AT[1], *, blinks=False, size=1.0):
    head, cover = np.zeros((300, 400, 3), np.uint8), np.zeros((300, 400), np.uint8)

    def oval(right, down, width, height, shade):
        at, axes = (round(x + size * right), round(y + size * down)), (round(size * width), round(size * height))
        cv2.ellipse(head, at, axes, 0, 0, 360, (SKIN * shade).clip(0, 255).tolist(), -1, cv2.LINE_AA)
        cv2.ellipse(cover, at, axes, 0, 0, 360, 1, -1)

    oval(0, 150, 75, 100, 0.4)
    oval(0, -12, 46, 52, 0.2)
    oval(0, 2, 40, 52, 1)
    for side in (-1, 1):
        oval(18 * side, -10, 13, 8, 0.75)
        oval(18 * side, -21, 13, 2, 0.35)
        oval(18 * side, -9, 9, 1 if blinks else 4, 0.55 if blinks else 0.3)
        if not blinks:
            oval(18 * side, -8, 8, 3, 0.95)
            oval(18 * side, -9, 4, 4, 0.1)
    oval(0, 15, 9, 3, 0.6)
    oval(0, 30, 15, 4, 0.5)
    return np.where(cover[..., None], cv2.GaussianBlur(head, (0, 0), 1), painting(400, 300))


@pytest.mark.parametrize(("dtype", "gain"), [(np.uint8, 1), (np.uint16, 257), (np.float32, 0.02)])
def test_a_face_is_placed_from_a_rough_guess_at_any_depth(dtype, gain):
    face = FaceFinder().find(portrait().astype(dtype) * gain, (210, 110), 36)
    assert face.centre == pytest.approx(AT, abs=8)
    assert face.radius == pytest.approx(46, abs=8)


def test_a_wall_has_no_face():
    assert FaceFinder().find(painting(400, 300), AT, 40) is None


def test_without_the_models_the_default_has_open_eyes_and_no_take_is_headless(tmp_path):
    hole = cv2.ellipse(np.zeros((300, 400), np.uint8), AT, (55, 72), 0, 0, 360, 1, -1) > 0
    shots = [portrait(205, blinks=True), painting(400, 300), portrait(120, 135, size=1.15)]
    result = Engine(models=Pretrained(ModelStore(tmp_path))).fill(portrait(blinks=True), hole, shots, swap=True)
    [subject] = result.subjects
    assert subject.chosen == "ref3-swap"
    assert (subject.takes[1].thumbnail, subject.takes[1].problem) == (None, "does not show this face from the front")
    face = cv2.circle(np.zeros((300, 400), np.uint8), AT, 35, 1, -1) > 0
    assert psnr(result.image, portrait(), face) > psnr(portrait(blinks=True), portrait(), face) + 2
