import gc
import os
import re
import threading
from unittest import mock

import numpy as np
import pytest
from PIL import ExifTags, Image

from tests.editor.shots import CORNERS, read, write
from tests.scenes import psnr
from twinfill.document.reading import load_project
from twinfill.photo import Photo, read_photo
from twinfill_editor.commands import opening
from twinfill_editor.model import shoot
from twinfill_editor.model.shoot import PROJECTS_FOLDER


def taken_at(path, pixels, time):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2026:05:01 {time}"
    return write(path, pixels, exif=exif, quality=95)


@pytest.fixture
def folder(shots, tmp_path):
    folder = tmp_path / "shoot"
    folder.mkdir()
    taken_at(folder / "1.jpg", shots.pixels, "10:00:00")
    taken_at(folder / "2.jpg", read(shots.unrelated), "10:00:01")
    taken_at(folder / "3.jpg", read(shots.second), "16:00:00")
    taken_at(folder / "10.jpg", read(shots.reference), "10:00:04")
    return folder


def test_a_folder_is_worked_through_with_suggested_references_and_exported(user, arrive, folder, shots, tmp_path):
    user.drop(folder)
    suggested = user.window.side.references.suggested
    user.wait(lambda: suggested.shown)
    (card,) = suggested.shown
    assert card.name.text() == "Suggested: 10.jpg" and card.reason.text().endswith("4 s later")
    user.wait(lambda: card.visibleRegion().boundingRect() == card.rect())
    user.settle()
    user.click_on(card.add)
    assert len(user.state.job.references) == 1 and not suggested.shown
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return", "PgDown")
    assert user.window.windowHandle().title() == "2.jpg - Twinfill"
    user.drag(*CORNERS)
    user.press("PgDown", "J")
    user.click((50, 50))
    user.press("Ctrl+Q")
    assert not user.window.isVisible() and not user.questions

    later = arrive()
    later.drop(folder)
    statuses = [status and status.value for status in later.window.context.shoot.statuses.values()]
    assert statuses == ["Finished", "Begun", "Finished", None] and later.state.fill
    (tmp_path / "out").mkdir()
    later.answers = ["Export…", tmp_path / "out"]
    later.click_on(later.window.filmstrip.export)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["1-filled.jpg", "3-filled.jpg"]
    assert psnr(read(tmp_path / "out" / "1-filled.jpg"), shots.truth, shots.thing) > 26


def test_a_thousand_photos_cost_only_those_in_use_and_a_bad_one_is_passed(user, folder):
    for number in range(100, 1096):
        os.link(folder / "2.jpg", folder / f"{number}.jpg")
    (folder / "4.jpg").write_text("no photo")
    with mock.patch.object(shoot, "read_thumbnail", wraps=shoot.read_thumbnail) as reads:
        user.drop(folder)
        user.press(*["PgDown"] * 3)
        assert "4.jpg" in user.message and user.window.placeholder.isVisible()
        user.press(*["PgDown"] * 9, wait=False)
        user.settle()
    assert user.session.title == "107.jpg" and user.window.filmstrip.count.text().startswith("Photo 13 of 1001")
    assert reads.call_count < 30
    held = {each.name for each in gc.get_objects() if type(each) is Photo and re.fullmatch(r"\d{3}.jpg", each.name)}
    assert {"106.jpg", "107.jpg", "108.jpg"} == held


def test_a_photo_that_is_still_being_read_shows_its_thumbnail_and_takes_no_edits(user, folder, monkeypatch):
    user.drop(folder)
    user.press("J", "]", "]")
    first, brush, read_now = user.session.document, user.session.view.brush, threading.Event()
    monkeypatch.setattr(opening, "read_photo", lambda path: read_now.wait() and read_photo(path))
    user.press(*["PgDown"] * 3, "Ctrl+Shift+I", wait=False)
    user.click((50, 50), wait=False)
    try:
        assert user.window.windowHandle().title() == "10.jpg - Twinfill"
        assert np.abs(user.seen((100, 200)) - read(folder / "10.jpg")[198:203, 98:103].mean((0, 1))).max() < 20
        assert not (user.session.document.modified or first.modified or user.window.context.retouching.strokes)
    finally:
        read_now.set()
    user.settle()
    assert user.session.title == "10.jpg" and not user.window.placeholder.isVisible()
    assert (user.session.view.tool.value, user.session.view.brush) == ("Spot Fix", brush)


def test_a_shot_in_two_formats_is_not_suggested_for_itself(user, folder, shots):
    write(folder / "1.png", shots.pixels)
    user.drop(folder)
    user.wait(lambda: user.window.context.suggestions.open)
    user.press("Ctrl+Shift+R")
    assert [shot.photo.name for shot in user.state.job.references] == ["10.jpg"]


def test_a_folder_with_many_references_fits_1080p_at_200_percent(user, folder, shots):
    user.window.resize(960, 500)
    user.drop(folder)
    user.drop(*[shots.reference] * 5)
    user.click_on(user.window.side.proposals.single_photo.heading)
    assert user.window.size().toTuple() == (960, 500)


def test_a_fill_that_was_applied_lands_before_the_photo_is_left(user, folder, shots):
    user.drop(folder)
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return", "Return", "PgDown", wait=False)
    user.wait(lambda: user.session.title == "2.jpg")
    user.press("Ctrl+Shift+I", "Return", "Return", "PgDown", wait=False)  # This one fails, and must not hold us up.
    user.wait(lambda: user.session.title == "3.jpg")
    user.settle()
    assert len(load_project(shoot.project_of(folder / "1.jpg")).layers) == 1
    taken_at(folder / "1.jpg", shots.truth, "10:00:00")
    user.press("PgUp", "PgUp")
    assert "1.jpg has changed" in user.message


def test_work_that_cannot_be_saved_in_the_folder_is_not_left_behind(user, folder, tmp_path):
    (folder / PROJECTS_FOLDER).touch()
    user.drop(folder)
    user.drag((20, 20), (60, 60))
    user.press("PgDown")
    assert user.session.title == "1.jpg" and user.hole.any() and "cannot be made" in user.message
    user.answers = ["Cancel", "Save", tmp_path / "kept.twinfill"]
    user.press("PgDown")
    assert user.window.context.shoot.current == 0
    user.press("PgDown")
    assert user.session.title == "2.jpg" and load_project(tmp_path / "kept.twinfill").job.hole
