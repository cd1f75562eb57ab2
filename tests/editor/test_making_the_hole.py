import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputDevice, QPointingDevice, QTabletEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from tests.editor.shots import CORNERS, read
from tests.editor.user import ALT, LEFT, NO_BUTTON, NO_KEYS, RIGHT, SHIFT


def test_the_brush_paints_while_it_moves_and_one_stroke_is_one_step(opened):
    opened.press("]", "]", "[")
    size, plain = opened.session.view.brush, opened.seen((80, 200))
    opened.hold((40, 200))
    for x in (60, 90, 120):
        opened.move((x, 200))
    assert (opened.seen((80, 200)) != plain).any()
    opened.let_go((120, 200))
    assert opened.hole[:, 80].sum() == pytest.approx(size, abs=1)
    opened.press("Ctrl+Z")
    assert not opened.hole.any() and (opened.seen((80, 200)) == plain).all()
    opened.press("Ctrl+Shift+Z")
    assert opened.hole[200, 40:121].all()


def test_the_ring_follows_the_pointer_and_leaves_no_trail(opened):
    opened.point_at(opened.window.menuBar())
    plain = opened.screen()
    for point in ((50, 50), (60, 55), (200, 150)):
        opened.move(point)
        rows, columns = np.nonzero((np.abs(opened.screen().astype(int) - plain) > 8).any(-1))
    centre = opened.pane.viewport.to_pane((200, 150))
    radius = opened.session.view.brush / 2 * opened.pane.viewport.scale
    assert np.hypot(columns - centre.x(), rows - centre.y()) == pytest.approx(radius, abs=4)
    assert len(rows) > 4 * radius


def test_the_eraser_alt_and_the_right_button_all_erase(opened):
    opened.drag((20, 100), (300, 100))
    opened.drag((60, 80), (60, 120), keys=ALT)
    opened.drag((120, 80), (120, 120), button=RIGHT)
    opened.press("E")
    opened.drag((180, 80), (180, 120))
    assert opened.hole[100, [30, 60, 90, 120, 150, 180, 210]].tolist() == [1, 0, 1, 0, 1, 0, 1]


def test_alt_and_space_do_not_stick_after_switching_windows(opened):
    other = QWidget()
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Alt):
        QTest.keyPress(opened.window.windowHandle(), key)
    opened.move((50, 50), keys=ALT)
    other.show()
    other.activateWindow()
    opened.wait(other.isActiveWindow)
    other.close()
    opened.drag((40, 100), (80, 100))
    assert opened.hole[100, 60]


def test_shift_click_draws_a_straight_line(opened):
    opened.click((20, 30))
    opened.click((300, 170), keys=SHIFT)
    assert all(opened.hole[20 + x // 2, x] for x in range(20, 300))
    assert not opened.hole[150, 40]


def test_a_pens_pressure_sets_the_width(opened):
    kinds = QInputDevice.DeviceType.Stylus, QPointingDevice.PointerType.Pen, QInputDevice.Capability.Pressure
    pen = QPointingDevice("pen", 1, *kinds, 1, 3)
    opened.type_in(opened.window.top_bar.brush, 40)
    for kind, x, pressure, button, held in (
        (QEvent.Type.TabletPress, 40, 0.1, LEFT, LEFT),
        (QEvent.Type.TabletMove, 240, 1.0, NO_BUTTON, LEFT),
        (QEvent.Type.TabletRelease, 240, 0.0, LEFT, NO_BUTTON),
    ):
        at = opened.pane.viewport.to_pane((x, 120))
        QApplication.sendEvent(
            opened.pane, QTabletEvent(kind, pen, at, at, pressure, 0, 0, 0, 0, 0, NO_KEYS, button, held)
        )
    assert opened.hole[:, [40, 240]].sum(0) == pytest.approx([10, 40], abs=2)


def test_lasso_and_rectangle_add_and_take_away_and_escape_abandons_them(opened):
    opened.press("L")
    opened.drag((20, 20), (120, 20), (20, 120))
    assert opened.hole.sum() == pytest.approx(5000, rel=0.05)
    opened.press("M")
    opened.drag((10, 10), (70.5, 70.5), keys=ALT)
    assert opened.hole.sum() == pytest.approx(2500, rel=0.08)
    before = opened.state
    opened.hold((200, 100))
    opened.move((250, 150))
    opened.press("Esc")
    opened.let_go((250, 150))
    assert opened.state is before


def test_grow_shrink_invert_and_clear(opened):
    opened.press("M")
    opened.drag(*CORNERS)
    width = opened.hole[80].sum()
    opened.answers = [6, 10]
    opened.choose("Hole", "Grow")
    assert opened.hole[80].sum() == width + 12
    opened.choose("Hole", "Shrink")
    assert opened.hole[80].sum() == width - 8
    hole = opened.hole
    opened.press("Ctrl+Shift+I")
    assert np.array_equal(opened.hole, ~hole)
    opened.press("Ctrl+D")
    assert not opened.hole.any()


def test_a_saved_mask_loads_again(opened, shots, tmp_path):
    opened.drag((20, 30), (200, 90))
    hole = opened.hole
    opened.answers = [tmp_path / "mask.png", tmp_path / "mask.png", shots.reference]
    opened.choose("Hole", "Save Mask")
    assert np.array_equal(read(tmp_path / "mask.png") == 255, hole)
    opened.press("Ctrl+D")
    opened.choose("Hole", "Load Mask")
    assert np.array_equal(opened.hole, hole)
    opened.choose("Hole", "Load Mask")
    assert "reference.png" in opened.message and np.array_equal(opened.hole, hole)


def test_a_feather_changes_only_the_hole_and_its_band(painted, shots):
    painted.type_in(painted.window.top_bar.feather, 8)
    assert not painted.state.filling
    painted.press("Return")
    shown, hole = painted.photo_on_screen(), painted.state.job.hole
    changed = (shown != shots.pixels).any(-1)
    assert changed[shots.thing].all() and changed[~hole.to_array()].any()
    assert not changed[~hole.dilated(8).to_array()].any()
