"""The files that were opened or saved last."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings

SETTING = "recent"
MOST = 8


class RecentFiles:
    def __init__(self, settings: QSettings) -> None:
        self._settings = settings

    def paths(self) -> list[Path]:
        return [Path(name) for name in json.loads(str(self._settings.value(SETTING, "[]")))]

    def add(self, path: Path) -> None:
        paths = list(dict.fromkeys([path.absolute(), *self.paths()]))[:MOST]
        self._settings.setValue(SETTING, json.dumps([str(each) for each in paths]))

    def clear(self) -> None:
        self._settings.remove(SETTING)
