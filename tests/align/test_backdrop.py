import cv2
import numpy as np
import pytest

from tests.scenes import painting
from twinfill.align.coarse import align_coarsely
from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_references
from twinfill.align.window import open_windows
from twinfill.imaging.geometry import transform_points
from twinfill.inputs import Reference
from twinfill.progress import NEVER_CANCELLED


def portrait(backdrop_at, subject_at):
    photo = cv2.GaussianBlur(painting(2400, 1600), (0, 0), 8)[400:850, 800 - backdrop_at :][:, :600].copy()
    photo[190:440, 220 + subject_at : 380 + subject_at] = painting(400, 300, seed=4)[:250, :160]
    return photo


@pytest.mark.parametrize(
    ("where", "shift"), [(np.s_[30:110, 150:450], 60), (np.s_[290:330, 280:320], -90)], ids=["backdrop", "subject"]
)
def test_a_portrait_is_aligned_on_what_surrounds_the_hole(where, shift):
    target, hole = portrait(0, 0), np.zeros((450, 600), bool)
    hole[where] = True
    [pair] = match_references(target, hole, [Reference(portrait(60, -90))], FeatureCache(), NEVER_CANCELLED)
    [window] = open_windows(target, hole)
    moved = transform_points(align_coarsely(pair, window).homography, window.hole_points) - window.hole_points
    assert np.abs(moved - (shift, 0)).max() < 3
