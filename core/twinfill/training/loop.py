"""The second step of training. It needs only torch, numpy and safetensors: `python -m twinfill.training.loop WORK`."""

import argparse
from functools import partial
from pathlib import Path

import torch

from twinfill.networks.bundle import Networks, save_networks
from twinfill.networks.device import choose_device
from twinfill.training.completion_loss import completion_loss
from twinfill.training.fusion_losses import adjustment_loss, whole_loss
from twinfill.training.options import WorkFolder, add_loop_arguments
from twinfill.training.perceptual import PerceptualLoss
from twinfill.training.phases import Phase, train_phase


def train(work: WorkFolder, arguments: argparse.Namespace) -> None:
    """Teach each network whose samples are there, in order, each from its checkpoint. Then store the weights."""
    device = choose_device(arguments.device)
    torch.manual_seed(arguments.seed)
    networks = Networks(arguments.width, arguments.levels).to(device)
    completion, cst, whole = arguments.steps
    phases = [
        Phase(
            "completion", networks.completion, partial(completion_loss, networks.completion), work.parallax, completion
        )
    ]
    if work.fills.is_dir():
        fusing = torch.nn.ModuleList([networks.cst, networks.spf, networks.mpf])
        loss = partial(whole_loss, networks, PerceptualLoss(work.loss_network, device))
        phases.append(Phase("cst", networks.cst, partial(adjustment_loss, networks), work.fills, cst))
        phases.append(Phase("whole", fusing, loss, work.fills, whole))
    for phase in phases:
        train_phase(phase, work.checkpoint(phase.name), arguments.seed)
    save_networks(networks, work.weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that `twinfill train --prepare-only` filled")
    add_loop_arguments(parser)
    given = parser.parse_args()
    train(WorkFolder(given.work), given)
