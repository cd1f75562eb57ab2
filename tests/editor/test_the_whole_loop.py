import os
import subprocess
import sys

import numpy as np

import twinfill_resources as resources
from tests.editor.shots import read
from tests.scenes import psnr


def test_open_paint_add_a_reference_fill_switch_one_off_and_export(user, shots, tmp_path):
    user.answers = [shots.target, shots.reference]
    user.press("Ctrl+O")
    user.type_in(user.window.top_bar.brush, 36)
    user.drag((145, 62), (145, 98), (175, 98), (175, 62), (145, 62), (160, 80))
    hole = user.hole
    assert hole[shots.thing].all()
    user.press("Ctrl+R", "Return")
    before, leader = user.photo_on_screen(), user.session.view.chosen

    user.click_on(user.cards[leader].switch)
    assert user.result.preview.shares[leader] == 0
    user.export(tmp_path / "out.png")

    exported = read(tmp_path / "out.png")
    assert np.array_equal(exported, user.photo_on_screen())
    assert not np.array_equal(exported, before)
    assert np.array_equal(exported[~hole], shots.pixels[~hole])
    assert psnr(exported, shots.truth, hole) > 28


def test_the_sample_opens_with_its_hole_ready(user):
    user.click_on(user.window.welcome.sample)
    assert "press Enter" in user.message
    hole = user.hole
    user.click_on(user.window.top_bar.fill)
    assert psnr(user.photo_on_screen(), read(resources.SAMPLE_TRUTH), hole) > 22


def test_the_window_does_not_wait_for_the_engines_libraries():
    check = "import sys, twinfill_editor.app; print(sorted({'torch', 'numba', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "[]\n"


def test_without_a_screen_the_editor_says_so_in_one_line():
    start = "from twinfill.cli import main; main(['demo'])"
    environment = {**os.environ, "QT_QPA_PLATFORM": "none-such"}
    ended = subprocess.run([sys.executable, "-c", start], capture_output=True, text=True, env=environment)
    assert ended.returncode == 2 and ended.stderr.count("\n") == 1 and "none-such" in ended.stderr
