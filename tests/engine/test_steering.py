import numpy as np
import pytest

from tests.scenes import psnr
from twinfill import Box, InputError, Nudge, Pin, Reference, Steering, Tile, fill
from twinfill.reports import View

TOP = Tile(Box(0, 0, 400, 150), np.ones((1, 1), bool))


def weight(result, name):
    tile = next(proposal for proposal in result.proposals if proposal.name == name).render(View.WEIGHT)[0]
    whole = np.zeros((300, 400), np.float32)
    whole[tile.box.slices] = tile.pixels
    return whole


def best(result):
    return max(result.proposals, key=lambda proposal: proposal.share).name


def test_weights_sum_to_one_over_the_hole(shots, result):
    assert sum(weight(result, p.name) for p in result.proposals)[shots.hole] == pytest.approx(1, abs=1e-4)


def test_a_proposal_switched_off_has_no_weight_and_the_rest_take_over(shots, result):
    steered = result.without(best(result))
    assert not weight(steered, best(result)).any()
    assert sum(proposal.share for proposal in steered.proposals) == pytest.approx(1, abs=1e-4)
    assert shots.psnr(steered.image) > 25


def test_with_everything_off_the_hole_is_reported_unfilled(shots, result):
    steered = result.steered(Steering(off=frozenset(proposal.name for proposal in result.proposals)))
    assert np.array_equal(steered.unfilled, shots.hole)


def test_painted_regions_bar_and_force_a_proposal(shots, result):
    name = best(result)
    barred = weight(result.steered(Steering(not_here={name: TOP})), name)
    assert not barred[:150].any()
    assert barred[160:].any()
    forced = weight(result.steered(Steering(use_here={"single-photo": TOP})), "single-photo")
    assert forced[:150][shots.hole[:150]] == pytest.approx(1)


def test_a_nudge_moves_the_proposal(shots, result):
    name = best(result)
    moved = result.steered(Steering(use_here={name: TOP}, nudges={name: Nudge(right=6)})).image
    inner = np.zeros_like(shots.hole)
    inner[115:145, 190:210] = True
    assert psnr(moved, np.roll(shots.truth, 6, axis=1), inner) > psnr(moved, shots.truth, inner) + 4


def test_an_unknown_name_lists_the_proposals(result):
    with pytest.raises(InputError, match=r"ref9-plane1: no such proposal.*single-photo"):
        result.without("ref9-plane1")


def test_steering_follows_its_proposal_to_the_next_fill(shots, result):
    again = fill(shots.target, np.roll(shots.hole, 2, axis=1) | shots.hole, [shots.reference])
    assert again.carry(Steering(off=frozenset({"ref1-parallax"})), result).off == {"ref1-parallax"}


def test_excluded_pixels_are_never_copied(shots):
    reference, exclude = shots.reference.copy(), np.zeros_like(shots.hole)
    exclude[120:150, 190:220] = True
    reference[exclude] = (0, 255, 0)
    image = fill(shots.target, shots.hole, [Reference(reference, exclude=exclude)]).image.astype(int)
    assert np.abs(image - (0, 255, 0)).sum(2).min() > 120


def test_one_pin_places_a_reference_too_small_to_match(shots):
    hole = np.zeros_like(shots.hole)
    hole[60:70, 100:110] = True
    reference = np.full_like(shots.truth, 128)
    reference[10:40, 10:40] = shots.truth[50:80, 90:120]
    result = fill(shots.truth, hole, [Reference(reference, pins=(Pin((100, 60), (20, 20)),))])
    assert best(result) == "ref1-pins"
    assert psnr(result.image, shots.truth, hole) > 27
