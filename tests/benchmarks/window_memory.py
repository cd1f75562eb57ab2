"""The memory of the window and of its engine, over fifty fills."""

import os

import numpy as np
import psutil

from tests.benchmarks.common import parse_arguments, print_table
from tests.benchmarks.window import new_window, write_photos

FILLS = 50


def measure_memory(user, photos):
    """Megabytes, as holes at ever new places are painted, filled and applied."""
    processes = {"Window": psutil.Process(), "Engine": psutil.Process(user.session.engine.pid)}
    columns = {name: {} for name in (*processes, "Of which applied fills")}
    user.drop(*photos)
    places = np.random.default_rng(0).uniform(0.1, 0.9, (FILLS, 2)) * user.pane.viewport.photo
    for count, place in enumerate(places, 1):
        user.drag(place, place + user.session.view.brush)
        user.press("Return", "Return")
        if count == 1 or count % 10 == 0:
            for name, process in processes.items():
                columns[name][f"After {count}"] = process.memory_info().rss >> 20
            fills = user.state.job.target.fills
            assert len(fills) == count
            columns["Of which applied fills"][f"After {count}"] = sum(fill.pixels.nbytes for fill in fills) >> 20
    return columns


def main():
    arguments = parse_arguments(__doc__)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for megapixels in arguments.megapixels:
        with new_window() as (user, folder):
            memory = measure_memory(user, write_photos(folder, megapixels, 1, arguments.photos))
        print_table(f"Megabytes over {FILLS} fills at {megapixels:g} MP", memory)


if __name__ == "__main__":
    main()
