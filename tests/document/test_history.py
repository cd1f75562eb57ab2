import tracemalloc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.document.work import CURRENT, SIZE, filled, make_work
from twinfill.document.history import Document
from twinfill.document.job import Shot
from twinfill.document.shapes import stroke
from twinfill.document.state import State
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box
from twinfill.inputs import Pin
from twinfill.photo import Photo


def blank(width, height):
    return State.of(Shot.of(Photo("", b"", np.broadcast_to(np.uint8(0), (height, width, 3)))))


@given(st.lists(st.sampled_from(["edit", "undo", "redo"]), max_size=30))
def test_undo_and_redo_walk_a_list_of_states(moves):
    document = Document(blank(*SIZE))
    states, at = [document.state], 0
    for number, move in enumerate(moves, 1):
        if move == "edit":
            states[at + 1 :], at = [document.state.with_job(feather=number)], at + 1
            document.edit("Feather", states[at])
        elif getattr(document, f"{move}_label"):
            getattr(document, move)()
            at += 1 if move == "redo" else -1
        assert document.state == states[at] and document.modified == (at > 0)
        assert (bool(document.undo_label), bool(document.redo_label)) == (at > 0, at < len(states) - 1)


def test_one_gesture_is_one_step():
    document = Document(blank(*SIZE))
    for feather in (1, 2, 3):
        document.edit("Feather", document.state.with_job(feather=feather), gesture="drag")
    document.undo()
    assert document.state.job.feather == 0


def test_undoing_an_applied_fill_brings_back_its_hole_its_steering_and_its_pixels():
    work = make_work()
    document = Document(work)
    document.saved = None
    document.edit("Apply Fill", work.applied())
    assert not document.state.job.hole and not document.state.steering
    document.undo()
    assert document.state == work and document.state.fill is work.fill


def history_bytes(width, height):
    document = Document(blank(width, height))
    tracemalloc.start()
    for step in range(20):
        hole = document.state.job.hole | stroke((width, height), (40 * step, 9), (40 * step, 600), 12, 12)
        document.edit("Brush", document.state.with_job(hole=hole))
    document.edit("Apply Fill", filled(document.state, CURRENT, 9).applied())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return held


def test_history_grows_with_the_edits_and_not_with_the_photo():
    assert history_bytes(12_000, 9_000) < 1.2 * history_bytes(1000, 800) < 2_000_000


def test_the_newest_paint_overrules_what_contradicts_it():
    left, both = (TiledMask.of_box(SIZE, Box(0, 0, right, 9)) for right in (10, 20))
    steering = TiledSteering().painted("a", both, wanted=True).painted("b", both, wanted=False)
    steering = steering.painted("b", left, wanted=True)
    assert steering.use_here == {"a": both - left, "b": left} and steering.not_here == {"b": both - left}


def test_a_change_of_target_keeps_applied_fills_and_turns_pins_round():
    work = make_work()
    (former,) = work.with_target(0).job.references
    assert former.fills == work.job.target.fills and former.pins == (Pin((3.0, 4.5), (1.5, 2.0)),)
