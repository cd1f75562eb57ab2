import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinfill.document.shapes import stroke
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box
from twinfill.photo import grow_mask

sizes = st.tuples(st.integers(1, 700), st.integers(1, 600))


def blotches(size, random):
    mask = np.zeros(size[::-1], bool)
    for x, y, width, height in random.integers(0, (*size, 400, 400), (random.integers(4), 4)):
        mask[y : y + height, x : x + width] = True
    return mask


@given(size=sizes, seed=st.integers(0, 999), growth=st.integers(-9, 9))
def test_a_stencil_behaves_as_the_whole_mask_would(size, seed, growth):
    random = np.random.default_rng(seed)
    one, other = blotches(size, random), blotches(size, random)
    mask = TiledMask.of(one)
    assert np.array_equal(mask.to_array(), one) and bool(mask) == one.any()
    assert mask.box == Box.around(one)
    assert mask | TiledMask.of(other) == TiledMask.of(one | other)
    assert mask - TiledMask.of(other) == TiledMask.of(one & ~other)
    assert mask & TiledMask.of(other) == TiledMask.of(one & other) and mask.area == one.sum()
    assert mask.inverted() == TiledMask.of(~one)
    assert mask.dilated(growth) == TiledMask.of(grow_mask(one, growth))


def test_a_stroke_has_the_brushs_area_and_stops_at_the_photos_edge():
    area = np.count_nonzero(stroke((600, 600), (100, 100), (400, 500), 20, 20).to_array())
    assert area == pytest.approx(500 * 40 + np.pi * 20**2, rel=0.02)
    assert stroke((50, 50), (-90, 25), (90, 25), 0.5, 0.5).box == Box(0, 25, 50, 26)
    assert not stroke((50, 50), (-90, 25), (-60, 25), 9, 9)
