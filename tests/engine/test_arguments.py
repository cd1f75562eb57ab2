import numpy as np
import pytest

from tests.scenes import painting
from twinfill import InputError, Reference, Steering, fill


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda array: np.rot90(np.ascontiguousarray(np.rot90(array, -1))),
        lambda array: np.ascontiguousarray(array[..., ::-1])[..., ::-1],
    ],
    ids=["Fortran order", "turned view", "reversed view"],
)
def test_the_order_of_arrays_in_memory_makes_no_difference(shots, result, layout):
    image = fill(layout(shots.target), layout(shots.hole), [layout(shots.reference)]).image
    assert np.array_equal(image, result.image)


def test_any_iterable_serves_where_a_collection_is_asked_for(shots, result):
    references = (Reference(image, pins=iter([])) for image in [shots.reference])
    steered = fill(shots.target, shots.hole, references, steering=Steering(off=["ref1-smooth"]))
    assert np.array_equal(
        steered.without("ref1-plane1").image, result.without("ref1-smooth").without("ref1-plane1").image
    )


def test_a_list_in_place_of_an_array_is_refused_by_name(shots):
    with pytest.raises(InputError, match="the hole: must be a boolean array"):
        fill(shots.target, shots.hole.tolist())
    with pytest.raises(InputError, match="the target: must be an RGB array"):
        fill(shots.target.tolist(), shots.hole)
    with pytest.raises(InputError, match="must be a list"):
        fill(shots.target, shots.hole, shots.reference)


def test_the_photo_is_not_its_own_reference(shots):
    result = fill(shots.target, shots.hole, [shots.target.copy(), shots.reference])
    assert "the photo itself" in result.references[0].problem
    assert {proposal.reference for proposal in result.proposals} == {1, None}


@pytest.mark.parametrize("references", [[], [painting(400, 300, seed=5)]])
def test_a_swap_with_no_match_is_refused(shots, references):
    with pytest.raises(InputError, match="nothing to swap in"):
        fill(shots.target, shots.hole, references, swap=True)
