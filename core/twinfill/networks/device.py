"""Where the networks and the rendering run."""

import copy
from collections.abc import Callable
from typing import TypeVar

import torch

from twinfill.errors import InputError
from twinfill.networks.bundle import Networks
from twinfill.networks.completion import Completion
from twinfill.networks.mpf import MultiProposalFusion

Answer = TypeVar("Answer")

OUT_OF_MEMORY = "The GPU ran out of memory, so this fill was finished on the CPU."


def choose_device(name: str) -> str:
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        return next(device for device, is_present in present.items() if is_present())
    if name not in present:
        raise InputError(f"device {name!r}: choose auto, cpu, cuda or mps")
    if not present[name]():
        raise InputError(f"device {name!r}: this computer, or this build of torch, has none")
    return name


class Runtime:
    """The device and networks of one fill. It moves to the CPU if the GPU runs out of memory."""

    def __init__(self, device: str, networks: Networks | None) -> None:
        self.device, self.networks = device, networks
        self.notes: list[str] = []

    @property
    def completion(self) -> Completion | None:
        return self.networks.completion if self.networks else None

    @property
    def mpf(self) -> MultiProposalFusion | None:
        return self.networks.mpf if self.networks else None

    def run(self, work: Callable[[], Answer]) -> Answer:
        """`work` must read `device` and `networks` anew, since it may be called again."""
        tried = self.device
        with torch.no_grad():
            try:
                return work()
            except RuntimeError as error:
                # Apple's backend raises a plain RuntimeError.
                if tried == "cpu" or "out of memory" not in str(error):
                    raise
            self.networks = self.networks and copy.deepcopy(self.networks).cpu()
            self.device, self.notes = "cpu", [OUT_OF_MEMORY]
            return work()
