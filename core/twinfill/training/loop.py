"""The second step of training. It needs only torch, numpy and safetensors: `python -m twinfill.training.loop WORK`."""

import argparse
from functools import partial
from pathlib import Path

import torch

from twinfill.networks.bundle import Networks, save_networks
from twinfill.networks.device import choose_device
from twinfill.training.features import Perception
from twinfill.training.gaps import completion_loss
from twinfill.training.lessons import Lesson, teach
from twinfill.training.losses import adjustment_loss, whole_loss
from twinfill.training.options import Work, add_loop_arguments


def train(work: Work, arguments: argparse.Namespace) -> None:
    """Teach each network whose samples are there, in order, each from its checkpoint. Then store the weights."""
    device = choose_device(arguments.device)
    torch.manual_seed(arguments.seed)
    networks = Networks(arguments.width, arguments.levels).to(device)
    completion, cst, whole = arguments.steps
    lessons = [
        Lesson(
            "completion", networks.completion, partial(completion_loss, networks.completion), work.parallax, completion
        )
    ]
    if work.fills.is_dir():
        fusing = torch.nn.ModuleList([networks.cst, networks.spf, networks.mpf])
        loss = partial(whole_loss, networks, Perception(work.loss_network, device))
        lessons.append(Lesson("cst", networks.cst, partial(adjustment_loss, networks), work.fills, cst))
        lessons.append(Lesson("whole", fusing, loss, work.fills, whole))
    for lesson in lessons:
        teach(lesson, work.checkpoint(lesson.name), arguments.seed)
    save_networks(networks, work.weights)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that `twinfill train --prepare-only` filled")
    add_loop_arguments(parser)
    given = parser.parse_args()
    train(Work(given.work), given)
