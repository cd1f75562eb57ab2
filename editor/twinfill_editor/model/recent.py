"""The files that were opened or saved last."""

import json
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

SETTING = "recent"
MAX_FILES = 8


class RecentFiles(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, settings: QSettings) -> None:
        super().__init__(parent)
        self._settings = settings

    def paths(self) -> list[Path]:
        return [Path(name) for name in json.loads(str(self._settings.value(SETTING, "[]")))]

    def add(self, path: Path) -> None:
        paths = list(dict.fromkeys([path.absolute(), *self.paths()]))[:MAX_FILES]
        self._settings.setValue(SETTING, json.dumps([str(each) for each in paths]))
        self.changed.emit()

    def clear(self) -> None:
        self._settings.remove(SETTING)
        self.changed.emit()
