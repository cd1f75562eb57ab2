"""The second step of training. It needs only torch, numpy and safetensors: `python -m twinfill.training.loop WORK`."""

import argparse
from functools import partial
from pathlib import Path

import torch

from twinfill.networks.bundle import Networks, save_networks
from twinfill.networks.device import choose_device
from twinfill.training.completion_loss import completion_loss, cut_parallax
from twinfill.training.fusion_losses import adjustment_loss, cut_fill, whole_loss
from twinfill.training.options import WorkFolder, add_loop_arguments
from twinfill.training.phases import Phase, train_phase


def plan_phases(networks: Networks, work: WorkFolder, steps: list[int], batch: int) -> list[Phase]:
    """Those whose samples are there, in order."""
    completion, cst, whole = steps
    loss = partial(completion_loss, networks.completion)
    phases = [Phase("completion", networks.completion, cut_parallax, loss, work.parallax, completion, batch)]
    if work.fills.is_dir():
        fusing = torch.nn.ModuleList([networks.cst, networks.spf, networks.mpf])
        phases.append(Phase("cst", networks.cst, cut_fill, partial(adjustment_loss, networks), work.fills, cst, batch))
        phases.append(Phase("whole", fusing, cut_fill, partial(whole_loss, networks), work.fills, whole, batch))
    return phases


def train(work: WorkFolder, arguments: argparse.Namespace) -> None:
    """Run each phase from its checkpoint, then store the weights."""
    torch.manual_seed(arguments.seed)
    networks = Networks(arguments.width, arguments.levels).to(choose_device(arguments.device))
    for phase in plan_phases(networks, work, arguments.steps, arguments.batch):
        train_phase(phase, work.checkpoint(phase.name), arguments.seed)
    save_networks(networks, work.weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that `twinfill train --prepare-only` filled")
    add_loop_arguments(parser)
    given = parser.parse_args()
    train(WorkFolder(given.work), given)
