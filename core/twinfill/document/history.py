"""A document: the current state, the steps that led to it, and whether it is saved."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from twinfill.document.state import State
from twinfill.photo import Clip, FileStamp, file_stamp


class Step(NamedTuple):
    label: str
    state: State
    """What undoing or redoing the step leads to."""


class Document:
    def __init__(self, state: State, path: Path | None = None) -> None:
        self.state = state
        self.path = path
        """Its project file."""
        self.saved: State | None = state
        self.stamps: dict[Path, FileStamp | None] = {}
        """How each file was on the disk when this document last read or wrote it."""
        self.autosave = False
        """Whether it is saved without asking, as the photos of a folder are."""
        self.clips: list[Clip] = []
        """Videos from which references are picked."""
        self.clip_time: float | None = None
        """Where the target is in the first of them, if it is one of its frames."""
        self._past: list[Step] = []
        self._future: list[Step] = []
        self._gesture: object = None

    @property
    def modified(self) -> bool:
        if self.saved is None or self.state != self.saved:
            return True
        return self.state.fill is not None and self.saved.fill is None

    def has_changed_on_disk(self, path: Path) -> bool:
        """Whether another window or program has written there since."""
        return path in self.stamps and file_stamp(path) not in (None, self.stamps[path])

    @property
    def undo_label(self) -> str | None:
        return self._past[-1].label if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1].label if self._future else None

    def edit(self, label: str, state: State, gesture: object = None) -> None:
        """Take one step that can be undone. Successive edits of one `gesture`, such as a drag, are one step."""
        if state == self.state:
            return
        if gesture is None or gesture != self._gesture:
            self._past.append(Step(label, self._remembered(state)))
        self._future.clear()
        self.state, self._gesture = state, gesture

    def amend(self, state: State) -> None:
        """Complete the current step with what the engine made of it."""
        self.state = state

    def retract(self) -> None:
        """Take back the last step, leaving nothing to redo."""
        self.state, self._gesture = self._past.pop().state, None
        self._future.clear()

    def undo(self) -> None:
        self._move(self._past, self._future)

    def redo(self) -> None:
        self._move(self._future, self._past)

    def _move(self, source: list[Step], other: list[Step]) -> None:
        label, state = source.pop()
        other.append(Step(label, self._remembered(state)))
        self.state, self._gesture = state, None

    def _remembered(self, neighbour: State) -> State:
        """A fill that was not applied can be made again, so history does not hold its pixels."""
        applied = [layer.fill for layer in (*neighbour.layers, *self.state.reopened)]
        if self.state.fill in applied or (self.saved and self.state.fill is self.saved.fill):
            return self.state
        return replace(self.state, fill=None)
