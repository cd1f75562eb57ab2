import io

import numpy as np
import pytest
from PIL import Image, ImageCms
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest

from tests.editor.shots import HEIGHT, MIDDLE, UNWANTED, WIDTH, write
from tests.editor.user import CONTROL, pixels_of
from twinfill.photo import Photo
from twinfill.photo.profiles import ADOBE_RGB
from twinfill_editor.model.display import Display
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.widgets.viewport import Viewport


def test_the_wheel_zooms_smoothly_about_the_pointer(opened):
    pane, pointer, zooms = opened.pane, QPointF(250, 200), []
    under, goal = pane.viewport.to_photo(pointer), pane.viewport.zoom * 1.25**3
    pane.moved.connect(lambda: zooms.append(pane.viewport.zoom))
    opened.scroll(pointer, notches=3)
    assert pane.viewport.zoom < goal
    opened.wait(lambda: pane.viewport.zoom == pytest.approx(goal))
    assert zooms == sorted(zooms)
    assert pane.viewport.to_photo(pointer) == pytest.approx(under, abs=0.5)


def test_a_trackpad_pans_and_zooms_with_control(opened):
    start = opened.pane.viewport
    opened.scroll(QPointF(300, 300), pixels=(30, -20))
    assert np.subtract(opened.pane.viewport.corner, start.corner).tolist() == [30, -20]
    opened.scroll(QPointF(300, 300), pixels=(0, 20), notches=1, keys=CONTROL)
    assert opened.pane.viewport.zoom == pytest.approx(1.25 * start.zoom)


def test_space_pans_without_painting_and_the_keys_fit_and_give_full_size(opened):
    fitted = opened.pane.viewport
    opened.press("Ctrl+1")
    assert opened.pane.viewport.zoom == 1
    corner = opened.pane.viewport.corner
    QTest.keyPress(opened.window.windowHandle(), Qt.Key.Key_Space)
    opened.drag((100, 100), (140, 110))
    QTest.keyRelease(opened.window.windowHandle(), Qt.Key.Key_Space)
    assert np.subtract(opened.pane.viewport.corner, corner).tolist() == [40, 10]
    assert not opened.hole.any()
    opened.press("Ctrl+0")
    assert opened.pane.viewport == fitted


def test_pixels_are_crisp_when_zoomed_in(opened, shots):
    opened.press("Ctrl+1", *["Ctrl++"] * 6)
    (left, top), screen = opened.pane.viewport.corner, opened.screen()
    enlarged = shots.pixels.repeat(8, 0).repeat(8, 1)[-top:, -left:]
    assert np.array_equal(screen, enlarged[: screen.shape[0], : screen.shape[1]])


@pytest.mark.parametrize("ratio", [1.25, 1.5, 1.75, 2])
def test_full_size_is_one_screen_pixel_to_each_at_any_scale(qapp, pristine_shots, ratio):
    pixels, view = pristine_shots.pixels, Viewport((WIDTH, HEIGHT), (401, 303), ratio, (150.3, 110.6), 1.0)
    image = QImage(round(401 * ratio), round(303 * ratio), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    with QPainter(image) as painter:
        CanvasPainter(painter, view, image.rect()).photo(Display(), Photo("", b"", pixels))
    left, top = view.corner
    assert np.array_equal(pixels_of(image)[top : top + HEIGHT, left : left + WIDTH], pixels)


def test_colours_follow_the_photos_profile_and_the_monitors(user, tmp_path):
    pixels = np.full((60, 80, 3), (60, 170, 90), np.uint8)
    user.drop(write(tmp_path / "wide.png", pixels, icc_profile=ADOBE_RGB))
    srgb = ImageCms.profileToProfile(Image.fromarray(pixels), io.BytesIO(ADOBE_RGB), ImageCms.createProfile("sRGB"))
    assert np.abs(user.seen((40, 30)) - srgb.getpixel((0, 0))).max() <= 2 < np.abs(user.seen((40, 30)) - pixels).max()
    (tmp_path / "monitor.icc").write_bytes(ADOBE_RGB)
    user.answers = [tmp_path / "monitor.icc"]
    user.choose("View", "Monitor Profile", "From a File")
    assert user.seen((40, 30)).tolist() == [60, 170, 90]


def test_target_and_reference_move_together(filled):
    beside = filled.window.canvas.reference
    filled.press("C", "Ctrl+1", "Ctrl++", "Ctrl++", "Ctrl++", "Ctrl++", "H")
    assert beside.isVisible() and beside.viewport.zoom == pytest.approx(4, rel=0.05)
    for pane in (filled.pane, beside):
        before = filled.pane.viewport.centre, beside.viewport.centre
        filled.drag((160, 120), (170, 135), pane=pane)
        assert np.subtract(before, (filled.pane.viewport.centre, beside.viewport.centre)) == pytest.approx(
            np.array([[10, 15]] * 2), abs=1.5
        )


def test_a_held_key_and_the_wipe_show_the_original(filled):
    QTest.keyPress(filled.window.windowHandle(), Qt.Key.Key_Backslash)
    assert tuple(filled.seen(MIDDLE)) == UNWANTED
    QTest.keyRelease(filled.window.windowHandle(), Qt.Key.Key_Backslash)
    assert tuple(filled.seen(MIDDLE)) != UNWANTED

    filled.press("Y")
    assert tuple(filled.seen((150, 80))) == UNWANTED != tuple(filled.seen((170, 80)))
    hole = filled.state.job.hole
    filled.drag(filled.pane.viewport.to_photo(QPointF(filled.pane.rect().center() + QPoint(1, 0))), (250, 120))
    assert tuple(filled.seen((170, 80))) == UNWANTED
    assert filled.state.job.hole is hole
