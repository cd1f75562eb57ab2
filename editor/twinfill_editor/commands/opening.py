"""Bringing photos and projects into the window: by name, by drag and drop, or by pasting."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage, QImageWriter

import twinfill_resources as resources
from twinfill.document.history import Document
from twinfill.document.job import Shot
from twinfill.document.project import SUFFIX
from twinfill.document.reading import load_project
from twinfill.document.state import State, check_reference_count
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.photo import (
    CLIP_SUFFIXES,
    OPEN_SUFFIXES,
    Clip,
    clip_of,
    decode_photo,
    file_stamp,
    frame_at,
    holds_photo,
    is_clip,
    open_clip,
    read_mask,
    read_photo,
)
from twinfill_editor.commands.saving import Saving
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.dialogs import name_filter, show_modally
from twinfill_editor.widgets.frame_dialog import FrameDialog
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.sharing import shared_photo

MEDIA_SUFFIXES = *OPEN_SUFFIXES, *CLIP_SUFFIXES
READING_THREADS = 2
PASTED_NAME = "pasted.png"


class Loaded(NamedTuple):
    shots: Sequence[Shot] = ()
    clips: Sequence[Clip] = ()
    problems: Sequence[str] = ()
    """Why each of the other files did not open."""


class Opening(QObject):
    folder_chosen = Signal(object)

    def __init__(self, context: AppContext, saving: Saving) -> None:
        super().__init__(context.session)
        self._session, self._dialogs, self._saving = context.session, context.dialogs, saving
        self._clips, self._recent = context.clips, context.recent

    def choose(self) -> None:
        self.open(self._dialogs.files("Open", name_filter("Photos, videos and projects", (*MEDIA_SUFFIXES, SUFFIX))))

    def choose_folder(self) -> None:
        if folder := self._dialogs.folder("Open a Folder"):
            self.open([folder])

    def choose_references(self) -> None:
        self.add(self._dialogs.files("Add References", name_filter("Photos and videos", MEDIA_SUFFIXES)))

    def open(self, paths: Sequence[Path]) -> None:
        """The first is a project or the target; the rest are references."""
        if not paths:
            return
        first, *others = paths
        if first.is_dir():
            self.folder_chosen.emit(first.absolute())
            return
        if is_clip(first):
            stage = f"Opening {first.name}"
            self._session.run(Lane.FILES, stage, lambda _: open_clip(first), partial(self._choose_frame, first, others))
            return

        def read() -> Document:
            if first.suffix.lower() == SUFFIX:
                return self.read_document(first)
            document = Document(State.of(self.read_shot(first)))
            if not any(map(is_clip, others)):
                self.find_clip(document)
            return document

        self._load(first, read, others)

    def find_clip(self, document: Document) -> None:
        """A motion photo's own, or a Live Photo's beside it. One that is damaged is no reason to refuse the photo."""
        target = document.state.job.target
        with suppress(InputError):
            if target.path and (clip := clip_of(target.path, target.photo.data)):
                document.clips.append(clip)

    def open_sample(self) -> None:
        def load(task: TaskContext) -> State:
            # Without their paths, so that the installed sample cannot be saved over.
            paths = resources.SAMPLE_TARGET, resources.SAMPLE_REFERENCE
            target, reference = (self._session.shot_of(read_photo(path)) for path in paths)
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
        has_target = session.is_open or session.tasks.named(Lane.FILES)
        if paths[0].suffix.lower() == SUFFIX or paths[0].is_dir() or not has_target:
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
            photo = decode_photo(source if isinstance(source, bytes) else _as_png(source), PASTED_NAME)
            return Loaded([self._session.shot_of(photo)])

        self._session.run(Lane.FILES, "Pasting", load, self._take)
        return True

    def read_document(self, path: Path, original: Path | None = None) -> Document:
        """Of a project. Its target is taken to be the file `original`, if that still holds the same photo."""
        stamp, state = file_stamp(path), self.read_project(path)
        if original and holds_photo(original, state.job.target.photo):
            state = state.with_path(original)
        document = Document(state, path)
        document.stamps[path] = stamp
        return document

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

    def _choose_frame(self, path: Path, others: Sequence[Path], clip: Clip) -> None:
        dialog = FrameDialog(self._dialogs.window, self._session.tasks, clip)
        if not show_modally(dialog):
            return
        seconds = dialog.seconds

        def read() -> Document:
            document = Document(State.of(self._session.shot_of(frame_at(clip, seconds))))
            document.clips, document.clip_time = [clip], seconds
            return document

        self._load(path, read, others)

    def _load(self, path: Path, read: Callable[[], Document], others: Sequence[Path]) -> None:
        def load(task: TaskContext) -> tuple[Document, Loaded]:
            check_reference_count(len(others))
            with ThreadPoolExecutor(1) as pool:
                reading = pool.submit(self._read_all, others)
                document, references = read(), reading.result()
            if document.path:
                return document, references
            document.state = document.saved = document.state.with_references(references.shots)
            return document, references._replace(shots=())

        def loaded(outcome: tuple[Document, Loaded]) -> None:
            self._recent.add(path)
            self._dialogs.remember_folder(path)
            self.replace_document(outcome[0], partial(self._take, outcome[1]))

        self._session.run(Lane.FILES, f"Opening {path.name}", load, loaded)

    def _take(self, loaded: Loaded) -> None:
        session, (shots, clips, problems) = self._session, loaded
        try:
            if shots and session.is_open:
                session.edit("Add References" if shots[1:] else "Add Reference", session.state.with_references(shots))
            elif shots:
                session.open(Document(State.of(shots[0], shots[1:])))
        except InputError as error:
            problems = [*problems, str(error)]
        if clips and session.is_open:
            self._clips.add(clips)
        if problems:
            session.complain("\n".join(problems))

    def read_shot(self, path: Path) -> Shot:
        return self._session.shot_of(read_photo(path), path.absolute())

    def _read_all(self, paths: Sequence[Path]) -> Loaded:
        def read(path: Path) -> Shot | Clip | str:
            try:
                return open_clip(path) if is_clip(path) else self.read_shot(path)
            except InputError as error:
                return str(error)

        with ThreadPoolExecutor(READING_THREADS) as pool:
            outcomes = list(pool.map(read, paths))
        return Loaded(
            [each for each in outcomes if isinstance(each, Shot)],
            [each for each in outcomes if isinstance(each, Clip)],
            [each for each in outcomes if isinstance(each, str)],
        )


def is_welcome(data: QMimeData) -> bool:
    return bool(_paths_in(data)) or data.hasImage()


def _paths_in(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _as_png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())
