"""The GPU's path, run on the CPU under another device name, where what crosses over can be watched."""

import threading
from collections import Counter

import pytest
import torch
from torch.overrides import TorchFunctionMode

from tests.scenes import psnr
from twinfill import Engine
from twinfill.networks.device import Runtime

STAND_IN = "cpu:0"
WAITS = {"cpu", "item", "tolist", "nonzero", "__bool__", "__float__", "__int__"}


class StandInGpu(TorchFunctionMode):
    """It counts transfers, and lacks what Apple's backend is documented to lack."""

    def __init__(self):
        super().__init__()
        self.counts, self.in_use, self.fails_at = Counter(), threading.Lock(), None

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        assert "adaptive" not in name and kwargs.get("padding_mode") != "border"
        if function == torch.Tensor.is_cpu.__get__:
            return False
        if name == self.fails_at:
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
        self.counts["uploads"] += name == "to" and any(isinstance(each, str) for each in args)
        self.counts["waits"] += name in WAITS
        return function(*args, **kwargs)


@pytest.fixture
def gpu(monkeypatch):
    gpu, run_on = StandInGpu(), Runtime._run_on

    def watched(runtime, device, work):
        if device != STAND_IN:
            return run_on(runtime, device, work)
        run_on(runtime, device, lambda *_: None)  # The weights travel once, and not with each fill.
        assert gpu.in_use.acquire(blocking=False), "two threads are on the GPU"
        try:
            with gpu:
                return run_on(runtime, device, work)
        finally:
            gpu.in_use.release()

    monkeypatch.setattr(Runtime, "_run_on", watched)
    return gpu


@pytest.fixture
def engine():
    engine = Engine(device="cpu")
    engine.device = STAND_IN
    return engine


def test_the_gpus_path_gives_the_cpus_picture_in_a_handful_of_transfers(shots, result, gpu, engine):
    engine.fill(shots.target, shots.hole, [shots.reference])  # The solver's pattern is made on the CPU, once.
    gpu.counts.clear()
    found = engine.fill(shots.target, shots.hole, [shots.reference])
    assert psnr(found.image, result.image, shots.hole) > 50
    assert (found.device, found.notes) == (STAND_IN, result.notes)
    assert 0 < gpu.counts["uploads"] <= 9
    assert 0 < gpu.counts["waits"] <= 4


def test_references_take_turns_on_the_gpu(shots, gpu, engine):
    found = engine.fill(shots.target, shots.hole, [shots.reference, shots.scene.shot(-1)])
    assert shots.psnr(found.image) > 27
    assert found.device == STAND_IN


@pytest.mark.parametrize("stage", ["linalg_cholesky_ex", "log_softmax", "addcmul"])
def test_a_gpu_that_fails_at_any_stage_leaves_the_fill_to_the_cpu(shots, result, gpu, engine, stage):
    gpu.fails_at = stage
    found = engine.fill(shots.target, shots.hole, [shots.reference])
    assert psnr(found.image, result.image, shots.hole) > 50
    assert found.device == "cpu"
    assert "finished on the CPU" in found.notes[-1]


class Elsewhere(TorchFunctionMode):
    """Torch's `meta` device holds no numbers, but like a GPU it refuses the CPU's tensors. Zeros come back from it."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.cpu:
            return torch.zeros(args[0].shape, dtype=args[0].dtype)
        return function(*args, **(kwargs or {}))


def test_no_stage_mixes_the_gpus_tensors_with_the_cpus(shots, engine, monkeypatch):
    run_on, stages = Runtime._run_on, []

    def on_both(runtime, device, work):
        with Elsewhere():
            stages.append(run_on(runtime, "meta", work))
        return run_on(runtime, "cpu", work)

    monkeypatch.setattr(Runtime, "_run_on", on_both)
    found = engine.fill(shots.target, shots.hole, [shots.reference[:, :205]])
    found.tiles()
    assert found.device == STAND_IN, found.notes
    assert len(stages) >= 4
