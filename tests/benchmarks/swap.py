"""Times Best take, in seconds. Each choice is timed for every person and take, and the median and the worst are given.

python -m tests.benchmarks.swap --megapixels 12 120
"""

from dataclasses import replace

import numpy as np

from tests.benchmarks.common import make_photos, parse_arguments, print_table, seconds
from tests.swap.groups import DrawnPeople, Person, photograph
from twinfill import Engine, Steering


def make_group(megapixels, files):
    """An engine, a target and its references. The made heads are a ninth of the picture wide, which is large."""
    if files:
        return Engine(), *make_photos(megapixels, len(files) - 1, files)
    scale = (megapixels * 1e6 / photograph([])[..., 0].size) ** 0.5
    people = [Person("ann", 80), Person("bob", 210), Person("cy", 340)]
    takes = [[replace(each, x=each.x + 3 * n, smiles=n > 0, lean=5 * n) for each in people] for n in range(4)]
    return Engine(models=DrawnPeople(download=True)), *(
        photograph(take, pan=4 * n, scale=scale) for n, take in enumerate(takes)
    )


def preview(result, steering):
    """What the editor asks of the engine before it shows a choice."""
    steered = result.steered(steering)
    return steered.sketches(), steered.subjects


def measure(megapixels, files):
    engine, target, *references = make_group(megapixels, files)
    hole = np.zeros(target.shape[:2], bool)
    figures = {"find the heads": seconds(engine.find_heads, target)}
    heads = engine.find_heads(target)
    steps = {"the first person's takes": heads[:1], "one more person's": heads[1:2], "everyone else's": heads[2:]}
    for label, added in steps.items():
        for head in added:
            hole[head.area.box.slices] |= head.area.pixels
        figures[label] = seconds(lambda: engine.fill(target, hole, references, swap=True).subjects)
    result = engine.fill(target, hole, references, swap=True)
    choices = [Steering(takes={each.point: take.name}) for each in result.subjects for take in each.takes]
    times = [seconds(preview, result, choice) for choice in choices]
    figures |= {"preview a choice, median": float(np.median(times)), "preview a choice, worst": max(times)}
    return figures | {"draw everyone at full size": seconds(result.tiles), "people": len(result.subjects)}


if __name__ == "__main__":
    arguments = parse_arguments(__doc__)
    Engine().warm_up()
    print_table("Best take", {f"{size:g} MP": measure(size, arguments.photos) for size in arguments.megapixels})
