"""Times the real window in seconds, offscreen unless QT_QPA_PLATFORM names another platform."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from tests.benchmarks.common import make_photos, parse_arguments, print_table, seconds
from tests.editor.shots import write
from tests.editor.user import ALT, User
from tests.scenes import covered, make_hole
from twinfill_editor.app import begin, favour_the_window, prepare_application
from twinfill_editor.model.tasks import Lane
from twinfill_editor.tools.downloads import ASKED_SETTING
from twinfill_editor.worker.client import EngineProcess
from twinfill_editor.worker.messages import EngineConfig
from twinfill_editor.worker.sharing import start_cleaner

FIRST_PAINT = """
import os, sys
from PySide6.QtCore import QStandardPaths
from twinfill.cli import main
from twinfill_editor.window import MainWindow
QStandardPaths.setTestModeEnabled(True)
MainWindow.paintEvent = lambda *_: os._exit(0)
main([])
"""
FOLDERS = 100, 1000


class Timing:
    def __init__(self, user):
        self.user, self.figures = user, {}

    @contextmanager
    def of(self, name):
        """How long the work takes, and the longest that the event loop does not turn meanwhile."""
        beats = [time.perf_counter()]
        heart = QTimer(
            interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=lambda: beats.append(time.perf_counter())
        )
        heart.start()
        yield
        heart.stop()
        beats.append(time.perf_counter())
        self.figures[name] = beats[-1] - beats[0]
        self.figures[f"{name}: longest stall"] = float(np.diff(beats).max())
        assert not self.user.window.banner.property("alarming"), self.user.message

    def spread(self, name, times):
        self.figures |= {f"{name}: median": statistics.median(times), f"{name}: worst": max(times)}


def time_features(user, photos, folder):
    timing, (target, reference, second) = Timing(user), photos
    with timing.of("Open two photos"):
        user.drop(target, reference)
    width, height = user.pane.viewport.photo
    time_brush(user, timing)

    mask = write(folder / "mask.png", make_hole("large", width, height))
    user.answers = [mask]
    user.choose("Hole", "Load Mask")
    with timing.of("First fill"):
        user.press("Return", wait=False)
        user.wait(lambda: user.state.fill)
    user.settle()
    with timing.of("Fill after one more stroke"):
        user.drag((0.57 * width, 0.55 * height), (0.61 * width, 0.55 * height), wait=False)
        user.wait(lambda: user.state.fill)
    user.settle()
    with timing.of("Switch proposals"):
        time_switching(user, timing)
    with timing.of("Look at the fill in every view"):
        user.press(*"2345678", "1", "Y", "Y", "C", "Ctrl+1", "Ctrl+0", "C")

    user.answers = ["Export…", folder / "out.jpg"]
    user.press("Ctrl+E", wait=False)
    with timing.of("Export JPEG"):
        user.settle()
    user.answers = [folder / "work.twinfill"]
    user.press("Ctrl+S", wait=False)
    with timing.of("Save project"):
        user.settle()
    user.press("Ctrl+W")
    with timing.of("Open project"):
        user.drop(folder / "work.twinfill", wait=False)
        user.wait(lambda: user.session.is_open)
    user.settle()

    user.press("Ctrl+D")
    user.drop(second)
    with timing.of("Empty the Scene"):
        user.press("Ctrl+Shift+M")
    if not user.session.missing_models:
        user.press("Ctrl+D", "W")
        for name, x in (("Select an object: first click", 0.3), ("Select an object: next click", 0.6)):
            with timing.of(f"{name}, and the matching that follows"):
                start = time.perf_counter()
                user.click((x * width, 0.5 * height), wait=False)
                user.wait(lambda: not user.session.tasks.named())
                timing.figures[name] = time.perf_counter() - start
                user.settle()
    time_spots(user, timing)
    time_retouching(user, timing)
    return timing.figures


def time_brush(user, timing):
    """From the mouse's move to the end of the repaint, fitted and at 100%."""

    def move(point):
        user.move(point)
        QApplication.processEvents()

    times = []
    for zoom in ("Ctrl+1", "Ctrl+0"):
        user.press(zoom)
        turns = np.linspace(0, 12, 150)
        path = (
            user.pane.viewport.centre
            + np.c_[np.cos(turns), np.sin(turns)] * (100 + 15 * turns[:, None]) / user.pane.viewport.scale
        )
        user.hold(path[0])
        times += [seconds(move, point) for point in path[1:]]
        user.let_go(path[-1])
        user.press("Ctrl+Z")
    timing.spread("Brush move", times)


def time_switching(user, timing):
    """Each of the three most used proposals, off and on again."""
    previews, settlings = [], []
    for name in np.repeat(list(user.cards)[:3], 2):
        user.click_on(user.cards[name])
        old, start = user.result.preview, time.perf_counter()
        user.press("O", wait=False)
        user.wait(lambda old=old: user.result.preview is not old)
        previews.append(time.perf_counter() - start)
        user.wait(lambda: user.state.fill)
        settlings.append(time.perf_counter() - start)
        user.settle()
    timing.spread("Switched proposal previews", previews)
    timing.spread("Switched proposal settles", settlings)


def time_spots(user, timing):
    """From the release of the button to the fix on the screen, for ten dabs of the tool's first size."""
    user.press("Ctrl+D", "Ctrl+0", "J")
    width, height = user.pane.viewport.photo
    times = []
    with timing.of("Ten spot fixes"):
        for count, x in enumerate(np.linspace(0.1, 0.9, 10), len(user.state.layers) + 1):
            user.hold((x * width, 0.8 * height))
            start = time.perf_counter()
            user.let_go((x * width, 0.8 * height))
            user.wait(lambda count=count: len(user.state.layers) == count)
            times.append(time.perf_counter() - start)
    timing.spread("Spot fix", times)
    timing.figures |= {"Spot fix: first": times[0], "Spot fix: tenth": times[-1]}


def time_retouching(user, timing):
    width, height = user.pane.viewport.photo
    corners = [(x * width, y * height) for x, y in ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))]
    with timing.of("Box, lasso and invert most of the photo"):
        for tool, points in (("M", corners[::2]), ("L", corners)):
            user.press(tool)
            user.drag(*points, wait=False)
            user.press("Ctrl+Shift+I", "Ctrl+D")
    with timing.of("Clone, heal and restore"):
        user.press("T")
        user.click(corners[0], keys=ALT)
        for tool in ("T", "Shift+J", "R"):
            user.press(tool)
            user.drag((0.5 * width, 0.3 * height), (0.6 * width, 0.35 * height))
    with timing.of("Hide and show a fill"):
        for _ in range(2):
            user.click_on(user.window.side.fills.cards.shown[-2].eye)


def time_folder(user, photos, folder, count):
    """The next photo is timed after a spot fix on this one, which is then saved. Meanwhile it has been read ahead."""
    timing, context = Timing(user), user.window.context

    def show(number):
        user.wait(lambda: user.session.title == f"{number}.jpg")

    folder.mkdir()
    for number in range(count):
        os.link(photos[number % len(photos)], folder / f"{number}.jpg")
    user.answers = ["Don't Save"] * (user.session.document.modified and not user.session.document.autosave)
    user.press("Ctrl+W")
    with timing.of("Open the folder"):
        user.drop(folder, wait=False)
        show(0)
    with timing.of("Suggest references"):
        user.wait(lambda: context.suggestions.open)
    user.press("J")
    times = []
    with timing.of("Mend five photos"):
        for number in range(1, 6):
            user.click(user.pane.viewport.centre, wait=False)
            user.wait(lambda: user.state.layers and all(t.lane is not Lane.PHOTOS for t in user.session.tasks.running))
            start = time.perf_counter()
            user.press("PgDown", wait=False)
            show(number)
            times.append(time.perf_counter() - start)
    timing.spread("Next photo", times)
    times = []
    with timing.of("Jump five times"):
        for number in range(count - 1, count // 10, -count // 5):
            user.settle()
            start = time.perf_counter()
            user.window.filmstrip.chosen.emit(number)
            show(number)
            times.append(time.perf_counter() - start)
        user.settle()
    timing.spread("Jump to a photo that is not read ahead", times)
    return timing.figures | {"The window's megabytes": psutil.Process().memory_info().rss >> 20}


def write_photos(folder, megapixels, references, files):
    """A target with something unwanted under the large hole, and its references."""
    target, *others = make_photos(megapixels, references, files)
    shots = covered(target, make_hole("large", *target.shape[1::-1])), *others
    return [write(folder / f"{number}.jpg", shot, quality=92) for number, shot in enumerate(shots)]


@contextmanager
def new_window():
    prepare_application()
    favour_the_window()
    start_cleaner()
    engine = EngineProcess()
    with tempfile.TemporaryDirectory() as folder:
        user = User(engine, Path(folder), EngineConfig())
        user.session.settings.setValue(ASKED_SETTING, True)  # Use the models that there are, and fetch none.
        begin(user.window, [])
        user.settle()
        yield user, Path(folder)
        user.leave()
    engine.stop()


def main():
    arguments = parse_arguments(__doc__)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    starts = [
        seconds(subprocess.run, [sys.executable, "-c", FIRST_PAINT], check=True, stderr=subprocess.DEVNULL)
        for _ in range(3)
    ]
    print_table("Start", {"Seconds": {"The window appears": statistics.median(starts)}})
    columns, folders = {}, {}
    for megapixels in arguments.megapixels:
        with new_window() as (user, folder):
            photos = write_photos(folder, megapixels, 2, arguments.photos)
            columns[f"{megapixels:g} MP"] = time_features(user, photos, folder)
            for count in FOLDERS:
                folders[f"{count} of {megapixels:g} MP"] = time_folder(user, photos, folder / str(count), count)
    print_table("The window", columns)
    print_table("A folder", folders)


if __name__ == "__main__":
    main()
