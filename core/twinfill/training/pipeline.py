"""All of training in order. Fills are solved with the trained completion network, so the two steps alternate."""

import argparse
import sys
from functools import partial
from pathlib import Path

from twinfill.training.fill_samples import solve_fills
from twinfill.training.loop import train
from twinfill.training.options import WorkFolder
from twinfill.training.parallax_samples import measure_pairs
from twinfill.training.perceptual import fetch_resnet
from twinfill.training.prepare import prepare
from twinfill.training.scenes import find_scenes


def run_pipeline(folder: Path, work: WorkFolder, arguments: argparse.Namespace) -> None:
    scenes, resnet = find_scenes(folder), fetch_resnet()
    prepare(scenes, measure_pairs, work.parallax, arguments.seed)
    if not (arguments.prepare_only or work.fills.is_dir()):
        train(work, arguments)
    if work.weights.is_dir():
        prepare(scenes, partial(solve_fills, weights=work.weights, resnet=resnet), work.fills, arguments.seed)
    if arguments.prepare_only:
        print(f"Next, on any machine: python -m twinfill.training.loop {work.folder}", file=sys.stderr)
    else:
        train(work, arguments)
        print(f"Use the result with --weights {work.weights}", file=sys.stderr)
