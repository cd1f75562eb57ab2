"""Starting the editor."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
from PySide6.QtCore import QEvent, QObject, QSettings, QStandardPaths, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QColorSpace, QFileOpenEvent, QIcon, QSurfaceFormat
from PySide6.QtWidgets import QApplication

import twinfill_resources as resources
from twinfill.cli.console import say
from twinfill.photo import sweep_leftovers
from twinfill_editor.model.tasks import Lane
from twinfill_editor.window import MainWindow
from twinfill_editor.worker.client import EngineProcess
from twinfill_editor.worker.messages import EngineConfig
from twinfill_editor.worker.sharing import start_cleaner

SWITCH_SECONDS = 0.0005
"""How long the window's thread waits for Python while a background thread has it. One redraw waits many times."""
FINDER_MILLISECONDS = 100


class FileOpenFilter(QObject):
    """Finder sends one event for each file. Those that come together open together, as a target and references."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._opening = window.commands.opening
        self._paths: list[Path] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return False
        if not self._paths:
            QTimer.singleShot(FINDER_MILLISECONDS, self, self._open)
        self._paths.append(Path(event.file()))
        return True

    def _open(self) -> None:
        paths, self._paths = self._paths, []
        self._opening.open(paths)


def run(
    path: Path | None,
    references: Sequence[Path],
    *,
    demo: bool = False,
    device: str = "auto",
    weights: Path | None = None,
) -> int:
    application = prepare_application()
    favour_the_window()
    # Qt's loop would swallow Ctrl+C. Unsaved work is offered back at the next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    start_cleaner()
    engine = EngineProcess()
    data = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
    window = MainWindow(QSettings(), engine, EngineConfig(device, weights), data / "recovery")
    if sys.platform == "darwin":
        application.installEventFilter(FileOpenFilter(window))
    window.show()
    QTimer.singleShot(0, window, lambda: begin(window, [path, *references] if path else references, demo=demo))
    try:
        return application.exec()
    finally:
        engine.stop()


def prepare_application() -> QApplication:
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        # Or macOS takes the pixels to be in the display's own gamut, and oversaturates them.
        surface = QSurfaceFormat.defaultFormat()
        surface.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
        QSurfaceFormat.setDefaultFormat(surface)
        application = _connect_to_screen()
    application.setOrganizationName("Twinfill")
    application.setApplicationName("Twinfill")
    application.setDesktopFileName(resources.DESKTOP_ENTRY.stem)
    application.setWindowIcon(QIcon(str(resources.ICON)))
    return application


def favour_the_window() -> None:
    """Settings of the whole process, which keep the window's thread from waiting."""
    sys.setswitchinterval(SWITCH_SECONDS)
    # While the engine has every core, a repaint that is split among threads waits for the last of them to get one.
    os.environ["QT_NO_GUI_THREADPOOL"] = "1"
    cv2.setNumThreads(0)
    # A full collection would otherwise walk all that the libraries have loaded, for longer than a frame.
    gc.freeze()


def _connect_to_screen() -> QApplication:
    """Without a screen, or a library that it needs, Qt would abort. Its first warning names the cause."""
    messages = []

    def hear(kind: QtMsgType, context: object, message: str) -> None:
        messages.append(message)
        if kind is QtMsgType.QtFatalMsg:
            say(f"the editor cannot open a window: {messages[0].strip()}")
            os._exit(2)

    usual = qInstallMessageHandler(hear)
    application = QApplication(sys.argv[:1])
    qInstallMessageHandler(usual)
    return application


def begin(window: MainWindow, paths: Sequence[Path], *, demo: bool = False) -> None:
    if demo:
        window.commands.opening.open_sample()
    else:
        window.commands.opening.open(paths)
    window.session.start_engine(window.session.config)
    window.session.run(Lane.RECOVERY, "", lambda task: sweep_leftovers(), lambda _: None)
    window.commands.recovery.offer()
