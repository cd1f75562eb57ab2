import numpy as np
import pytest

from tests.scenes import Scene
from twinfill.align.stereo.semi_global import match_semi_globally
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.pixels import as_float, grey

EVERYWHERE = np.ones((300, 400), bool)


def disparities(target, reference, way, known=EVERYWHERE, usable=EVERYWHERE):
    start = pixel_grid(known.shape)
    pictures = [grey(as_float(np.ascontiguousarray(photo))) for photo in (target, reference)]
    return match_semi_globally(pictures[0], known, pictures[1], usable, start, np.float32(way) + 0 * start, 16)


def test_each_layer_gets_its_disparity_and_what_is_occluded_is_unsure():
    scene = Scene(slant=-3)
    labels, sure = disparities(scene.shot(), scene.shot(1), (1, 0))
    y, x = np.mgrid[:300, :400]
    beyond_edge = x - (200 + (y - 165) / -3)
    assert np.mean(labels[(beyond_edge < -10) & (x > 5)] == 5) > 0.99
    assert np.mean(labels[(beyond_edge > 4) & (x < 380)] == 12) > 0.99
    backward, sure = disparities(scene.shot(), scene.shot(-1), (-1, 0))
    assert np.mean(backward[(beyond_edge > 4) & (x < 380)] == 12) > 0.99
    assert sure[(beyond_edge > -6) & (beyond_edge < -1)].mean() < 0.4
    assert sure[(abs(beyond_edge) > 12) & (x > 20)].mean() > 0.98


@pytest.mark.parametrize("way", [(0, 1), (-1, 1)], ids=["down", "slanting"])
def test_epipolar_lines_may_run_any_way(way):
    photo = Scene().shot()
    labels, _ = disparities(photo, np.roll(photo, (7 * way[1], 7 * way[0]), (0, 1)), way)
    assert np.mean(labels[20:-20, 20:-20] == 7) > 0.99


def test_nothing_is_sure_in_the_hole_or_in_what_is_barred():
    photo, known, usable = Scene().shot(), EVERYWHERE.copy(), EVERYWHERE.copy()
    known[50:100, 50:100] = usable[150:250, 200:300] = False
    sure = disparities(photo, photo, (1, 0), known, usable)[1]
    assert not sure[~known].any()
    assert not sure[150:250, 200:280].any()
    assert sure[known & usable].mean() > 0.95
