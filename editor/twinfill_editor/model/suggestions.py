"""Which other photos of the folder would serve as references: those taken near in time that also match."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from twinfill.errors import InputError
from twinfill.photo import capture_time, read_thumbnail
from twinfill_editor.model.session import Session
from twinfill_editor.model.shoot import Shoot
from twinfill_editor.model.tasks import LatestRequest
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.service import Service

DWELL_MILLISECONDS = 400
"""Someone who is leafing through the folder wants no suggestions."""
MAX_SECONDS_APART = 600
MAX_CANDIDATES = 8
"""More finds a reference in a longer burst, and each costs a thumbnail and a match."""
MAX_SUGGESTIONS = 4
MIN_MATCHES = 25
MATCHING_SIDE = 640


@dataclass(frozen=True, eq=False)
class Suggestion:
    path: Path
    thumbnail: np.ndarray
    matches: int
    seconds_later: float | None


def candidates(
    paths: Sequence[Path], index: int, times: Mapping[Path, float | None]
) -> list[tuple[Path, float | None]]:
    """The nearest in time, and then, of the photos that have no time, the nearest by name."""
    own, ranked = times[paths[index]], []
    for other, path in enumerate(paths):
        time = times[path]
        later = None if own is None or time is None else time - own
        if other != index and abs(later or 0) <= MAX_SECONDS_APART:
            ranked.append(((math.inf if later is None else abs(later), abs(other - index)), path, later))
    return [(path, later) for _, path, later in sorted(ranked, key=lambda each: each[0])[:MAX_CANDIDATES]]


class Suggestions(QObject):
    changed = Signal()

    def __init__(self, session: Session, shoot: Shoot) -> None:
        super().__init__(session)
        self._session, self._shoot = session, shoot
        self._found: list[Suggestion] = []
        self._times: dict[Path, float | None] = {}
        self._finding: LatestRequest[list[Suggestion]] = LatestRequest(session.tasks, self._on_found, lambda _: None)
        self._dwell = QTimer(self, singleShot=True, interval=DWELL_MILLISECONDS)
        self._dwell.timeout.connect(self._find)
        shoot.moved.connect(self._start_over)
        shoot.modelReset.connect(self._times.clear)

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
        session, paths, index = self._session, self._shoot.paths, self._shoot.current

        def find(task: TaskContext) -> list[Suggestion]:
            for path in set(paths) - self._times.keys():
                task.token.check()
                self._times[path] = capture_time(path)
            own, found = read_thumbnail(paths[index], MATCHING_SIDE), []
            for path, later in candidates(paths, index, self._times):
                with suppress(InputError):
                    other = read_thumbnail(path, MATCHING_SIDE)
                    matches = session.request(Service.count_matches, session.config, own, other)(task)
                    found.append(Suggestion(path, other, matches, later))
            found.sort(key=lambda each: -each.matches)
            return [each for each in found if each.matches >= MIN_MATCHES][:MAX_SUGGESTIONS]

        if paths:
            self._finding.ask(paths[index], "", find)

    def _on_found(self, question: object, found: list[Suggestion]) -> None:
        self._found = found
        self.changed.emit()
