"""Saving the project, and asking before unsaved work is let go."""

from collections.abc import Callable
from pathlib import Path

from twinfill.document.project import SUFFIX, save_project
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane


class Saving:
    def __init__(self, context: AppContext) -> None:
        self._session, self._dialogs, self._recent = context.session, context.dialogs, context.recent
        self._retouching = context.retouching

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if path := self._session.document.path or self._choose_path():
            self._retouching.when_done(lambda: self._write(path, then))

    def save_as(self) -> None:
        if path := self._choose_path():
            self._retouching.when_done(lambda: self._write(path, lambda: None))

    def guard(self, then: Callable[[], object]) -> None:
        """Go on only once the work is saved, or the user has given it up."""
        session = self._session
        if self._retouching.strokes:
            self._retouching.when_done(lambda: self.guard(then))
            return
        if not session.document.modified:
            then()
            return
        question = f"Save your work on {session.title} as a project before it is closed?"
        answer = self._dialogs.ask("Unsaved Work", question, "Save", "Don't Save")
        if answer == "Save":
            self.save(lambda: self.guard(then))
        elif answer is not None:
            then()

    def _choose_path(self) -> Path | None:
        proposed = self._session.document.path or self._dialogs.beside(self._session.state.job.target, "", SUFFIX)
        return self._dialogs.new_file("Save Project", "Twinfill project", (SUFFIX,), proposed)

    def _write(self, path: Path, then: Callable[[], object]) -> None:
        session, document, state = self._session, self._session.document, self._session.state

        def written(_: None) -> None:
            document.path, document.saved = path, state
            self._recent.add(path)
            session.document_changed.emit()
            then()

        session.run(Lane.FILES, f"Saving {path.name}", lambda task: save_project(state, path), written)
