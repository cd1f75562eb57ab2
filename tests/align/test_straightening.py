import cv2
import numpy as np
import pytest

from twinfill.align.stereo.epipolar import EpipolarGeometry
from twinfill.align.stereo.reprojection import node_frame
from twinfill.align.stereo.straightening import Lines, straighten
from twinfill.imaging.boxes import Box
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import pixel_grid, transform_points
from twinfill.imaging.sampling import sample
from twinfill.imaging.segments import label_collinear

SHAPE = (300, 400)
SIDEWAYS = EpipolarGeometry(
    np.eye(3), np.array([1.0, 0, 0]), Frame(Box(0, 0, 400, 300), (2, 2)), np.zeros((2, 2, 2), np.float32)
)


def parallax_with_posts(posts, surface_at):
    """Before and after. Each post is (x, top, bottom), and the hole is the photo's middle."""
    reference, hole = np.full((*SHAPE, 3), 0.7, np.float32), np.zeros(SHAPE, bool)
    hole[70:230, 120:280] = True
    for x, top, bottom in posts:
        cv2.rectangle(reference, (x, top), (x + 9, bottom), (0.2, 0.2, 0.2), -1)
    nodes, points = node_frame(SHAPE), pixel_grid(SHAPE)
    surface = surface_at(*nodes.points.transpose(2, 0, 1)).astype(np.float32)
    before = sample(surface, transform_points(nodes.from_photo, points))
    return before, before + straighten(Lines.find(reference), hole, SIDEWAYS, surface, points)


def bulge(x, y):
    return 3 * np.exp(-((x - 200) ** 2 + (y - 150) ** 2) / 40**2)


def test_a_post_that_the_surface_bends_comes_out_straight():
    before, after = parallax_with_posts([(195, 10, 290)], bulge)
    assert np.ptp(before[20:280, 198]) > 2.9
    assert np.ptp(after[20:280, 198]) < 0.6


def test_a_hidden_post_is_made_parallel_to_those_around_the_hole():
    posts = [(195, 110, 190), *((x, 10, 290) for x in (30, 70, 320, 360))]
    before, after = parallax_with_posts(posts, lambda x, y: (y - 150) / 40 * (abs(x - 200) < 60))
    assert before[180, 200] - before[120, 200] == pytest.approx(1.5, abs=0.05)
    assert abs(after[180, 200] - after[120, 200]) < 0.5


@pytest.mark.parametrize("seed", range(4))
def test_any_flat_surface_is_left_alone(seed):
    right, down, level = np.random.default_rng(seed).uniform(-1, 1, 3) * (0.05, 0.05, 5)
    posts = [(x, 10, 290) for x in (30, 70, 150, 195, 320, 360)]
    before, after = parallax_with_posts(posts, lambda x, y: right * (x - 200) + down * (y - 150) + level)
    assert np.abs(after - before).max() < 0.1


def test_a_photo_without_lines_is_left_alone():
    assert np.array_equal(*parallax_with_posts([], bulge))


def test_segments_join_across_a_gap_but_not_across_a_step():
    segments = np.float32([[[0, 0], [40, 0]], [[90, 0], [55, 0]], [[100, 4], [140, 4]], [[400, 0], [440, 0]]])
    first, second, aside, far = label_collinear(segments)
    assert first == second
    assert len({first, aside, far}) == 3
