"""References from video: for each new hole, sharp frames that show it clear."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from twinfill.document.job import Shot
from twinfill.inputs import MAX_REFERENCES
from twinfill.photo import Clip, pick_frames
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import LatestRequest, Task
from twinfill_editor.worker.channel import TaskContext

FRAMES_OF_A_CLIP = 4
"""More see behind more of the hole, and each costs as much to align as a photo."""


class ClipFrames(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._picked_for: tuple[int, bool] | None = None
        self._waited_for = False
        self._keys: set[str] = set()
        """Of the references that were picked here, and may be replaced."""
        self._picking: LatestRequest[list[Shot]] = LatestRequest(session.tasks, self._on_picked, self._on_failed)
        session.opened.connect(self._start_over)
        session.document_changed.connect(self._update)

    @property
    def clips(self) -> list[Clip]:
        return self._session.document.clips

    @property
    def is_due(self) -> bool:
        """Whether a fill must wait for frames. One that is steered, or has photos to go by, keeps its references."""
        state = self._session.state
        if not (self.clips and state.filling) or state.fill or state.steering or state.reopened:
            return False
        photos = [shot for shot in state.job.references if shot.key not in self._keys]
        return self._picked_for != self._occasion and (self._picked_for is not None or not photos)

    def add(self, clips: Sequence[Clip]) -> None:
        self.clips.extend(clips)
        self.changed.emit()
        self.pick()

    def remove(self, clip: Clip) -> None:
        self.clips.remove(clip)
        self._picking.drop()
        self.changed.emit()

    def pick(self) -> None:
        self._picking.drop()
        self._ask()

    def owns(self, task: Task) -> bool:
        return task is self._picking.task and self.is_due

    @property
    def _occasion(self) -> tuple[int, bool]:
        """Changes with each new hole, and not with each stroke."""
        job = self._session.state.job
        return len(job.target.layers), bool(job.hole)

    def _start_over(self) -> None:
        self._picked_for, self._keys, self._waited_for = None, set(), False
        self._picking.drop()

    def _update(self) -> None:
        if self.is_due:
            self._ask()
        elif self._waited_for:
            self._picking.drop()
        self._waited_for = self.is_due

    def _ask(self) -> None:
        session, job, clips = self._session, self._session.state.job, list(self.clips)
        times = [session.document.clip_time, *[None] * len(clips)]

        def pick(task: TaskContext) -> list[Shot]:
            photo, hole = job.target.photo, job.hole.to_array() if job.hole else None
            return [
                session.shot_of(frame)
                for clip, time in zip(clips, times, strict=False)
                for frame in pick_frames(clip, photo, hole, FRAMES_OF_A_CLIP, task.token, around=time)
            ]

        self._picking.ask(self._occasion, "Picking frames from the clip", pick)

    def _on_picked(self, occasion: tuple[int, bool], frames: list[Shot]) -> None:
        session, state = self._session, self._session.state
        names = {frame.photo.name for frame in frames}
        steered = {
            key for layer in state.layers if layer.settings and layer.settings.steering for key in layer.settings.pins
        }
        for index, shot in reversed(list(enumerate(state.job.references))):
            if shot.key in self._keys - steered and shot.photo.name not in names:
                state = state.without_reference(index)
        present, room = {shot.photo.name for shot in state.job.references}, MAX_REFERENCES - len(state.job.references)
        new = [frame for frame in frames if frame.photo.name not in present][:room]
        self._picked_for = occasion
        self._keys |= {shot.key for shot in new}
        session.edit("Pick Frames", state.with_references(new))
        if not frames:
            session.notify("No frame of the clip shows this part of the scene.")
        self.changed.emit()

    def _on_failed(self, error: Exception) -> None:
        self._picked_for = self._occasion
        self._session.complain(error)
        self.changed.emit()
