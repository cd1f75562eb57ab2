from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import covered, make_hole, painting
from twinfill import Box, Nudge, Steering, Tile, fill
from twinfill.fusion.tone import even_tone
from twinfill.fusion.weights import USUAL_ZOOM, Blend, cut_seams, enlargement, favour_one_photo
from twinfill.imaging.pixels import as_float
from twinfill.networks.device import Runtime
from twinfill.render.tiles import Composite


@pytest.fixture(scope="module")
def fusion(result):
    return result._fills[0].fusion


def seams(fusion, lead, images=None):
    """The weights of two proposals, of which the first leads by `lead` at each node."""
    maps = fusion.assessment.maps
    shape = maps.size[::-1]
    log_weights = np.stack([np.broadcast_to(each, shape) for each in (lead, 0, -40)]).astype(np.float32)
    images = np.zeros((3, *shape, 3), np.float32) if images is None else images
    allowed = np.ones((3, *maps.crop.hole.shape), bool)
    return cut_seams(maps, log_weights, allowed, images, [fusion.specs[0]] * 2)


def test_proposals_that_nearly_tie_are_not_averaged(fusion):
    weights = seams(fusion, 0.1)
    assert (weights[0] == 1).all()
    assert not weights[1:].any()


def test_a_seam_goes_around_a_thing_and_not_through_it(fusion):
    maps = fusion.assessment.maps
    width, height = maps.size
    lead = np.where(np.arange(width) < width // 2, 1.0, -1.0)
    images = np.zeros((3, height, width, 3), np.float32)
    images[0, height // 2 - 4 : height // 2 + 4, width // 2 - 5 : width // 2 + 3] = 2
    weight = maps.downsample(seams(fusion, lead, images)[0])
    assert weight[images[0, ..., 0] > 0].min() > 0.95
    assert weight[height // 3, width // 2 + 2] < 0.05


def test_the_picture_is_the_proposals_mixed_by_the_weights_that_are_shown(shots, fusion):
    specs, window = [fusion.specs[0], fusion.specs[-1]], fusion.window

    def drawn(first):
        weights = np.stack([first, 1 - first, 0 * first])
        composite = Composite(window, specs, Blend.plain(weights), None, finished=False, meets_rim=False)
        return as_float(composite.draw(1, Runtime("cpu", None))[0].pixels)

    ones = np.ones(window.close.frame.shape, np.float32)
    assert drawn(0.3 * ones) == pytest.approx(0.3 * drawn(ones) + 0.7 * drawn(0 * ones), abs=1.5 / 255)
    assert np.abs(drawn(ones) - drawn(0 * ones)).max() > 0.2


def test_the_squares_of_a_render_meet_without_a_trace(shots, result, monkeypatch):
    monkeypatch.setattr("twinfill.render.tiles.CPU_SQUARE", 23)
    assert np.abs(replace(result).image - result.image.astype(int)).max() <= 1


def test_a_small_render_looks_like_the_full_one(result):
    [small], [full] = result.tiles(longest=50), result.tiles()
    assert small.box == full.box
    assert max(small.pixels.shape) == 50
    assert small.pixels.mean((0, 1)) == pytest.approx(full.pixels.mean((0, 1)), abs=2)


def test_a_fill_can_reach_beyond_its_hole():
    truth, hole = painting(400, 300), make_hole("small", 400, 300)
    target = covered(truth, hole)
    target[165, 218] = 255
    [tile] = fill(target, hole, [np.roll(truth, 6, 1)]).tiles(reach=8)
    assert tile.box == Box.around(hole).grown(8)
    assert np.abs(tile.pixels - truth[tile.box.slices].astype(int)).max() < 12


def test_steering_follows_a_plane_by_where_it_lies_and_not_by_its_number(shots, result):
    [fused] = result._fills
    proposals = fused.fusion.assessment.proposals
    [own] = proposals.by_reference
    planes = [spec for spec in own.specs if spec.label.startswith("plane")]
    renumbered = [replace(spec, label=f"plane{number}") for number, spec in enumerate(reversed(planes), 1)]
    proposals = replace(proposals, by_reference=[replace(own, specs=renumbered)])
    assessment = replace(fused.fusion.assessment, proposals=proposals)
    before = replace(result, _fills=[replace(fused, fusion=replace(fused.fusion, assessment=assessment))])
    painted = Tile(Box(0, 0, 9, 9), np.ones((1, 1), bool))
    carried = result.carry(Steering(off={"ref1-plane1"}, use_here={"ref1-plane1": painted}), before)
    assert len(planes) > 1
    assert carried.off == {planes[-1].name}
    assert carried.use_here == {planes[-1].name: painted}


def test_steering_of_a_plane_that_the_new_hole_lacks_is_dropped(shots, result):
    wall = np.zeros_like(shots.hole)
    wall[20:50, 300:340] = True
    [own] = result._fills[0].fusion.assessment.proposals.by_reference
    shifts = {spec.name: (spec.warp.at(np.float32([[200, 165]])) - 200)[0, 0] for spec in own.specs[3:]}
    on_panel = min(shifts, key=lambda name: abs(shifts[name] - 12))
    later = fill(covered(shots.truth, wall), wall, [shots.reference])
    assert later.carry(Steering(off={on_panel}), result).off == set()


def test_a_seam_between_two_tones_is_spread_out(fusion):
    maps = fusion.assessment.maps
    width, height = maps.size
    images = np.stack([np.full((height, width, 3), level, np.float32) for level in (0, 0.5)])
    first = np.broadcast_to(np.float32(np.arange(height) < height // 2)[:, None], (height, width))
    soft = np.stack([first, 1 - first])
    weights = np.stack([maps.upsample(each) for each in soft])
    tone, middle = even_tone(maps, soft, weights, images)[..., 0] / maps.contrast, weights.shape[2] // 2
    cut, column = 0.5 * weights[1, :, middle], 0.5 * weights[1, :, middle] + tone[:, middle]
    assert np.abs(np.diff(column)).max() < 0.5 * np.abs(np.diff(cut)).max()
    assert column[[0, -1]] == pytest.approx([0, 0.5], abs=0.02)


def test_a_photo_with_one_bare_homography_gives_way_to_one_that_was_matched_densely(fusion):
    maps, dense = fusion.assessment.maps, fusion.assessment.images
    bare = replace(dense[0], spec=replace(dense[0].spec, source=replace(dense[0].spec.source, index=1)))
    alike = np.zeros((len(dense) + 2, *maps.size[::-1], 3), np.float32)
    log_weights = np.zeros(alike.shape[:3], np.float32)
    log_weights[-2] = 2
    favoured = favour_one_photo(maps, log_weights, alike, [*dense, bare])
    assert np.median(favoured[0] - favoured[-2]) > 0


def test_only_a_warp_that_blows_the_reference_up_counts_as_enlarging(fusion):
    blown = replace(fusion.specs[0], warp=fusion.specs[0].warp.nudged(Nudge(scale=1.6), (200, 150)))
    *sound, wrong = enlargement([*fusion.specs, blown])
    assert max(sound[:3]) == 0
    assert wrong == pytest.approx(np.log(1.6) - USUAL_ZOOM, abs=0.05)
