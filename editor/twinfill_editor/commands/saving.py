"""Saving the project, and asking before unsaved work is let go."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from twinfill.document.history import Document
from twinfill.document.project import SUFFIX, save_project
from twinfill.errors import InputError
from twinfill.photo import file_stamp, kept_original
from twinfill.photo.atomic import make_folder
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.dialogs import SAVE_A_COPY, unused_name
from twinfill_editor.worker.channel import TaskContext


class ChangedOnDisk(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name}: has been changed by another window or program")


class Saving:
    def __init__(self, context: AppContext) -> None:
        self._session, self._dialogs, self._recent = context.session, context.dialogs, context.recent
        self._retouching = context.retouching

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if path := self._session.document.path or self._choose_path(copy=False):
            self._save_to(path, then)

    def save_as(self, then: Callable[[], object] = lambda: None, *, copy: bool = False) -> None:
        if path := self._choose_path(copy=copy):
            self._save_to(path, then)

    def guard(self, then: Callable[[], object]) -> None:
        """Go on only once the work is saved, or the user has given it up."""
        session, again = self._session, partial(self.guard, then)
        if self._retouching.strokes:
            self._retouching.when_done(again)
        elif not session.document.modified:
            then()
        elif session.document.autosave:
            self.save(again)
        else:
            question = f"Save your work on {session.title} as a project before it is closed?"
            answer = self._dialogs.ask("Unsaved Work", question, "Save", "Don't Save")
            if answer == "Save":
                self.save(again)
            elif answer is not None:
                then()

    def write(
        self,
        document: Document,
        path: Path,
        then: Callable[[], object],
        failed: Callable[[Exception], object],
        *,
        replacing: bool = False,
    ) -> None:
        """In the background. Unless `replacing`, it fails rather than write over what someone else has saved."""
        state = document.state

        def work(task: TaskContext) -> None:
            if not replacing and document.has_changed_on_disk(path):
                raise ChangedOnDisk(path)
            if document.autosave:
                make_folder(path.parent)
            with kept_original(path) if replacing else nullcontext():
                save_project(state, path)
            document.stamps[path] = file_stamp(path)

        def written(_: None) -> None:
            document.path, document.saved = path, state
            self._session.document_changed.emit()
            then()

        def not_written(error: Exception) -> None:
            if document.autosave:  # From now on ask, so that the user can choose another place.
                document.autosave, document.path = False, path if isinstance(error, ChangedOnDisk) else None
            failed(error)

        self._session.tasks.run(Lane.FILES, f"Saving {path.name}", work, written, not_written)

    def _choose_path(self, *, copy: bool) -> Path | None:
        known = self._session.document.path
        proposed = known or self._dialogs.beside(self._session.state.job.target, "", SUFFIX)
        return self._dialogs.new_file(
            "Save Project", "Twinfill project", (SUFFIX,), unused_name(proposed) if copy else proposed
        )

    def _save_to(self, path: Path, then: Callable[[], object], *, replacing: bool = False) -> None:
        document = self._session.document

        def saved() -> None:
            if not document.autosave:
                self._recent.add(path)
            then()

        def failed(error: Exception) -> None:
            if not isinstance(error, ChangedOnDisk) or document is not self._session.document:
                self._session.complain(error)
            elif (answer := self._dialogs.changed_on_disk(path)) == SAVE_A_COPY:
                self.save_as(then, copy=True)
            elif answer is not None:
                self._save_to(path, then, replacing=True)

        self._retouching.when_done(lambda: self.write(document, path, saved, failed, replacing=replacing))
