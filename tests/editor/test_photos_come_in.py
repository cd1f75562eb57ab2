import shutil
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QFileOpenEvent, QGuiApplication, QImage, QTextDocument
from PySide6.QtWidgets import QLabel

from tests.editor.shots import CORNERS
from twinfill.inputs import MAX_REFERENCES
from twinfill_editor.app import FileOpenFilter


def names(user):
    return [shot.photo.name for shot in (user.state.job.target, *user.state.job.references)]


def test_an_empty_window_says_what_to_do(user):
    words = " ".join(label.text() for label in user.window.findChildren(QLabel) if label.isVisible())
    assert "Drop your photos here" in words and "Paint over" in words
    user.press("Return", "Ctrl+Z", "Ctrl+E", "Ctrl+S", "Esc", "B")
    assert not user.session.is_open and not user.message


def test_the_first_dropped_photo_is_the_target_and_any_reference_can_take_its_place(user, shots):
    user.drop(shots.target, shots.reference)
    user.drop(shots.second)
    assert names(user) == ["target.png", "reference.png", "second.png"]
    assert np.array_equal(user.photo_on_screen(), shots.pixels)
    user.click_on(user.window.side.references.cards.shown[1].promote)
    assert names(user) == ["second.png", "reference.png", "target.png"]
    user.click_on(user.window.side.references.cards.shown[0].remove)
    assert names(user) == ["second.png", "target.png"]
    user.press("Ctrl+Z", "Ctrl+Z")
    assert names(user) == ["target.png", "reference.png", "second.png"]


def test_pasting_opens_a_photo_and_then_adds_references(user, shots):
    QGuiApplication.clipboard().setText("words")
    user.press("Ctrl+V")
    assert "no photo" in user.message
    QGuiApplication.clipboard().setImage(QImage(str(shots.target)))
    user.press("Ctrl+V", "Ctrl+V")
    QGuiApplication.clipboard().clear()
    assert np.array_equal(user.state.job.target.photo.pixels, shots.pixels)
    assert len(user.state.job.references) == 1


def test_recent_files_are_offered_at_the_next_start(opened, arrive):
    opened.window.close()
    user = arrive()
    user.click_on(user.window.welcome.recent[0])
    assert names(user) == ["target.png"]
    user.press("Ctrl+W")
    user.choose("File", "Open Recent", "target.png")
    assert names(user) == ["target.png"]


def test_each_reference_says_how_it_serves_without_being_asked(user, shots):
    user.drop(shots.target, shots.reference, shots.unrelated)
    user.press("M")
    user.drag(*CORNERS)
    user.wait(lambda: user.result.summary)
    good, bad = (card.summary for card in user.window.side.references.cards.shown)
    assert good.text().startswith("Matches") and good.text().endswith("Shows all of the hole clear.")
    assert "does not match" in bad.text()
    user.wait(lambda: bad.visibleRegion().boundingRect() == bad.rect())


def test_a_file_that_cannot_be_opened_is_named_and_changes_nothing(painted, shots, tmp_path):
    before, broken = painted.state, tmp_path / "broken.png"
    broken.write_bytes(shots.target.read_bytes()[:500])
    painted.answers = [broken]
    painted.press("Ctrl+O")
    assert "broken.png" in painted.message and "damaged" in painted.message
    painted.drop(*[shots.second] * MAX_REFERENCES)
    assert f"limit is {MAX_REFERENCES}" in painted.message
    assert painted.state is before
    painted.drop(broken, shots.second)
    assert "broken.png" in painted.message and names(painted)[-1] == "second.png"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_a_file_name_is_text_and_never_markup(user, shots, tmp_path):
    name = "<b>R&D<br>[*] é.png"
    user.drop(*[shutil.copy(shots.target, tmp_path / name)] * 2)
    card, tip = user.window.side.references.cards.shown[0], QTextDocument()
    tip.setHtml(card.toolTip())
    assert name in tip.toPlainText() and name in card.name.text()
    assert user.window.windowHandle().title() == f"{name} - Twinfill"
    showing = [label for label in user.window.findChildren(QLabel) if "R&D" in label.text()]
    assert {label.textFormat() for label in showing} == {Qt.TextFormat.PlainText}


def test_files_that_finder_sends_together_open_together(user, shots):
    finder = FileOpenFilter(user.window)
    for path in (shots.target, shots.reference):
        assert finder.eventFilter(user.window, QFileOpenEvent(QUrl.fromLocalFile(path)))
    user.wait(lambda: user.session.is_open)
    assert names(user) == ["target.png", "reference.png"]
