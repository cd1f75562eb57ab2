"""A small piece of work that uses every part of a project. `python -m tests.document.work FILE` saves it."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from twinfill.document.fill import cut_fill
from twinfill.document.job import Shot
from twinfill.document.project import save_project
from twinfill.document.state import State
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box, Tile
from twinfill.inputs import Family, Nudge, Pin
from twinfill.photo import decode_photo

SIZE = (300, 40)
APPLIED, CURRENT = Box(250, 5, 270, 15), Box(20, 10, 40, 30)


def ramp(size=SIZE, channels=3):
    rows, columns = np.indices(size[::-1])
    return np.dstack([columns % 256, rows * 5 % 256, columns // 2 % 256, np.full_like(rows, 200)])[
        ..., :channels
    ].astype(np.uint8)


def photo_of(pixels, name):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return decode_photo(file.getvalue(), name)


def filled(state, box, colour):
    """With `box` as its hole, and a flat colour as its fill."""
    photo = state.job.target.photo
    state = state.with_job(hole=TiledMask.of_box(photo.size, box)).with_filling(True)
    tile = Tile(box, np.full((box.height, box.width, 3), colour, photo.pixels.dtype))
    return state.with_fill(cut_fill(photo, state.job.hole, 0, [tile]))


def with_layers(*boxes):
    state = State.of(Shot.of(photo_of(ramp(), "ramp.png")), [Shot.of(photo_of(ramp(), f"{n}.png")) for n in "ab"])
    for number, box in enumerate(boxes, 1):
        state = filled(state, box, number)
        steering = TiledSteering(frozenset({"ref1", "ref2-smooth"}), f"ref2-plane{number}")
        state = state.with_steering(steering).with_fill(state.fill).applied()
    return state


def make_work():
    state = State.of(Shot.of(photo_of(ramp(channels=4), "café.png")), [Shot.of(photo_of(ramp((50, 60)), "other.png"))])
    state = filled(state, APPLIED, (9, 8, 7)).applied()
    state = state.with_shot(0, pins=(Pin((1.5, 2.0), (3.0, 4.5)),), exclude=TiledMask.of_box((50, 60), Box(0, 0, 9, 9)))
    state = state.with_job(feather=3, mirror_axis=((5.0, 0.0), (5.0, 9.0)), families=frozenset({Family.SYMMETRY}))
    state = filled(state, CURRENT, (1, 2, 3))
    steering = TiledSteering(off=frozenset({"ref1-plane2"}), solo="ref1-pins").nudged(
        "ref1-pins", Nudge(1, 2, 3, 1.5, 0.5)
    )
    steering = steering.painted("ref1-pins", TiledMask.of_box(SIZE, Box(20, 10, 25, 15)), wanted=False)
    steering = steering.painted("single-photo", TiledMask.of_box(SIZE, Box(30, 20, 35, 25)), wanted=True)
    return state.with_steering(steering).with_fill(state.fill)


if __name__ == "__main__":
    save_project(make_work(), Path(sys.argv[1]))
