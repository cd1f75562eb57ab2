"""How the window looks: its theme, and the colours of the monitor."""

import sys
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication

from twinfill.errors import InputError
from twinfill.photo import icc
from twinfill.photo.atomic import naming_failures
from twinfill_editor.context import AppContext
from twinfill_editor.model.display import Display
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.dialogs import name_filter
from twinfill_editor.widgets.theme import THEMES, apply_theme
from twinfill_editor.worker.channel import TaskContext

THEME_SETTING = "theme"
PROFILE_SETTING = "monitor_profile"
MAX_PROFILE_BYTES = 64 << 20


class Screen(QObject):
    def __init__(self, context: AppContext) -> None:
        session = context.session
        super().__init__(session)
        self._session, self._dialogs = session, context.dialogs
        self.theme = str(session.settings.value(THEME_SETTING, THEMES[0]))
        self._apply_theme()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        if sys.platform != "darwin" and (remembered := session.settings.value(PROFILE_SETTING)):
            self.set_profile(Path(remembered))

    def set_theme(self, name: str) -> None:
        self.theme = name
        self._session.settings.setValue(THEME_SETTING, name)
        self._apply_theme()

    def choose_profile(self) -> None:
        if path := self._dialogs.file("Monitor Profile", name_filter("ICC profiles", (".icc", ".icm"))):
            self.set_profile(path)

    def set_profile(self, path: Path | None) -> None:
        """None stands for sRGB."""
        session = self._session

        def convert(task: TaskContext) -> Display:
            display = Display(_read_profile(path) if path else None)
            display.prepare_state(session.state)
            return display

        def converted(display: Display) -> None:
            session.settings.setValue(PROFILE_SETTING, str(path or ""))
            session.display = display
            session.display_changed.emit()

        session.run(Lane.FILES, "Converting to the monitor's colours", convert, converted)

    def _apply_theme(self) -> None:
        apply_theme(self.theme, self._dialogs.window)


def _read_profile(path: Path) -> bytes:
    with naming_failures(path, "read"), path.open("rb") as file:
        profile = file.read(MAX_PROFILE_BYTES)
    if not icc.describes(profile, 3):
        raise InputError(f"{path}: is not an RGB colour profile")
    return profile
