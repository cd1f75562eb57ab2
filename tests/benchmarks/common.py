"""What the benchmarks share: their photos, their clock and their table."""

import argparse
import os
import platform
import time
from pathlib import Path

import cv2
import psutil

from tests.scenes import Scene
from twinfill.photo import read_photo

HOLES = ("small", "large", "thin", "scattered")


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[1, 12, 24, 100])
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
    scales = [(megapixels * 1e6 / photo[..., 0].size) ** 0.5 for photo in small]
    ways = [cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC for scale in scales]
    return [cv2.resize(p, None, fx=s, fy=s, interpolation=w) for p, s, w in zip(small, scales, ways, strict=True)]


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
