import cv2
import numpy as np

from tests.scenes import painting
from twinfill.align.coarse import align_coarsely
from twinfill.align.matches import Matches, match_keypoints, transfer_error
from twinfill.align.matching import PairMatches
from twinfill.align.sift import detect_keypoints
from twinfill.align.window import open_windows
from twinfill.imaging.pixels import grey
from twinfill.inputs import Reference


def test_features_match_across_a_turn_and_a_zoom():
    picture = grey(painting(400, 300))
    motion = np.vstack([cv2.getRotationMatrix2D((200, 150), 30, 1.4), [0, 0, 1]])
    ours, theirs = (
        detect_keypoints(each, np.ones(each.shape, bool), np.eye(3))
        for each in (picture, cv2.warpPerspective(picture, motion, (400, 300)))
    )
    right = transfer_error(motion, match_keypoints(ours, theirs, 1)) < 2
    assert right.sum() > 100
    assert right.mean() > 0.8


def test_one_wall_does_not_put_the_other_out_of_reach():
    photo, hole = np.zeros((400, 600, 3), np.uint8), np.zeros((400, 600), bool)
    hole[100:300, 200:400] = True
    points = np.random.default_rng(0).uniform((130, 30), (470, 370), (400, 2)).astype(np.float32)
    beyond_the_corner = (points[:, :1] - 330).clip(0)
    matches = Matches(points, points + beyond_the_corner * np.float32([0, 1.2]))
    [window] = open_windows(photo, hole)
    coarse = align_coarsely(PairMatches(0, Reference(photo), matches, np.ones(400, bool), 1.0), window)
    on_one_wall, between = (np.percentile(transfer_error(each, matches), 90) for each in (np.eye(3), coarse.homography))
    assert between < 0.7 * on_one_wall
