"""The photos of the folder that are suggested as references for the one that is open."""

from PySide6.QtCore import QObject, QTimer, Signal

from twinfill_editor.model.session import Session
from twinfill_editor.model.shoot import Shoot
from twinfill_editor.model.tasks import LatestRequest
from twinfill_editor.worker.messages import Suggestion
from twinfill_editor.worker.service import Service

DWELL_MILLISECONDS = 400
"""Someone who is leafing through the folder wants no suggestions."""


class Suggestions(QObject):
    changed = Signal()

    def __init__(self, session: Session, shoot: Shoot) -> None:
        super().__init__(session)
        self._session, self._shoot = session, shoot
        self._found: list[Suggestion] = []
        self._finding: LatestRequest[list[Suggestion]] = LatestRequest(session.tasks, self._on_found, lambda _: None)
        self._dwell = QTimer(self, singleShot=True, interval=DWELL_MILLISECONDS)
        self._dwell.timeout.connect(self._find)
        shoot.moved.connect(self._start_over)

    @property
    def open(self) -> list[Suggestion]:
        """Those that have not been taken."""
        job = self._session.state.job
        taken = {shot.photo.name for shot in (job.target, *job.references)}
        return [each for each in self._found if each.path.name not in taken]

    def _start_over(self) -> None:
        self._finding.drop()
        self._on_found(None, [])
        self._dwell.start()

    def _find(self) -> None:
        paths, index = self._shoot.paths, self._shoot.current
        if paths and not self._shoot.awaited:
            self._finding.ask(paths[index], "", self._session.request(Service.suggest, paths, index))

    def _on_found(self, question: object, found: list[Suggestion]) -> None:
        if found != self._found:
            self._found = found
            self.changed.emit()
