import errno
import os
import shutil
import subprocess
import sys
import weakref
from unittest import mock

import numpy as np
import psutil
import pytest

from twinfill.document.reading import load_project
from twinfill.photo import sweep_leftovers
from twinfill_editor.app import begin
from twinfill_editor.commands import recovery
from twinfill_editor.worker.messages import EngineConfig
from twinfill_editor.worker.sharing import SHARED_FOLDER, handle_of


def test_a_project_reopens_to_the_same_pixels_without_its_originals(filled, arrive, shots, tmp_path):
    filled.press("Return")
    filled.drag((60, 180), (100, 200))
    filled.press("Return", "O")
    shown, hole, steering = filled.photo_on_screen(), filled.hole, filled.state.steering
    filled.answers = [tmp_path / "work"]
    filled.press("Ctrl+S")
    assert filled.window.close()
    shots.target.unlink()
    shots.reference.unlink()

    user = arrive()
    user.drop(tmp_path / "work.twinfill")
    assert np.array_equal(user.photo_on_screen(), shown) and np.array_equal(user.hole, hole)
    assert user.state.steering == steering and "Off" in [card.share.text() for card in user.cards.values()]
    assert not user.window.isWindowModified()


def test_a_project_shows_its_fill_even_if_the_engine_cannot_start(filled, arrive, tmp_path):
    shown = filled.photo_on_screen()
    filled.answers = [tmp_path / "work.twinfill"]
    filled.press("Ctrl+S", "Ctrl+Q")
    user = arrive(config=EngineConfig("cpu", tmp_path / "no weights"))
    user.drop(tmp_path / "work.twinfill")
    assert "weights are missing" in user.message
    assert np.array_equal(user.photo_on_screen(), shown)


def test_unsaved_work_is_asked_about_before_it_goes(opened, shots, tmp_path):
    opened.drag((20, 20), (60, 60))
    state = opened.state
    opened.answers = ["Cancel", shots.second, "Cancel", "Save", "Cancel"]
    opened.press("Ctrl+Q", "Ctrl+O", "Ctrl+W")
    assert opened.window.isVisible() and opened.state is state and not opened.answers
    opened.answers = ["Save", tmp_path / "kept.twinfill"]
    opened.press("Ctrl+Q")
    assert not opened.window.isVisible() and (tmp_path / "kept.twinfill").exists()


def test_a_full_disk_leaves_the_old_project_whole_and_the_window_open(opened, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    project = tmp_path / "work.twinfill"
    opened.answers = [project, "Save"]
    opened.press("Ctrl+S")
    old = project.read_bytes()
    opened.drag((20, 20), (60, 60))
    monkeypatch.setattr(os, "fsync", full_disk)
    opened.press("Ctrl+Q")
    assert "work.twinfill" in opened.message and "No space" in opened.message
    assert project.read_bytes() == old and opened.window.isVisible() and opened.window.isWindowModified()


def test_a_damaged_project_is_a_message_and_the_document_stays(opened, tmp_path):
    state = opened.state
    (tmp_path / "bad.twinfill").write_bytes(b"PK\x03\x04 cut off")
    opened.drop(tmp_path / "bad.twinfill")
    assert "bad.twinfill: is damaged" in opened.message and opened.state is state


@pytest.fixture
def crashed(arrive, shots, tmp_path, monkeypatch):
    """The hole of a window that died, leaving its copy but no lock."""
    monkeypatch.setattr(recovery, "MIN_WAIT", 0.01)
    user, folder = arrive(), tmp_path / "home" / "recovery"
    user.drop(shots.target)
    user.drag((20, 20), (60, 60))
    user.wait(lambda: list(folder.glob("*.twinfill")))
    other = arrive()
    other.window.commands.recovery.offer()
    assert not other.questions, "a living window's work was offered"
    other.window.close()
    shutil.copy(next(folder.glob("*.twinfill")), folder / "crashed.twinfill")
    user.answers = ["Don't Save"]
    user.press("Ctrl+Q")
    assert [path.name for path in folder.iterdir()] == ["crashed.twinfill"]
    return user.hole


def test_after_a_crash_the_next_start_offers_the_work_back(crashed, arrive, tmp_path):
    user = arrive()
    user.answers = ["Not Now", "Restore"]
    user.window.commands.recovery.offer()
    assert not user.session.is_open
    begin(user.window, [])
    user.settle()
    assert np.array_equal(user.hole, crashed) and user.window.isWindowModified()


def test_a_project_remembers_which_hole_its_steering_was_for(filled, arrive, tmp_path):
    filled.press("O", "Esc")
    steered = filled.state
    filled.drag((186, 80), (200, 80))
    filled.answers = [tmp_path / "work.twinfill"]
    filled.press("Ctrl+S", "Ctrl+Q")
    user = arrive()
    user.drop(tmp_path / "work.twinfill")
    assert user.state.steered_for.hole == steered.job.hole != user.state.job.hole
    user.press("Return")
    assert user.state.steered_for == user.state.job and user.state.steering.off == steered.steering.off


def test_two_windows_on_one_project_notice_each_other(opened, arrive, tmp_path):
    project, copy = tmp_path / "work.twinfill", tmp_path / "work-2.twinfill"
    opened.answers = [project]
    opened.press("Ctrl+S")
    other = arrive()
    other.drop(project)
    other.drag((20, 20), (60, 60))
    other.press("Ctrl+S", "Ctrl+S")
    theirs = project.read_bytes()
    opened.drag((100, 100), (160, 100))
    opened.answers = ["Save a Copy…", lambda dialog: "Save"]
    opened.press("Ctrl+S")
    assert project.read_bytes() == theirs and load_project(copy).job.hole == opened.state.job.hole


@pytest.mark.skipif(not SHARED_FOLDER.is_dir(), reason="only Linux shows its shared memory")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL"])
def test_no_photo_stays_in_shared_memory_when_the_whole_program_is_ended(ending, tmp_path):
    script = (
        "import os, signal, numpy; from twinfill_editor.worker import sharing; sharing.start_cleaner();"
        "photo = sharing.shared_copy(numpy.ones(99)); print(sharing.handle_of(photo).name, flush=True);"
        f"os.killpg(0, signal.{ending})"
    )
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, start_new_session=True, env=environment)
    left = SHARED_FOLDER / ended.stdout.decode().strip()
    if ending == "SIGKILL":
        assert left.is_file()
        with mock.patch("tempfile.tempdir", str(tmp_path)):
            sweep_leftovers()
    assert not left.exists()


def test_closing_frees_the_photos_in_both_processes(painted):
    painted.press("Return")
    photos = [weakref.ref(shot.photo.pixels) for shot in (painted.state.job.target, *painted.state.job.references)]
    names, engine = [handle_of(photo()).name for photo in photos], psutil.Process(painted.session.engine.pid)
    painted.answers = ["Don't Save"]
    painted.press("Ctrl+W")
    assert not any(photo() is not None for photo in photos)
    if sys.platform == "linux":
        assert not [each for each in engine.memory_maps() for name in names if name in each.path]
