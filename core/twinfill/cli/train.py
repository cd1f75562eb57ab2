"""`twinfill train`: train the networks on a folder of overlapping photos or video clips."""

import argparse
from pathlib import Path

from twinfill.training.options import WorkFolder, add_loop_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="holds a folder of overlapping photos for each scene, or video clips")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path("training"),
        metavar="DIR",
        help="for samples, checkpoints and weights; a run resumes from what is there (default: %(default)s)",
    )
    parser.add_argument("--prepare-only", action="store_true", help="store the next samples, to train on elsewhere")
    add_loop_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from twinfill.training.pipeline import run_pipeline

    run_pipeline(arguments.folder, WorkFolder(arguments.work), arguments)
    return 0
