import shutil

import numpy as np

from tests.document.test_project import VERSION_1
from tests.document.work import APPLIED
from tests.editor.shots import MIDDLE, UNWANTED, read


def test_a_fill_is_hidden_reopened_and_deleted_after_the_project_is_reopened(filled, arrive, shots, tmp_path):
    filled.press("O")
    steering, hole = filled.state.steering, filled.hole
    filled.press("Return", "J")
    filled.click((186, 80))
    both = filled.photo_on_screen()
    filled.answers = [tmp_path / "work.twinfill"]
    filled.press("Ctrl+S", "Ctrl+Q")

    user = arrive()
    user.drop(tmp_path / "work.twinfill")
    removal, spot = user.window.side.fills.cards.shown
    assert user.window.windowHandle().title() == "target.png (work.twinfill) - Twinfill"
    user.click_on(removal.eye)
    user.export(tmp_path / "hidden.png")
    hidden, in_spot = read(tmp_path / "hidden.png"), user.state.fills[0].hole.to_array()
    assert np.array_equal(hidden, user.photo_on_screen())
    assert np.array_equal(hidden, np.where(in_spot[..., None], both, shots.pixels))

    user.click_on(removal.eye)
    user.click_on(removal.reopen)
    assert np.array_equal(user.hole, hole) and user.state.steering == steering
    assert np.array_equal(user.photo_on_screen(), both)
    user.drag((150, 100), (150, 120))
    user.press("Esc")
    assert np.array_equal(user.photo_on_screen(), both) and not user.hole.any()

    user.click_on(removal.reopen)
    user.choose("Fill", "Reset Steering")
    user.press("Return")
    changed = (user.photo_on_screen() != both).any(-1)
    assert changed.any() and not changed[in_spot | ~hole].any() and len(user.state.layers) == 2
    user.click_on(spot.delete)
    user.click_on(removal.delete)
    assert np.array_equal(user.photo_on_screen(), shots.pixels)


def test_a_fill_of_a_version_1_project_reopens_with_its_hole(user, tmp_path):
    user.drop(shutil.copy(VERSION_1, tmp_path))
    user.click_on(user.window.side.tabs[1])
    user.click_on(user.window.side.fills.cards.shown[0].reopen)
    assert user.state.job.hole.box == APPLIED and len(user.state.layers) == 2


def test_a_brush_restores_the_original_over_an_open_fill(filled, shots):
    filled.press("R")
    filled.drag((160, 60), (160, 100))
    shown = filled.photo_on_screen()
    assert tuple(shown[MIDDLE[::-1]]) == UNWANTED and tuple(shown[80, 145]) != UNWANTED
    filled.press("Ctrl+Z")
    assert tuple(filled.seen(MIDDLE)) != UNWANTED
