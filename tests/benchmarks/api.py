"""Times the Python API, in seconds, with the picture rendered at full size. Each is the median of three.

python -m tests.benchmarks.api
"""

from collections import deque

import numpy as np

from tests.benchmarks.common import HOLES, make_photos, parse_arguments, print_table, seconds
from tests.scenes import covered, make_hole
from twinfill import Engine


def with_one_more_stroke(hole):
    rows, columns = np.nonzero(hole[::8, ::8])
    y, x, side = 8 * rows[0], 8 * columns[0], hole.shape[1] // 60
    larger = hole.copy()
    larger[y : y + side, x : x + 2 * side] = True
    return larger


def medians(megapixels, files):
    target, *references = make_photos(megapixels, 10, files)
    runs = [measure(target, references) for _ in range(3)]
    figures = {row: float(np.median([run[row] for run in runs])) for row in runs[0]}
    ratios = {
        f"ratio: one more stroke to the first fill, {kind} hole": ("after one more stroke", kind) for kind in HOLES
    }
    ratios["ratio: 3 references to one"] = "3 references", "large"
    return figures | {
        title: figures[f"{row}, {kind} hole"] / figures[f"first fill, {kind} hole"]
        for title, (row, kind) in ratios.items()
    }


def measure(truth, references):
    figures, results = {}, deque(maxlen=1)

    def time_fill(engine, hole, count, earlier=None):
        time = seconds(lambda: results.append(engine.fill(target, hole, references[:count], earlier=earlier)))
        return time + seconds(lambda: results[-1].image)

    for kind in HOLES:
        hole, engine = make_hole(kind, *truth.shape[1::-1]), Engine()
        target = covered(truth, hole)
        figures[f"first fill, {kind} hole"] = time_fill(engine, hole, 1)
        figures[f"after one more stroke, {kind} hole"] = time_fill(engine, with_one_more_stroke(hole), 1, results[-1])
        figures[f"the same without `earlier`, {kind} hole"] = time_fill(engine, with_one_more_stroke(hole), 1)
        figures[f"no reference, {kind} hole"] = time_fill(Engine(), hole, 0)
        if kind == "large":
            figures["without the networks, large hole"] = time_fill(Engine(learned=False), hole, 1)
            for count in (3, 10):
                figures[f"{count} references, large hole"] = time_fill(Engine(), hole, count)
            figures["switch a proposal off, large hole"] = time_switch(Engine().fill(target, hole, references[:1]))
    return figures


def time_switch(result):
    heaviest = max(result.proposals, key=lambda proposal: proposal.share)
    result.tiles()
    return seconds(lambda: result.without(heaviest.name).tiles())


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    Engine().warm_up()
    print_table("Python API", {f"{size:g} MP": medians(size, arguments.photos) for size in arguments.megapixels})
