"""The loop that trains any of the networks: seeded by step, so that a resumed run equals an unbroken one."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import numpy as arrays
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from twinfill.errors import InputError
from twinfill.training.muon import Muon

Sample = dict[str, np.ndarray]
Batch = dict[str, Tensor]

WARM_UP_STEPS = 40
COOLING = 0.7
"""The last part of the steps, over which the rate falls to zero."""
MAX_GRADIENT = 1.0
CHECKPOINT_SECONDS = 30
VALIDATIONS = 4
VALIDATION_BATCHES = 12
MAX_TRIES = 200


@dataclass(frozen=True)
class Phase:
    name: str
    network: nn.Module
    cut: Callable[[Sample, np.random.Generator], Sample | None]
    """From a stored sample to arrays of fixed sizes, or None if that draw is of no use."""
    loss: Callable[[Batch], tuple[Tensor, dict[str, float]]]
    """Also gives any figures to report."""
    samples: Path
    """Holds `train` and `validation`."""
    steps: int
    batch: int
    rate: float = 2e-3


@dataclass(frozen=True)
class _Batches(Dataset):
    """The batch for each step."""

    files: list[Path]
    cut: Callable[[Sample, np.random.Generator], Sample | None]
    size: int
    seed: int

    def __getitem__(self, step: int) -> Batch:
        random, drawn = np.random.default_rng([self.seed, step]), []
        for _ in range(MAX_TRIES * self.size):
            if sample := self.cut(arrays.load_file(self.files[random.integers(len(self.files))]), random):
                drawn.append(sample)
            if len(drawn) == self.size:
                return {name: torch.from_numpy(np.stack([each[name] for each in drawn])) for name in drawn[0]}
        raise InputError(f"{self.files[0].parent}: the samples show too little of their scenes to train on")


def train_phase(phase: Phase, checkpoint: Path, seed: int) -> None:
    """Train up to `phase.steps`, from the checkpoint if there is one."""
    if not any((phase.samples / "train").glob("*.safetensors")):
        raise InputError(f"{phase.samples}: no samples to train on; the photos of a scene must overlap")
    optimiser = Muon(phase.network.parameters())
    steps = range(1 + (_resume(checkpoint, phase.network, optimiser) if checkpoint.exists() else 0), phase.steps + 1)
    saved_at, losses = time.monotonic(), []
    for step, batch in zip(steps, _load(phase, "train", steps, seed), strict=True):
        fading = min((1 - (step - 1) / phase.steps) / COOLING, 1)
        optimiser.param_groups[0]["lr"] = phase.rate * min(step / WARM_UP_STEPS, 1) * fading
        loss = phase.loss(batch)[0]
        loss.backward()
        if nn.utils.clip_grad_norm_(phase.network.parameters(), MAX_GRADIENT).isfinite():
            optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        validating = step % math.ceil(phase.steps / VALIDATIONS) == 0 or step == phase.steps
        if validating or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            _save(checkpoint, phase.network, optimiser, step)
            figures = {"loss": float(np.mean(losses))} | (validate(phase) if validating else {})
            report = ", ".join(f"{name} {value:.4f}" for name, value in figures.items())
            print(f"{phase.name}: step {step} of {phase.steps}, {report}", file=sys.stderr, flush=True)
            saved_at, losses = time.monotonic(), []


@torch.no_grad()
def validate(phase: Phase) -> dict[str, float]:
    """Mean figures on scenes that are never trained on, with the same holes each time."""
    figures = defaultdict(list)
    for batch in _load(phase, "validation", range(VALIDATION_BATCHES), 0):
        loss, more = phase.loss(batch)
        for name, value in ({"loss": loss.item()} | more).items():
            figures[f"validation {name}"].append(value)
    return {name: float(np.mean(values)) for name, values in figures.items()}


def _load(phase: Phase, split: str, steps: Iterable[int], seed: int) -> Iterator[Batch]:
    """Beside a GPU, the CPU's cores are free to cut the batches."""
    files, device = sorted((phase.samples / split).glob("*.safetensors")), next(phase.network.parameters()).device
    workers = 0 if device.type == "cpu" else max(torch.get_num_threads() - 2, 1)
    batches = _Batches(files, phase.cut, phase.batch, seed)
    for batch in DataLoader(batches, batch_size=None, sampler=list(steps) if files else [], num_workers=workers):
        yield {name: values.to(device) for name, values in batch.items()}


def _save(checkpoint: Path, network: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {"step": torch.tensor(step)} | {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
    draft = checkpoint.with_suffix(".part")
    draft.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: value.contiguous() for name, value in tensors.items()}, draft)
    draft.replace(checkpoint)


def _resume(checkpoint: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    tensors, weights = load_file(checkpoint), {}
    moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key, value in tensors.items():
        match key.split("/"):
            case ["network", name]:
                weights[name] = value
            case ["optimiser", index, name]:
                moments[int(index)][name] = value
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"{checkpoint}: made with another width or other levels; use a new work folder") from error
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return int(tensors["step"])
