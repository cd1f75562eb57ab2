import sys
from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QMenu, QSlider, QWidget


def brightness(user):
    return user.window.grab().toImage().pixelColor(600, 5).lightness()


def menu_keys(user):
    actions = (action for menu in user.window.menuBar().findChildren(QMenu) for action in menu.actions())
    return Counter(key.toString() for action in actions for key in action.shortcuts())


def test_the_theme_and_the_layout_are_remembered(opened, arrive, shots):
    opened.choose("View", "Theme", "Dark")
    assert brightness(opened) < 80
    opened.choose("View", "Theme", "Light")
    assert brightness(opened) > 200
    opened.window.resize(780, 700)
    opened.window.resizeDocks([opened.window.side.parent()], [371], Qt.Orientation.Horizontal)
    opened.press("Ctrl+W", "Ctrl+Q")
    user = arrive()
    user.drop(shots.target)
    assert brightness(user) > 200
    assert user.window.size().toTuple() == (780, 700) and user.window.side.width() == 371


def test_everything_fits_a_small_laptop_and_has_a_name(painted, shots):
    panel = painted.window.side.proposals
    painted.drop(*[shots.reference] * 3)
    painted.choose("Fill", "Swap")
    painted.press("Return", "C")
    for section in (panel.single_photo, panel.finishing):
        painted.click_on(section.heading)
        least = painted.window.minimumSizeHint()
        assert least.width() <= 1366 and least.height() <= 680

    kinds = QAbstractButton | QAbstractSpinBox | QComboBox | QSlider
    controls = [each for each in painted.window.findChildren(QWidget) if isinstance(each, kinds) and each.isVisible()]
    assert len(controls) > 40
    assert not [each for each in controls if not each.accessibleName()]
    assert not [each for each in controls if isinstance(each, QAbstractButton) and not (each.text() or each.toolTip())]


def test_a_proposal_can_be_switched_with_the_keyboard_alone(filled):
    name, card = next(iter(filled.cards.items()))
    for _ in range(80):
        filled.press("Tab")
        if QApplication.focusWidget() is card.switch:
            break
    filled.press("Space")
    assert filled.state.steering.off == {name}


def test_command_m_is_left_to_macos(arrive, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        keys = menu_keys(arrive())
    assert "Ctrl+Shift+M" in keys and "Ctrl+M" not in keys


def test_the_usual_keys_are_in_the_menus_and_none_is_taken_twice(user):
    keys = menu_keys(user)
    assert {"B", "E", "L", "[", "]", "Return", "Esc", "Ctrl+0", "Ctrl+1", "Ctrl+Z", "Ctrl+Shift+Z"} <= set(keys)
    # Fill and Apply Fill take turns, and so do the size of the brush and of an outline.
    assert {key for key, count in keys.items() if count > 1} == {"Return", "Enter", "[", "]"}
