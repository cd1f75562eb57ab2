from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import twinfill_resources as resources
from tests.scenes import psnr
from twinfill import InputError, fill
from twinfill.imaging.tensors import slice_grid, warp
from twinfill.networks.bundle import FILE_NAME, Networks, load_networks, predict, save_networks, shipped_weights
from twinfill.networks.device import Runtime, choose_device
from twinfill.networks.fusion_inputs import HINTS, Evidence, FusionInputs
from twinfill.networks.mpf import predict_log_weights
from twinfill.networks.thin_plate import GridSamples, fit_thin_plate
from twinfill.photo import read_photo


def random_case(count, height=20, width=17):
    torch.manual_seed(0)
    shapes = (count, 3), (1, 3), (1, 1), (count, len(Evidence)), (count, HINTS), (count, 1)
    return FusionInputs(*(torch.rand(1, *shape, height, width) for shape in shapes))


@torch.no_grad()
def weights_of(inputs, networks):
    found = predict(inputs, networks)
    given = found.images, inputs.single, inputs.hole, found.logit, found.packed, torch.ones_like(found.logit)
    return predict_log_weights(networks and networks.mpf, *given)[0].exp()


@pytest.fixture(scope="module")
def sample():
    target, reference, truth = (
        read_photo(path).pixels
        for path in (resources.SAMPLE_TARGET, resources.SAMPLE_REFERENCE, resources.SAMPLE_TRUTH)
    )
    return target, read_photo(resources.SAMPLE_HOLE).pixels[..., 0] > 127, [reference], truth


def test_slicing_reads_the_grid_at_each_guide_value():
    grids, guide = torch.tensor([0.2, 0.7]).view(1, 1, 2, 1, 1), torch.tensor([-1.0, 0, 1]).view(1, 1, 1, 3)
    assert slice_grid(grids, guide).flatten().tolist() == pytest.approx([0.2, 0.45, 0.7], abs=1e-5)


def test_warping_by_a_pixel_shifts_the_picture():
    picture, flow = torch.arange(8.0).view(1, 1, 2, 4), torch.tensor([0.5, 0]).view(1, 2, 1, 1)
    assert warp(picture, flow).flatten().tolist() == [1, 2, 3, 3, 5, 6, 7, 7]


def test_a_stiff_surface_continues_a_slope_and_has_true_gradients():
    torch.manual_seed(0)
    places = torch.rand(1, 30, 2, dtype=torch.double) * torch.tensor([2, 3.9])
    samples, values = GridSamples.at(places, (5, 6)), 2 * places[:, None, :, 0] + 1
    weights = torch.ones_like(values, requires_grad=True)
    stiffness = torch.cat([torch.zeros(1, 4, 5, 6), torch.ones(1, 4, 5, 6)], 1).double().requires_grad_()
    surface = fit_thin_plate(samples, values, weights, stiffness)
    assert surface[0, 0, 2].tolist() == pytest.approx([1, 3, 5, 7, 9, 11], abs=0.01)
    assert torch.autograd.gradcheck(
        lambda *given: fit_thin_plate(samples, *given),
        (values.sin().requires_grad_(), weights, stiffness + 0.1),
        eps=1e-3,
    )


@given(st.integers(1, 6).flatmap(lambda count: st.permutations(range(count))))
def test_weights_sum_to_one_and_follow_a_reordering(order):
    inputs, networks = random_case(len(order)), load_networks(shipped_weights())
    weights = weights_of(inputs, networks)
    assert torch.allclose(weights.sum(0), torch.tensor(1.0))
    own = {name: getattr(inputs, name)[:, order] for name in ("images", "evidence", "hints", "score")}
    assert torch.allclose(weights_of(replace(inputs, **own), networks), weights[[*order, -1]], atol=1e-4)


@pytest.mark.parametrize("shape", [{}, {"width": 32, "levels": 5}], ids=["shipped size", "the paper's size"])
def test_untrained_networks_leave_the_solved_answer(shape):
    inputs = random_case(2)
    assert torch.allclose(weights_of(inputs, Networks(**shape)), weights_of(inputs, None), atol=1e-5)


def test_the_shipped_weights_beat_untrained_ones_on_the_sample(sample, tmp_path):
    *inputs, truth = sample
    save_networks(Networks(), tmp_path)
    shipped, untrained = (psnr(fill(*inputs, weights=folder).image, truth, inputs[1]) for folder in (None, tmp_path))
    assert shipped > untrained + 0.2


@pytest.mark.parametrize(("length", "cause"), [(None, "missing"), (0, "damaged"), (100_000, "damaged")])
def test_bad_weights_are_an_error(tmp_path, length, cause):
    if length is not None:
        (tmp_path / FILE_NAME).write_bytes((shipped_weights() / FILE_NAME).read_bytes()[:length])
    with pytest.raises(InputError, match=cause):
        load_networks(tmp_path)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"),
        RuntimeError("CUDA error: no kernel image is available\nmore"),
        NotImplementedError("The operator is not implemented for MPS"),
        TypeError("Cannot convert a MPS Tensor to float64"),
    ],
)
def test_work_that_fails_on_the_gpu_is_finished_on_the_cpu(error):
    runtime = Runtime("cuda", None)

    def work(device, _):
        if device == "cuda":
            raise error
        return "done"

    assert (runtime.run(work), runtime.device) == ("done", "cpu")
    assert str(error)[:15] in runtime.notes[0] and "finished on the CPU" in runtime.notes[0]


def test_auto_does_not_choose_apples_gpu(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert (choose_device("auto"), choose_device("mps")) == ("cpu", "mps")


@pytest.mark.skipif(choose_device("auto") == "cpu", reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(sample):
    *inputs, _ = sample
    assert psnr(fill(*inputs, device="cpu").image, fill(*inputs).image, inputs[1]) > 35
