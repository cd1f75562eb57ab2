"""Working through a folder: each photo's work is saved as it is left, and the next is read ahead."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from twinfill.document.history import Document
from twinfill.document.state import State
from twinfill_editor.commands.export_all import export_finished
from twinfill_editor.commands.opening import Opening
from twinfill_editor.commands.saving import Saving
from twinfill_editor.context import AppContext
from twinfill_editor.model.session import listen
from twinfill_editor.model.shoot import PROJECTS_FOLDER, PhotoStatus, list_photos, project_of, status_of, status_on_disk
from twinfill_editor.model.tasks import Lane, Task
from twinfill_editor.worker.channel import TaskContext

CHANGED = "{name} has changed since this work was saved. This is the photo as it was then."


class Browsing:
    def __init__(self, context: AppContext, opening: Opening, saving: Saving) -> None:
        self._context, self._session, self._shoot = context, context.session, context.shoot
        self._opening, self._saving = opening, saving
        self._documents: dict[Path, Document] = {}
        """The photo that shows, its neighbours, and any that is not saved yet."""
        self._reading: dict[Path, Task] = {}
        self._told = False
        opening.folder_chosen.connect(self.open_folder)
        context.session.opened.connect(self._on_opened)
        context.session.document_changed.connect(self._update_status)
        # A photo is left only once its strokes and its applied fill have landed, or failed.
        self._retry = QTimer(context.session, singleShot=True, interval=0)
        self._retry.timeout.connect(self._show_current)
        listen(self._retry.start, context.session.document_changed, context.retouching.changed)

    def open_folder(self, folder: Path) -> None:
        def look(task: TaskContext) -> dict[Path, PhotoStatus | None]:
            return {path: status_on_disk(path) for path in list_photos(folder)}

        def show(statuses: dict[Path, PhotoStatus | None]) -> None:
            self._session.close()
            self._context.recent.add(folder)
            self._shoot.show_folder(statuses)
            self.go(0)

        stage = f"Opening {folder.name}"
        self._session.run(Lane.FILES, stage, look, lambda statuses: self._saving.guard(partial(show, statuses)))

    def step(self, by: int) -> None:
        self.go(self._shoot.current + by)

    def go(self, index: int) -> None:
        # Unannounced at first. A photo that is read ahead opens at once, with no placeholder to lay out and take away.
        left, self._shoot.current = self._session.document, index
        self._show_current()
        if self._session.document is left:
            self._shoot.moved.emit()
        self._read_ahead()

    def export_all(self) -> None:
        self._context.when_settled(lambda: self._saving.guard(partial(export_finished, self._context)))

    def _show_current(self) -> None:
        session, shoot = self._session, self._shoot
        if not shoot.paths or self._documents.get(shoot.paths[shoot.current], session.document) is session.document:
            return
        if self._context.retouching.strokes or self._context.result.is_waited_for:
            return
        left, wanted = session.document, self._documents[shoot.paths[shoot.current]]

        def show() -> None:
            session.open(wanted, same_tools=session.is_open)
            if wanted.state.job.target.path is None:
                session.notify(CHANGED.format(name=shoot.paths[shoot.current].name))
            self._read_ahead()

        def leave() -> None:
            self._forget(left)
            self._point_at(wanted)
            show()

        if left.modified and left.autosave and left.path:
            self._saving.write(left, left.path, self._saved, partial(self._go_back, left))
            show()
        elif left.modified:
            # Until the question is answered, the filmstrip must go on showing the photo that is open.
            self._point_at(left)
            self._saving.guard(leave)
        else:
            show()

    def _saved(self) -> None:
        if not self._told:
            self._told = True
            self._session.notify(f"Your work on each photo is saved in “{PROJECTS_FOLDER}”, inside its folder.")
        self._read_ahead()

    def _go_back(self, document: Document, error: Exception) -> None:
        self._point_at(document)
        self._opening.replace_document(document, lambda: self._session.complain(error))

    def _point_at(self, document: Document) -> None:
        if path := self._path_of(document):
            self._shoot.move_to(self._shoot.paths.index(path))

    def _path_of(self, document: Document) -> Path | None:
        return next((path for path, each in self._documents.items() if each is document), None)

    def _forget(self, document: Document) -> None:
        if path := self._path_of(document):
            del self._documents[path]
            self._shoot.set_status(path, status_on_disk(path))

    def _read_ahead(self) -> None:
        paths, index, session = self._shoot.paths, self._shoot.current, self._session
        near = [paths[each] for each in (index, index + 1, index - 1) if 0 <= each < len(paths)]
        for path, document in list(self._documents.items()):
            if path not in near and not document.modified and document is not session.document:
                del self._documents[path]
        for path in self._reading.keys() - near:
            session.tasks.cancel(self._reading.pop(path))
        # The neighbours wait for the photo that the user waits for.
        for path in near if near and near[0] in self._documents else near[:1]:
            if path not in self._documents and path not in self._reading:
                arrived = partial(self._arrived, path)
                self._reading[path] = session.tasks.run(Lane.PHOTOS, "", partial(self._read, path), arrived, arrived)
        if near and near[0] in self._reading:
            self._reading[near[0]].stage = f"Opening {near[0].name}"
            session.tasks.changed.emit()

    def _read(self, path: Path, task: TaskContext) -> Document:
        project = project_of(path)
        if os.path.lexists(project):
            document = self._opening.read_document(project, path)
        else:
            document = Document(State.of(self._opening.read_shot(path)), project)
            document.stamps[project] = None
        document.autosave = True
        self._opening.find_clip(document)
        return document

    def _arrived(self, path: Path, outcome: Document | Exception) -> None:
        del self._reading[path]
        is_current = path == self._shoot.paths[self._shoot.current]
        if isinstance(outcome, Document):
            self._documents[path] = outcome
            if is_current:
                self._show_current()
        elif is_current:
            self._session.complain(outcome)

    def _update_status(self) -> None:
        if path := self._path_of(self._session.document):
            self._shoot.set_status(path, status_of(self._session.document))

    def _on_opened(self) -> None:
        if path := self._path_of(self._session.document):
            self._shoot.set_open(path)
        elif self._shoot.paths:
            self._documents.clear()
            self._shoot.show_folder({})
            self._read_ahead()
