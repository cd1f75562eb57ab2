"""Times the Python API, in seconds, with the picture rendered at full size. Each is the median of three."""

import numpy as np

from tests.benchmarks.common import HOLES, make_photos, parse_arguments, print_table, seconds
from tests.scenes import make_hole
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
    return {row: float(np.median([run[row] for run in runs])) for row in runs[0]}


def measure(target, references):
    holes, figures = {kind: make_hole(kind, *target.shape[1::-1]) for kind in HOLES}, {}

    def time_fill(engine, hole, count):
        return seconds(lambda: engine.fill(target, hole, references[:count]).image)

    for kind, hole in holes.items():
        engine = Engine()
        figures[f"first fill, {kind} hole"] = time_fill(engine, hole, 1)
        figures[f"after one more stroke, {kind} hole"] = time_fill(engine, with_one_more_stroke(hole), 1)
        figures[f"no reference, {kind} hole"] = time_fill(Engine(), hole, 0)
    figures["without the networks, large hole"] = time_fill(Engine(learned=False), holes["large"], 1)
    for count in (3, 10):
        figures[f"{count} references, large hole"] = time_fill(Engine(), holes["large"], count)
    result = Engine().fill(target, holes["large"], references[:1])
    figures["switch a proposal off, large hole"] = seconds(lambda: result.without(result.proposals[0].name).tiles())
    figures["find what moved, 3 references"] = seconds(Engine().find_moved, target, references[:3])
    return figures


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    Engine().warm_up()
    print_table("Python API", {f"{size:g} MP": medians(size, arguments.photos) for size in arguments.megapixels})
