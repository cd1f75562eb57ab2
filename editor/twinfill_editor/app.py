"""Starting the editor."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

import twinfill_resources as resources
from twinfill.cli.console import say
from twinfill_editor.window import MainWindow
from twinfill_editor.worker.client import EngineProcess
from twinfill_editor.worker.messages import EngineConfig

SWITCH_SECONDS = 0.0005
"""How long the window's thread waits for Python while a background thread has it. One redraw waits many times."""


def run(
    path: Path | None,
    references: Sequence[Path],
    *,
    demo: bool = False,
    device: str = "auto",
    weights: Path | None = None,
) -> int:
    application = prepare_application()
    # Qt's loop would swallow Ctrl+C. Unsaved work is offered back at the next start.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    engine = EngineProcess()
    data = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
    window = MainWindow(QSettings(), engine, EngineConfig(device, weights), data / "recovery")
    window.show()
    QTimer.singleShot(0, window, lambda: begin(window, [path, *references] if path else references, demo=demo))
    try:
        return application.exec()
    finally:
        engine.stop()


def prepare_application() -> QApplication:
    sys.setswitchinterval(SWITCH_SECONDS)
    application = QApplication.instance()
    if not isinstance(application, QApplication):
        application = _connect_to_screen()
    application.setOrganizationName("Twinfill")
    application.setApplicationName("Twinfill")
    application.setDesktopFileName(resources.DESKTOP_ENTRY.stem)
    application.setWindowIcon(QIcon(str(resources.ICON)))
    # A full collection would otherwise walk all that the libraries have loaded, for longer than a frame.
    gc.freeze()
    return application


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
    window.commands.recovery.offer()
