"""Where the networks and the rendering run."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from twinfill.errors import InputError
from twinfill.networks.bundle import Networks, load_networks

Answer = TypeVar("Answer")

GPU_LOCK = threading.RLock()
"""Held for all work on a GPU. Apple's backend crashes when two threads use it, and CUDA gains nothing from them."""


def present_devices() -> list[str]:
    present = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [device for device in present if present[device]]


def choose_device(name: str) -> str:
    """`auto` never takes Apple's GPU, on which this code has not been run."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name not in ("cpu", "cuda", "mps"):
        raise InputError(f"device {name!r}: choose auto, cpu, cuda or mps")
    if name not in present_devices():
        raise InputError(f"device {name!r}: this computer, or this build of torch, has none")
    return name


def upload(arrays: list[np.ndarray], device: str) -> list[Tensor]:
    """As float32, in one transfer."""
    packed = torch.from_numpy(np.concatenate([array.ravel() for array in arrays], dtype=np.float32)).to(device)
    parts = packed.split([array.size for array in arrays])
    return [part.view(array.shape) for part, array in zip(parts, arrays, strict=True)]


def download(tensors: list[Tensor]) -> list[np.ndarray]:
    """In one transfer."""
    parts = torch.cat([tensor.flatten() for tensor in tensors]).cpu().split([tensor.numel() for tensor in tensors])
    return [part.view(tensor.shape).numpy() for part, tensor in zip(parts, tensors, strict=True)]


class Runtime:
    """The device and networks of one fill. It moves to the CPU if the GPU fails."""

    def __init__(self, device: str, weights: Path | None) -> None:
        self.device, self._weights = device, weights
        self.notes: list[str] = []

    def run(self, work: Callable[[str, Networks | None], Answer]) -> Answer:
        """`work` takes the device and the networks on it. It may be called again, and must answer on the CPU."""
        if self.device != "cpu":
            with GPU_LOCK:
                try:
                    return self._run_on(self.device, work)
                # Backends raise TypeError for a missing number type, and NotImplementedError is a RuntimeError.
                except (RuntimeError, TypeError) as error:
                    if self.device == "cpu":
                        raise
                    cause = str(error).partition("\n")[0].partition(". ")[0]
                    self.device = "cpu"
                    self.notes.append(f"The GPU failed ({cause}), so this fill was finished on the CPU.")
        return self._run_on("cpu", work)

    @torch.no_grad()
    def _run_on(self, device: str, work: Callable[[str, Networks | None], Answer]) -> Answer:
        from twinfill.imaging.threads import shared_openmp  # The training loop runs without threadpoolctl.

        with shared_openmp(torch.get_num_threads()):
            return work(device, load_networks(self._weights, device) if self._weights else None)
