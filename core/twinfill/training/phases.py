"""The loop that trains any of the networks: seeded by step, so that a resumed run equals an unbroken one."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from twinfill.errors import InputError
from twinfill.training.muon import Muon

Loss = Callable[[dict[str, Tensor], np.random.Generator], tuple[Tensor, dict[str, float]] | None]
"""From a stored sample to its loss and any figures to report, or None if that draw is of no use."""

WARM_UP_STEPS = 40
COOLING = 0.7
"""The last part of the steps, over which the rate falls to zero."""
MAX_GRADIENT = 1.0
CHECKPOINT_SECONDS = 30
VALIDATIONS = 4
VALIDATION_DRAWS = 120
MAX_TRIES = 200


@dataclass(frozen=True)
class Phase:
    name: str
    network: nn.Module
    loss: Loss
    samples: Path
    """Holds `train` and `validation`."""
    steps: int
    rate: float = 2e-3
    batch: int = 4


def train_phase(phase: Phase, checkpoint: Path, seed: int) -> None:
    """Train up to `lesson.steps`, from the checkpoint if there is one."""
    files = sorted((phase.samples / "train").glob("*.safetensors"))
    if not files:
        raise InputError(f"{phase.samples}: no samples to train on; the photos of a scene must overlap")
    optimiser = Muon(phase.network.parameters())
    first = _resume(checkpoint, phase.network, optimiser) if checkpoint.exists() else 0
    saved_at, losses = time.monotonic(), []
    for step in range(first + 1, phase.steps + 1):
        fading = min((1 - (step - 1) / phase.steps) / COOLING, 1)
        optimiser.param_groups[0]["lr"] = phase.rate * min(step / WARM_UP_STEPS, 1) * fading
        random = np.random.default_rng([seed, step])
        for _ in range(phase.batch):
            loss = _draw(phase, files, random)[0]
            loss.backward()
            losses.append(loss.item())
        if nn.utils.clip_grad_norm_(phase.network.parameters(), MAX_GRADIENT).isfinite():
            optimiser.step()
        optimiser.zero_grad()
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
    files, figures = sorted((phase.samples / "validation").glob("*.safetensors")), defaultdict(list)
    for draw in range(min(VALIDATION_DRAWS, 5 * len(files))):
        loss, more = _draw(phase, files, np.random.default_rng(draw))
        for name, value in ({"loss": loss.item()} | more).items():
            figures[f"validation {name}"].append(value)
    return {name: float(np.mean(values)) for name, values in figures.items()}


def _draw(phase: Phase, files: list[Path], random: np.random.Generator) -> tuple[Tensor, dict[str, float]]:
    device = str(next(phase.network.parameters()).device)
    for _ in range(MAX_TRIES):
        if result := phase.loss(load_file(files[random.integers(len(files))], device), random):
            return result
    raise InputError(f"{files[0].parent}: the samples show too little of their scenes to train on")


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
