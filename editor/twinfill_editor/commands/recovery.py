"""A copy of unsaved work, which the next start offers back if this one ends in a crash."""

import time
import uuid
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QDateTime, QLocale, QLockFile, QObject, QTimer

from twinfill.document.history import Document
from twinfill.document.project import SUFFIX, save_project
from twinfill.document.state import State
from twinfill_editor.commands.opening import Opening
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane, describe
from twinfill_editor.worker.channel import TaskContext

MIN_WAIT = 3.0
WAIT_PER_SAVE = 10
"""After a copy that took a second, wait ten before the next, so that huge photos do not keep the disk busy."""


class Recovery(QObject):
    """Each window holds a lock beside its copy. A copy whose lock can be taken has lost its window."""

    def __init__(self, context: AppContext, opening: Opening, folder: Path) -> None:
        super().__init__(context.session)
        self._session, self._dialogs, self._opening = context.session, context.dialogs, opening
        self._path = folder / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock_of(self._path)
        self._kept: State | None = None
        self._warned = False
        self._timer = QTimer(self, singleShot=True, interval=int(MIN_WAIT * 1000))
        self._timer.timeout.connect(self._keep)
        context.session.document_changed.connect(self._on_change)

    def offer(self) -> None:
        for path in self._path.parent.glob(f"*{SUFFIX}"):
            lock = _lock_of(path)
            if not lock.tryLock(0):
                continue
            when = QLocale().toString(QDateTime.fromSecsSinceEpoch(int(path.stat().st_mtime)), "d MMMM, HH:mm")
            question = f"Twinfill did not close properly, and has kept your unsaved work from {when}."
            answer = self._dialogs.ask("Restore Your Work?", question, "Restore", "Discard", cancel="Not Now")
            if answer == "Restore":
                self._restore(path, lock)
                return
            if answer is not None:
                path.unlink()
            lock.unlock()

    def close(self) -> None:
        self._timer.stop()
        if self._lock.isLocked():
            self._path.unlink(missing_ok=True)
            self._lock.unlock()

    def _restore(self, path: Path, lock: QLockFile) -> None:
        def loaded(state: State) -> None:
            document = Document(state)
            document.saved = None
            self._opening.replace_document(document, lambda: self._in_turn(adopt, state))

        def adopt() -> None:
            self._claim()
            path.replace(self._path)
            lock.unlock()

        self._session.run(Lane.FILES, "Restoring your work", lambda task: self._opening.read_project(path), loaded)

    def _on_change(self) -> None:
        state = self._session.state
        if self._session.document.modified:
            if not self._timer.isActive() and (state != self._kept or state.fill is not self._kept.fill):
                self._timer.start()
        elif self._kept is not None:
            self._in_turn(lambda: self._path.unlink(missing_ok=True), None)

    def _keep(self) -> None:
        state = self._session.state
        if any(task.lane is Lane.RECOVERY for task in self._session.tasks.running):
            self._timer.start()
        elif self._session.document.modified:
            self._in_turn(lambda: self._write(state), state)

    def _write(self, state: State) -> None:
        self._claim()
        save_project(state, self._path)

    def _claim(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)

    def _in_turn(self, change: Callable[[], object], kept: State | None) -> None:
        """Change the copy in the background, after any change that is under way."""

        def timed(task: TaskContext) -> float:
            start = time.monotonic()
            change()
            return time.monotonic() - start

        def done(seconds: float) -> None:
            self._timer.setInterval(int(1000 * max(MIN_WAIT, WAIT_PER_SAVE * seconds)))

        self._kept = kept
        self._session.tasks.run(Lane.RECOVERY, "", timed, done, self._warn)

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            self._warned = True
            self._session.complain(f"Your work cannot be kept safe from a crash, so save often. {describe(error)}")


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)
    return lock
