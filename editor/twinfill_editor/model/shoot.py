"""A folder of photos. Only names are held for all of them; thumbnails are read as the filmstrip asks."""

import enum
import html
import os
import re
from collections import OrderedDict, deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, QTimer, Signal

from twinfill.document.history import Document
from twinfill.document.project import SUFFIX
from twinfill.document.reading import is_finished
from twinfill.errors import InputError
from twinfill.photo import OPEN_SUFFIXES, read_thumbnail
from twinfill.photo.atomic import naming_failures
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane
from twinfill_editor.worker.channel import TaskContext

PROJECTS_FOLDER = "Twinfill projects"
THUMBNAIL_SIDE = 192
MAX_THUMBNAILS = 400
"""About 30 MB."""
MAX_WAITING = 48
"""More than a screen shows. Older requests were scrolled past, and are dropped."""


class PhotoStatus(enum.Enum):
    BEGUN = "Begun"
    FINISHED = "Finished"


def project_of(photo: Path) -> Path:
    return photo.parent / PROJECTS_FOLDER / (photo.name + SUFFIX)


def list_photos(folder: Path) -> list[Path]:
    """By name, with numbers in their order."""
    with naming_failures(folder, "read"), os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_file() and not entry.name.startswith(".")]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()))
    photos = [path for name in names if (path := folder / name).suffix.lower() in OPEN_SUFFIXES]
    if not photos:
        raise InputError(f"{folder.name}: holds no photos")
    return photos


def status_on_disk(photo: Path) -> PhotoStatus | None:
    if not os.path.lexists(project_of(photo)):
        return None
    with suppress(InputError):
        if is_finished(project_of(photo)):
            return PhotoStatus.FINISHED
    return PhotoStatus.BEGUN


def status_of(document: Document) -> PhotoStatus | None:
    state = document.state
    if state.fill and not state.fill.unfilled_share if state.job.hole else state.fills:
        return PhotoStatus.FINISHED
    return PhotoStatus.BEGUN if document.modified or any(document.stamps.values()) else None


class Shoot(QAbstractListModel):
    moved = Signal()
    """Another photo is the current one or has opened, or the folder has changed."""
    status_changed = Signal()
    thumbnail_read = Signal()
    """Not `dataChanged`, at which the view would lay out every photo again."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.paths: list[Path] = []
        self.current = 0
        self._open: Path | None = None
        self.statuses: dict[Path, PhotoStatus | None] = {}
        self._thumbnails: OrderedDict[Path, np.ndarray | None] = OrderedDict()
        self._wanted: deque[Path] = deque(maxlen=MAX_WAITING)
        self._reading = False
        session.tasks.changed.connect(self._read_next, Qt.ConnectionType.QueuedConnection)

    @property
    def finished(self) -> list[Path]:
        return [path for path, status in self.statuses.items() if status is PhotoStatus.FINISHED]

    @property
    def awaited(self) -> Path | None:
        """The current photo, until it is the one that is open."""
        return path if self.paths and (path := self.paths[self.current]) != self._open else None

    def short_name(self, index: int) -> str:
        """Without its suffix, unless that is all that tells it from a neighbour."""
        path = self.paths[index]
        alike = sum(each.stem == path.stem for each in self.paths[max(index - 1, 0) : index + 2])
        return path.name if alike > 1 else path.stem

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex | None = None) -> int:
        return len(self.paths)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        path = self.paths[index.row()]
        status = self.statuses.get(path)
        words = f"{path.name}: {status.value}" if status else path.name
        roles = Qt.ItemDataRole
        texts: dict[int, str] = {roles.AccessibleTextRole: words, roles.ToolTipRole: f"<qt>{html.escape(words)}</qt>"}
        return texts.get(role)

    def show_folder(self, statuses: Mapping[Path, PhotoStatus | None]) -> None:
        self.beginResetModel()
        self.paths, self.statuses, self.current = list(statuses), dict(statuses), 0
        self._open = None
        self._thumbnails.clear()
        self._wanted.clear()
        self.endResetModel()
        self.moved.emit()

    def move_to(self, index: int) -> None:
        self.current = index
        self.moved.emit()

    def set_open(self, path: Path) -> None:
        self._open = path
        self.moved.emit()

    def set_status(self, path: Path, status: PhotoStatus | None) -> None:
        if self.statuses.get(path, status) is not status:
            self.statuses[path] = status
            self.status_changed.emit()

    def thumbnail(self, path: Path) -> np.ndarray | None:
        """None until it has been read, or if it cannot be."""
        if path in self._thumbnails:
            self._thumbnails.move_to_end(path)
        elif path not in self._wanted:
            self._wanted.append(path)
            QTimer.singleShot(0, self, self._read_next)
        return self._thumbnails.get(path)

    def _read_next(self) -> None:
        if self._reading or not self._wanted:
            return
        if not (path := self.awaited) or path not in self._wanted:
            if self._session.tasks.named(Lane.PHOTOS):
                return  # The photo that the user waits for goes first.
            path = self._wanted[-1]
        self._reading = True

        def work(task: TaskContext) -> np.ndarray:
            return np.ascontiguousarray(read_thumbnail(path, THUMBNAIL_SIDE))

        def read(outcome: np.ndarray | Exception) -> None:
            self._reading = False
            if path in self._wanted:
                self._wanted.remove(path)
                self._thumbnails[path] = None if isinstance(outcome, Exception) else outcome
                if len(self._thumbnails) > MAX_THUMBNAILS:
                    self._thumbnails.popitem(last=False)
                self.thumbnail_read.emit()
            self._read_next()

        self._session.tasks.run(Lane.THUMBNAILS, "", work, read, read)
