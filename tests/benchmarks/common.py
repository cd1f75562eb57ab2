"""What the benchmarks share: their photos, their clock and their table."""

import argparse
import os
import platform
import shutil
import subprocess
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

from tests.scenes import Scene
from twinfill.photo import Photo, export_photo, read_photo

HOLES = ("small", "large", "thin", "scattered")
GRAIN = 3  # In levels of 255. A made photo has none, and codecs spend most of their time on it.
RANDOM = np.random.default_rng(0)
TWINFILL = shutil.which("twinfill", path=sysconfig.get_path("scripts"))


class ProgramRun(NamedTuple):
    seconds: float
    gigabytes: float


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[1, 24])
    parser.add_argument("--photos", type=Path, nargs="+", help="a target and its references, in place of made ones")
    return parser.parse_args()


def make_photos(megapixels, references=1, files=None):
    """A target and its references, as RGB arrays of that size."""
    if files:
        given = [read_photo(file).pixels for file in files]
        small = [given[0], *(given[1 + n % (len(given) - 1)] for n in range(references))]
    else:
        scene = Scene(1800, 1200, seed=7)
        small = [scene.shot(), *(scene.shot((-1) ** n * (0.6 + 0.1 * n)) for n in range(references))]
    return [scaled(photo, megapixels) for photo in small]


def scaled(photo, megapixels):
    scale = (megapixels * 1e6 / (photo.shape[0] * photo.shape[1])) ** 0.5
    return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def with_grain(pixels, dtype=np.uint8):
    level = np.iinfo(dtype).max // 255
    grain = RANDOM.integers(0, 2 * GRAIN * level + 1, (*pixels.shape[:2], 1), dtype)
    return np.minimum(pixels, 255 - 2 * GRAIN).astype(dtype) * dtype(level) + grain


def save_photo(pixels, path):
    export_photo(Photo(path.name, b"", pixels), [], path)


def run_program(words, folder="."):
    """`twinfill`, in a fresh process. Its memory is read every few milliseconds."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [TWINFILL, *words.split()], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.004)
        if child.returncode:
            raise SystemExit(f"twinfill {words}\n{child.stderr.read().decode()}")
    return ProgramRun(time.perf_counter() - start, peak / 1e9)


def seconds(work, *arguments, **keywords):
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start


def print_table(title, columns):
    """`columns` maps each heading to its figures by row. Floats are printed to three places."""
    memory = psutil.virtual_memory().total / 2**30
    print(f"\n{title}: {os.cpu_count()} cores, {platform.machine()}, {memory:.0f} GB, {platform.system()}\n")
    print("| |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in dict.fromkeys(row for figures in columns.values() for row in figures):
        cells = (figures.get(row, "") for figures in columns.values())
        print("|", row, "|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")
