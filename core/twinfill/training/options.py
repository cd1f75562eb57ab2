"""What both steps of training agree on: the work folder's layout, and the loop's options."""

import argparse
from pathlib import Path

STEPS = (8000, 250, 2000)


class WorkFolder:
    def __init__(self, folder: Path) -> None:
        self.folder, self.weights = folder, folder / "weights"
        self.parallax, self.fills = folder / "samples" / "parallax", folder / "samples" / "fills"

    def checkpoint(self, phase: str) -> Path:
        return self.folder / "checkpoints" / f"{phase}.safetensors"


def add_loop_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--steps",
        type=int,
        nargs=3,
        default=STEPS,
        metavar=("COMPLETION", "CST", "WHOLE"),
        help="steps of each phase (default: %(default)s)",
    )
    parser.add_argument("--batch", type=int, default=4, help="samples in a step (default: 4)")
    parser.add_argument("--width", type=int, default=16, help="of the networks; the paper's is 32 (default: 16)")
    parser.add_argument("--levels", type=int, default=2, help="of CST's encoder; the paper has 5 (default: 2)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", choices=("auto", "cpu", "cuda", "mps"), default="auto")
