"""Bringing photos and projects into the window: by name, by drag and drop, or by pasting."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QGuiApplication, QImage, QImageWriter

import twinfill_resources as resources
from twinfill.document.history import Document
from twinfill.document.job import Shot
from twinfill.document.project import SUFFIX
from twinfill.document.reading import load_project
from twinfill.document.state import State, check_reference_count
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.photo import OPEN_SUFFIXES, decode_photo, read_mask, read_photo
from twinfill_editor.commands.saving import Saving
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.dialogs import name_filter
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.sharing import shared_photo

READING_THREADS = 2
PASTED_NAME = "pasted.png"

Loaded = tuple[list[Shot], list[str]]
"""The photos that opened, and why each of the others did not."""


class Opening:
    def __init__(self, context: AppContext, saving: Saving) -> None:
        self._session, self._dialogs, self._saving, self._recent = (
            context.session,
            context.dialogs,
            saving,
            context.recent,
        )

    def choose(self) -> None:
        self.open(self._dialogs.files("Open", name_filter("Photos and projects", (*OPEN_SUFFIXES, SUFFIX))))

    def choose_references(self) -> None:
        self.add(self._dialogs.files("Add References", name_filter("Photos", OPEN_SUFFIXES)))

    def open(self, paths: Sequence[Path]) -> None:
        """The first is a project or the target; the rest are references."""
        if not paths:
            return
        first, *others = paths

        def load(task: TaskContext) -> tuple[Document, Loaded]:
            check_reference_count(len(others))
            if first.suffix.lower() == SUFFIX:
                return Document(self.read_project(first), first), self._read_all(others)
            with ThreadPoolExecutor(1) as pool:
                references = pool.submit(self._read_all, others)
                target = self._read(first)
                shots, problems = references.result()
            return Document(State.of(target, shots)), ([], problems)

        def loaded(outcome: tuple[Document, Loaded]) -> None:
            self._recent.add(first)
            self._dialogs.remember_folder(first)
            self.replace_document(outcome[0], partial(self._take, outcome[1]))

        self._session.run(Lane.FILES, f"Opening {first.name}", load, loaded)

    def open_sample(self) -> None:
        def load(task: TaskContext) -> State:
            # Without their paths, so that the installed sample cannot be saved over.
            paths = resources.SAMPLE_TARGET, resources.SAMPLE_REFERENCE
            target, reference = (Shot.of(self._read(path).photo) for path in paths)
            hole = TiledMask.of(read_mask(resources.SAMPLE_HOLE, target.photo.size))
            return State.of(target, [reference]).with_job(hole=hole)

        def loaded(state: State) -> None:
            welcome = f"The cone is already painted over: press Enter to fill it.\n{resources.SAMPLE_CREDIT}"
            self.replace_document(Document(state), lambda: self._session.notify(welcome))

        self._session.run(Lane.FILES, "Opening the sample", load, loaded)

    def add(self, paths: Sequence[Path]) -> None:
        """As references, unless there is no target yet or the first is a project."""
        session = self._session
        if not paths:
            return
        if paths[0].suffix.lower() == SUFFIX or not (session.is_open or session.tasks.named(Lane.FILES)):
            self.open(paths)
            return
        count = len(session.state.job.references) + len(paths)

        def load(task: TaskContext) -> Loaded:
            check_reference_count(count)
            return self._read_all(paths)

        session.run(Lane.FILES, "Adding references", load, self._take)

    def paste(self) -> None:
        if not self.receive(QGuiApplication.clipboard().mimeData()):
            self._session.notify("There is no photo on the clipboard.")

    def receive(self, data: QMimeData | None) -> bool:
        if data is None or not is_welcome(data):
            return False
        if paths := _paths_in(data):
            self.add(paths)
            return True
        source = bytes(data.data("image/png").data()) or QImage(data.imageData())

        def load(task: TaskContext) -> Loaded:
            photo = shared_photo(decode_photo(source if isinstance(source, bytes) else _as_png(source), PASTED_NAME))
            self._session.display.prepare(photo)
            return [Shot.of(photo)], []

        self._session.run(Lane.FILES, "Pasting", load, self._take)
        return True

    def read_project(self, path: Path) -> State:
        state = load_project(path, lambda data, name: shared_photo(decode_photo(data, name)))
        self._session.display.prepare_state(state)
        return state

    def replace_document(self, document: Document, then: Callable[[], object]) -> None:
        """Asks about unsaved work only now, so that nothing done while the file was loading is lost."""

        def replace() -> None:
            self._session.open(document)
            then()

        self._saving.guard(replace)

    def _take(self, loaded: Loaded) -> None:
        session, (shots, problems) = self._session, loaded
        try:
            if shots and session.is_open:
                session.edit("Add References" if shots[1:] else "Add Reference", session.state.with_references(shots))
            elif shots:
                session.open(Document(State.of(shots[0], shots[1:])))
        except InputError as error:
            problems = [*problems, str(error)]
        if problems:
            session.complain("\n".join(problems))

    def _read(self, path: Path) -> Shot:
        photo = shared_photo(read_photo(path))
        self._session.display.prepare(photo)
        return Shot.of(photo, path.absolute())

    def _read_all(self, paths: Sequence[Path]) -> Loaded:
        shots, problems = [], []
        with ThreadPoolExecutor(READING_THREADS) as pool:
            for future in [pool.submit(self._read, path) for path in paths]:
                try:
                    shots.append(future.result())
                except InputError as error:
                    problems.append(str(error))
        return shots, problems


def is_welcome(data: QMimeData) -> bool:
    return bool(_paths_in(data)) or data.hasImage()


def _paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _as_png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
