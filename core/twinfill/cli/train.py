"""`twinfill train`: train the networks on a folder of overlapping photos or video clips."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)


def run(arguments: argparse.Namespace) -> int:
    raise NotImplementedError
