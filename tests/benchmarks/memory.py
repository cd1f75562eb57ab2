"""The engine's memory over fifty fills of a 24 MP photo with one reference, each in a new place, in megabytes.

python -m tests.benchmarks.memory
"""

import gc

import cv2
import numpy as np
import psutil

from tests.benchmarks.common import make_photos, print_table
from tests.scenes import covered
from twinfill import Engine

FILLS = 50


def main():
    (truth, reference), engine, used = make_photos(24), Engine(), []
    for place in np.random.default_rng(0).uniform(0.1, 0.9, (FILLS, 2)) * truth.shape[1::-1]:
        hole = cv2.circle(np.zeros(truth.shape[:2], np.uint8), place.astype(int).tolist(), 150, 1, -1) > 0
        engine.fill(covered(truth, hole), hole, [reference]).tiles()
        gc.collect()
        used.append(psutil.Process().memory_info().rss >> 20)
    # The allocator gives memory back in lumps, so single readings jump about.
    rows = {f"fills {n + 1} to {n + 10}": round(np.median(used[n : n + 10])) for n in range(0, FILLS, 10)}
    print_table("The engine's memory", {"median": rows})


if __name__ == "__main__":
    main()
