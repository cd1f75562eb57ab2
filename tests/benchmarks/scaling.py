"""Whole jobs at their usual size and at ten times it, in seconds. No job should take more than ten times as long.

python -m tests.benchmarks.scaling [empty] [spot] [batch] [clip]
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

from tests.benchmarks.common import print_table, run_program, save_photo, scaled, seconds, with_grain
from tests.photo.files import save_clip
from tests.scenes import painting, psnr
from twinfill import Engine
from twinfill.photo import Photo, open_clip, pick_frames, write_mask

WIDTH, HEIGHT, SWAY = 1620, 1080, 20
SQUARE = painting(WIDTH + 2 * SWAY, HEIGHT + 2 * SWAY, seed=7)
COATS = [
    cv2.addWeighted(painting(WIDTH, HEIGHT, seed), 0.3, np.full((HEIGHT, WIDTH, 3), colour, np.uint8), 0.7, 0)
    for seed, colour in enumerate([(250, 20, 20), (20, 40, 250), (250, 230, 10)])
]
RATE = 30
RESTORED = 22
"""In dB. A job that does worse has not done the work that is being timed."""


def shot(moment):
    """A hand-held view of the square with three walkers in it, the same view without them, and where they are."""
    left, top = (round(SWAY * (1 + np.sin(pace * moment))) for pace in (0.7, 1.1))
    empty, walkers = SQUARE[top : top + HEIGHT, left : left + WIDTH], np.zeros((HEIGHT, WIDTH), np.uint8)
    photo = empty.copy()
    for number, coat in enumerate(COATS, 1):
        x = round(WIDTH * (0.1 + (0.27 * number + 0.11 * moment) % 0.8))
        cv2.ellipse(walkers, (x, 260 * number), (45, 120), 0, 0, 360, number, -1)
        cv2.copyTo(coat, (walkers == number).view(np.uint8), photo)
    return photo, empty, cv2.dilate(walkers, np.ones((13, 13))) > 0


def at_size(megapixels, moment=0):
    photo, empty, hole = shot(moment)
    return (
        with_grain(scaled(photo, megapixels)),
        scaled(empty, megapixels),
        scaled(hole * np.uint8(255), megapixels) > 127,
    )


def timed_fill(work, truth, hole):
    images = []
    time = seconds(lambda: images.append(work().image))
    assert psnr(images[0], truth, hole) > RESTORED
    return time


def empty():
    def time(count, megapixels):
        (target, truth, hole), engine = at_size(megapixels), Engine()
        others = [with_grain(scaled(shot(moment)[0], megapixels)) for moment in range(1, count)]
        return timed_fill(lambda: engine.fill(target, engine.find_moved(target, others), others), truth, hole)

    time(3, 0.5)  # Loads the models.
    return {f"empty {count} shots, 2.4 and 24 MP": (time(count, 2.4), time(count, 24)) for count in (3, 8, 30)}


def spot():
    engine = Engine()

    def time(photo, radius):
        """The median of ten in a row."""
        places = np.random.default_rng(0).uniform(0.1, 0.9, (10, 2)) * photo.shape[1::-1]
        blank = np.zeros(photo.shape[:2], np.uint8)
        holes = (cv2.circle(blank.copy(), place, radius, 1, -1) > 0 for place in places.astype(int).tolist())
        return float(np.median([seconds(lambda hole: engine.fill(photo, hole).tiles(), hole) for hole in holes]))

    small, large = (with_grain(scaled(SQUARE, megapixels)) for megapixels in (2.4, 24))
    return {
        "a spot of 40 px, 2.4 and 24 MP": (time(small, 20), time(large, 20)),
        "at 24 MP, a spot of 40 px and ten times its area": (time(large, 20), time(large, 63)),
    }


def batch():
    def time(count):
        with tempfile.TemporaryDirectory() as name:
            photos, masks, others = (Path(name, kind) for kind in ("photos", "masks", "others"))
            for folder in (photos, masks, others):
                folder.mkdir()
            for number in range(count):
                target, _, hole = at_size(2.4, number)
                save_photo(target, photos / f"{number}.jpg")
                save_photo(at_size(2.4, number + 2)[0], others / f"{number}.jpg")
                write_mask(hole, masks / f"{number}.png")
            return run_program("batch photos --mask masks --ref others -o filled", name).seconds

    return {"a folder of 4 and 40 photos of 2.4 MP, start to exit": (time(4), time(40))}


def clip():
    (target, truth, hole), frames = at_size(12), [shot(number / RATE)[0] for number in range(3 * RATE)]

    def fill(path):
        chosen = pick_frames(open_clip(path), Photo("target", b"", target), hole, with_file=False)
        return Engine().fill(target, hole, [frame.pixels for frame in chosen])

    def time(repeats):
        with tempfile.TemporaryDirectory() as folder:
            path = save_clip(Path(folder, "clip.mp4"), frames * repeats, RATE)
            return timed_fill(lambda: fill(path), truth, hole)

    return {"a 12 MP photo from a 1080p clip of 3 and 30 s": (time(1), time(10))}


def main():
    jobs, parser = (
        {job.__name__: job for job in (empty, spot, batch, clip)},
        argparse.ArgumentParser(description=__doc__),
    )
    parser.add_argument("jobs", nargs="*", help="by default, all of them")
    chosen = [jobs[name] for name in parser.parse_args().jobs or jobs]
    Engine().warm_up()
    times = {row: pair for job in chosen for row, pair in job().items()}
    columns = {"usual": lambda a, b: a, "ten times": lambda a, b: b, "ratio": lambda a, b: b / a}
    print_table(
        "Scaling", {title: {row: pick(*pair) for row, pair in times.items()} for title, pick in columns.items()}
    )


if __name__ == "__main__":
    main()
