"""Whole runs of the command line, each in a fresh process: their seconds and their peak memory.

python -m tests.benchmarks.command_line
"""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.common import make_photos, parse_arguments, print_table, run_program, save_photo, with_grain
from tests.scenes import covered, make_hole
from twinfill.photo import write_mask

COMMANDS = {
    "fill a JPEG, one reference": "fill target.jpg --mask mask.png --ref reference.jpg -o a.jpg",
    "fill a JPEG, no reference": "fill target.jpg --mask mask.png -o b.jpg",
    "fill a 16-bit TIFF, one reference": "fill target.tif --mask mask.png --ref reference.tif -o c.tif",
}


def write_photos(folder, megapixels, files):
    truth, reference = make_photos(megapixels, 1, files)
    write_mask(hole := make_hole("large", *truth.shape[1::-1]), folder / "mask.png")
    for name, pixels in {"target": covered(truth, hole), "reference": reference}.items():
        for suffix, dtype in ((".jpg", np.uint8), (".tif", np.uint16)):
            save_photo(with_grain(pixels, dtype), folder / f"{name}{suffix}")


def main():
    arguments, times, memory = parse_arguments(__doc__), {}, {}
    run_program("prepare")
    print_table("Start-up, best of five", {"seconds": {"--help": min(run_program("--help").seconds for _ in range(5))}})
    for megapixels in arguments.megapixels:
        with tempfile.TemporaryDirectory() as folder:
            write_photos(Path(folder), megapixels, arguments.photos)
            runs = {title: run_program(words, folder) for title, words in COMMANDS.items()}
        times[f"{megapixels:g} MP"] = {title: run.seconds for title, run in runs.items()}
        memory[f"{megapixels:g} MP"] = {title: run.gigabytes for title, run in runs.items()}
    print_table("The command line, in seconds", times)
    print_table("The command line's peak memory, in GB", memory)


if __name__ == "__main__":
    main()
