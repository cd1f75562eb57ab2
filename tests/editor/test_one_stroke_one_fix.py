import cv2
import numpy as np
import pytest

from tests.editor.shots import MIDDLE, UNWANTED, read, write
from tests.editor.user import ALT

SPECKS = [(30 + 28 * index, 200) for index in range(10)]


def test_ten_quick_dabs_are_ten_fixes_and_an_export_waits_for_them(user, shots, tmp_path):
    specked = shots.truth.copy()
    for speck in SPECKS:
        cv2.circle(specked, speck, 3, UNWANTED, -1)
    user.drop(write(shots.target, specked))
    user.press("J")
    for speck in SPECKS[:-1]:
        user.click(speck, wait=False)
    user.hold(SPECKS[-1])
    user.wait(lambda: user.state.layers)  # Earlier strokes land while the last is being made.
    user.let_go(SPECKS[-1])
    user.export(tmp_path / "out.png")
    fixed = read(tmp_path / "out.png")
    assert len(user.state.layers) == 10 and not (fixed == UNWANTED).all(-1).any()
    assert np.array_equal(fixed[:190], specked[:190]) and np.array_equal(fixed, user.photo_on_screen())


def test_strokes_have_their_own_size_and_softness_and_the_newest_is_in_sight(opened, shots):
    bar = opened.window.top_bar
    opened.type_in(bar.brush, 60)
    opened.press("T")
    assert bar.brush.value() < 20
    opened.type_in(bar.softness, 0)
    opened.click((20, 20), keys=ALT)
    for count in range(14):
        opened.click((40 + 15 * count, 200))
    opened.type_in(bar.softness, 100)
    opened.click((280, 200))
    hard, soft = (opened.state.fills[index].hole.box.width for index in (0, -1))
    assert soft == pytest.approx(2 * hard, abs=3)
    newest = opened.window.side.fills.cards.shown[-1]
    opened.wait(lambda: newest.visibleRegion().boundingRect() == newest.rect())
    opened.press("B")
    assert bar.brush.value() == 60


def test_a_loop_fills_its_inside_and_pinholes_close_but_the_space_between_wires_stays(opened):
    opened.drag((20, 20), (90, 20), (90, 90), (20, 90), (20, 18))
    assert opened.hole[20:90, 20:90].all()
    for size, left in ((17, 120), (70, 200)):
        corners = [(left, 120), (left + size, 120), (left + size, 120 + size), (left, 120 + size)]
        for start, end in zip(corners, np.roll(corners, 1, 0).tolist(), strict=True):
            opened.drag(start, end)
    assert opened.hole[120:137, 120:137].all() and not opened.hole[155, 235]


def test_a_quick_second_enter_applies_the_fill(painted):
    painted.press("Return", "Return", "Return", wait=False)
    painted.settle()
    assert len(painted.state.layers) == 1 and not painted.hole.any() and "not filled" not in painted.message


def test_clone_copies_exactly_and_heal_takes_the_tone_of_its_surroundings(user, shots):
    grain = np.random.default_rng(0).integers(-9, 10, (240, 320, 1))
    photo = (np.where(np.arange(320)[:, None] < 120, 70, 170) + grain).repeat(3, -1).astype(np.uint8)
    photo[76:85, 156:165] = UNWANTED
    user.drop(write(shots.target, photo))
    user.press("T", "]", "]")
    user.click(MIDDLE)
    assert "Alt-click" in user.message and not user.state.layers
    user.click((60, 80), keys=ALT)
    user.click(MIDDLE)
    assert np.array_equal(user.photo_on_screen()[76:85, 156:165], photo[76:85, 56:65])
    user.press("Ctrl+Z", "Shift+J")
    user.click(MIDDLE)
    healed = user.photo_on_screen()[76:85, 156:165].astype(int)
    assert abs(healed.mean() - 170) < 3 and np.ptp(healed - photo[76:85, 56:65]) < 6
