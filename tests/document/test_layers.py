from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.document.work import SIZE, ramp, with_layers
from twinfill.document.fill import as_layers, as_patches, crop_photo, cut_fill
from twinfill.document.project import save_project
from twinfill.document.reading import load_project
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box, Tile
from twinfill.photo import PSD_REACH, composite

boxes = st.builds(
    lambda x, y, side: Box(x, y, x + side, y + side).clipped(Box(0, 0, *SIZE)),
    st.integers(200, 290),
    st.integers(0, 30),
    st.integers(1, 60),
)


@given(st.lists(st.tuples(boxes, st.booleans()), min_size=1, max_size=4))
def test_hidden_fills_leave_no_trace_in_any_way_of_drawing_them(layers):
    state, expected = with_layers(*(box for box, _ in layers)), ramp()
    for index, (box, hidden) in enumerate(layers):
        state = state.replacing_layer(index, replace(state.layers[index], hidden=hidden))
        expected[box.slices] = expected[box.slices] if hidden else index + 1
    photo = state.job.target.photo
    assert np.array_equal(crop_photo(photo, state.fills, Box(0, 0, *SIZE)).pixels, expected)
    for patches in (as_patches(state.fills), as_layers(photo, state.fills)):
        assert np.array_equal(composite(photo, patches)[0], expected)


def test_a_reopened_fill_keeps_its_place_and_its_steering_follows_its_photos(tmp_path):
    state = with_layers(Box(0, 0, 9, 9), Box(5, 5, 20, 20), Box(15, 15, 30, 30))
    save_project(state.without_reference(0).reopening(1), tmp_path / "open.twinfill")
    state = load_project(tmp_path / "open.twinfill")
    assert state.job.hole.box == Box(5, 5, 20, 20) and len(state.job.target.layers) == 1
    assert state.steering == TiledSteering(frozenset({"ref1-smooth"}), "ref1-plane2")
    for finished in (state.applied(), state.with_filling(False), state.with_job(hole=TiledMask(SIZE))):
        assert [fill.pixels[0, fill.hole.box.top, fill.hole.box.left, 0] for fill in finished.fills] == [1, 2, 3]
        assert not finished.reopened and not finished.job.hole


def test_a_layer_holds_its_fill_past_its_mask_even_across_the_edge_of_a_cell():
    photo, box = with_layers().job.target.photo, Box(240, 17, 250, 23)
    reach = box.grown(PSD_REACH)
    tile = Tile(reach, np.full((reach.height, reach.width, 3), 7, np.uint8))
    (layer,) = as_layers(photo, [cut_fill(photo, TiledMask.of_box(SIZE, box), 0, [tile])])
    assert layer.box == reach and (layer.pixels == 7).all() and layer.hole.sum() == box.area
