"""Keeps the engine's answers in step with the document: solve, carry the steering over, preview, render."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from twinfill.document.fill import Fill, FillKind
from twinfill.document.job import FillJob
from twinfill.document.state import State
from twinfill.document.steering import TiledSteering, reference_of
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.networks.pretrained import MODELS
from twinfill_editor.model.clips import ClipFrames
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.tasks import LatestRequest, Task, describe
from twinfill_editor.model.view import ToolName
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.messages import EngineConfig, FillSummary, Preview, ProposalInfo, ResultLost, Thumbnail
from twinfill_editor.worker.service import Service
from twinfill_editor.worker.solved_fill import SolvedFill

FILL_STEP, REOPEN_STEP = "Fill", "Reopen Fill"
PAUSE_MILLISECONDS = 700
"""When the user has paused for this long, the references are matched to the hole without being asked."""

_fill_ids = itertools.count()


class SolvedJob(NamedTuple):
    job: FillJob
    config: EngineConfig
    summary: FillSummary


class SteeredFill(NamedTuple):
    fill_id: int
    steering: TiledSteering


class FillPictures(NamedTuple):
    job: FillJob | None = None
    newest: Fill | Preview | None = None
    preview: Preview | None = None
    previewed: SteeredFill | None = None
    thumbnails: Mapping[str, Thumbnail] = {}


class ResultModel(QObject):
    """Every answer is kept with the job that it belongs to, so a stale one neither lands nor shows."""

    changed = Signal()

    def __init__(self, session: Session, clips: ClipFrames) -> None:
        super().__init__(session)
        self._session, self._clips = session, clips
        self._job = session.state.job
        self._declined: FillJob | None = None
        self._solved: SolvedJob | None = None
        self._basis: SolvedJob | None = None
        self._pictures = FillPictures()
        self._told: set[str] = set()
        """A missing model is mentioned once, and not at every fill."""
        self._waiting: list[tuple[TiledMask, Callable[[], object]]] = []

        tasks = session.tasks
        self._solving: LatestRequest[FillSummary] = LatestRequest(tasks, self._on_solved, self.fail)
        self._carrying: LatestRequest[TiledSteering] = LatestRequest(tasks, self._on_carried, self.fail)
        self._previewing: LatestRequest[Preview] = LatestRequest(tasks, self._on_previewed, self.fail, patient=True)
        self._rendering: LatestRequest[Fill] = LatestRequest(tasks, self._on_rendered, self.fail)
        self._picturing: LatestRequest[dict[str, Thumbnail]] = LatestRequest(tasks, self._on_pictured, self.fail)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        listen(self._update, self._pause.timeout, session.document_changed, session.engine_changed)
        listen(self._update, session.display_changed, clips.changed)
        session.opened.connect(self._forget)

    @property
    def picture(self) -> Fill | Preview | None:
        """The newest picture of this job's fill, which lags a moment behind the steering."""
        return self._session.state.fill or self._current.newest

    @property
    def preview(self) -> Preview | None:
        return self._current.preview

    @property
    def thumbnails(self) -> Mapping[str, Thumbnail]:
        return self._current.thumbnails

    @property
    def _current(self) -> FillPictures:
        state = self._session.state
        return self._pictures if state.filling and self._pictures.job == state.job else FillPictures(state.job)

    @property
    def summary(self) -> FillSummary | None:
        """Of the job as it is now."""
        solved = self._solved
        return solved.summary if solved and solved[:2] == (self._session.state.job, self._session.config) else None

    @property
    def steered(self) -> SteeredFill | None:
        """The fill that can be looked into and steered, if there is one."""
        state, summary = self._session.state, self.summary
        if (
            summary
            and state.filling
            and not self._clips.is_due
            and (not state.steering or state.steered_for == state.job)
        ):
            return SteeredFill(summary.fill_id, state.steering)
        return None

    @property
    def matching(self) -> bool:
        return self._session.state.filling or self._declined != self._session.state.job

    @property
    def is_waited_for(self) -> bool:
        """Whether something is to be done with the fill that is under way, such as applying it."""
        return bool(self._waiting)

    @property
    def chosen(self) -> ProposalInfo | None:
        return self.summary.proposal(self._session.view.chosen) if self.summary and self.steered else None

    def leading(self, reference: int | None) -> ProposalInfo | None:
        """That reference's proposal in the open fill: the chosen one, or else the most used."""
        proposals = self.summary.proposals if self.summary and self.steered and reference is not None else []
        return next(
            (each for each in (self.chosen, *proposals) if proposals and each and each.reference == reference), None
        )

    def fill(self) -> None:
        self._session.edit(FILL_STEP, self._session.state.with_filling(True))

    def apply(self, then: Callable[[], object] = lambda: None) -> None:
        """Go on once there is no open fill, applying it when it is ready."""
        self.when_settled(lambda: self._apply(then))

    def reopen(self, index: int) -> None:
        session = self._session

        def reopen() -> None:
            if session.state.job.hole:
                session.notify("Fill or clear the painted hole first.")
                return
            state = session.state.reopening(index)
            # A spot fix used no reference, so make it again with them.
            spot = state.fill and state.fill.kind is FillKind.SPOT
            session.edit(REOPEN_STEP, replace(state, fill=None) if spot else state)
            session.set_view(tool=ToolName.BRUSH, hovered_layer=None)

        self.apply(reopen)

    def discard(self) -> None:
        """Stop filling, and go back to the hole."""
        self._stop(lambda state: self._session.document.edit("Discard Fill", state))

    def switch(self, name: str) -> None:
        steering = self._session.state.steering
        on, group = steering.is_off(name), reference_of(name)
        if group != name and group in steering.off and self.summary:
            # One proposal of a reference that is off comes on alone.
            others = {each.name for each in self.summary.proposals if each.answers_to(group)}
            steering = replace(steering, off=steering.off - {group} | others)
        self._session.steer("Switch On" if on else "Switch Off", steering.switched(name, on))

    def solo(self, name: str) -> None:
        """Or end the solo, if it is this proposal's."""
        steering = self._session.state.steering
        self._session.steer("Solo", steering.soloed(None if steering.solo == name else name))

    def owns(self, task: Task) -> bool:
        steps = self._solving, self._carrying, self._rendering
        return any(step.task is task for step in steps) or self._clips.owns(task)

    def when_settled(self, action: Callable[[], object]) -> None:
        """Act once the fill that is under way has its full-size pixels, unless the hole changes first."""
        state = self._session.state
        if state.filling and state.fill is None:
            self._waiting.append((state.job.hole, action))
        else:
            action()

    def fail(self, error: Exception) -> None:
        session = self._session
        if isinstance(error, ResultLost):
            self._solved = None
            self._solving.drop()
            self._publish()
        elif not session.state.filling:
            self._declined = session.state.job
            self._publish()
        else:
            if session.state.fill is None:
                self._stop(session.document.amend)
            session.complain(f"The fill failed: {describe(error)}")

    def _stop(self, record: Callable[[State], None]) -> None:
        document = self._session.document
        if document.undo_label in (FILL_STEP, REOPEN_STEP):
            document.retract()
        else:
            record(document.state.with_filling(False))
        self._declined = document.state.job
        self._session.document_changed.emit()

    def _apply(self, then: Callable[[], object]) -> None:
        try:
            if self._session.state.filling:
                self._session.edit("Apply Fill", self._session.state.applied())
                self._session.reset_view()
        except InputError as error:
            self._session.complain(error)
        else:
            then()

    def _forget(self) -> None:
        self._solved = self._basis = self._declined = None
        self._solving.drop()

    def _publish(self) -> None:
        self._update()
        self.changed.emit()

    def _update(self) -> None:
        state = self._session.state
        if state.job != self._job:
            self._job, self._declined = state.job, None
            self._pause.start()
        self._pictures = self._current._replace(newest=self.picture)
        self._ask_to_solve(state)
        self._ask_to_carry(state)
        self._ask_for_pictures(state)
        self._waiting = [(hole, action) for hole, action in self._waiting if hole == state.job.hole and state.filling]

    def _ask_to_solve(self, state: State) -> None:
        session, job, config = self._session, state.job, self._session.config
        if not state.steering:
            self._basis = None
        elif self._solved and self._solved.job == state.steered_for:
            self._basis = self._solved
        if self._solved and self._solved.job.target.photo is not job.target.photo:
            self._solved = None
        idle = not (self._declined == job or self._pause.isActive())
        if self.summary or self._clips.is_due or not (state.filling or (idle and job.hole and job.references)):
            self._solving.drop()
            return
        self._solved = None
        basis = self._basis.summary.fill_id if self._basis else None
        fill_id = basis if self._basis and self._basis[:2] == (job, config) else next(_fill_ids)
        self._solving.ask((job, config), "", session.request(Service.solve, config, job, fill_id, basis))
        if (task := self._solving.task) and bool(task.stage) != state.filling:
            task.stage = ("Filling" if session.status else "Starting the engine") if state.filling else ""
            session.tasks.changed.emit()

    def _ask_to_carry(self, state: State) -> None:
        summary = self.summary
        if summary is None or not state.filling or not state.steering or self.steered:
            self._carrying.drop()
            return
        basis = self._basis.summary.fill_id if self._basis and self._basis.job == state.steered_for else None
        asked = self._session.config, summary.fill_id, basis, state.steered_for, state.steering
        self._carrying.ask(asked, "Keeping your steering", self._session.request(Service.carry, *asked))

    def _ask_for_pictures(self, state: State) -> None:
        steered, request, display = self.steered, self._session.request, self._session.display
        if steered is None:
            for pictures in (self._previewing, self._rendering, self._picturing):
                pictures.drop()
            return
        screen = display.screen_profile

        def render(task: TaskContext) -> Fill:
            fill = request(SolvedFill.render, *steered)(task)
            display.prepare(state.job.target.photo, [fill])
            return fill

        self._previewing.ask(steered, "", request(SolvedFill.preview, *steered, screen))
        if state.fill is None and self._pictures.previewed == steered:
            self._rendering.ask(steered, "Rendering at full size", render)
        else:
            self._rendering.drop()
        if state.fill is None:
            self._picturing.drop()
        else:
            self._picturing.ask((steered, screen), "", request(SolvedFill.thumbnails, *steered, screen))

    def _on_solved(self, question: tuple[FillJob, EngineConfig], summary: FillSummary) -> None:
        self._solved = SolvedJob(*question, summary)
        self._publish()

    def _on_carried(self, question: object, steering: TiledSteering) -> None:
        state = self._session.state
        self._session.amend(state.with_steering(steering))
        if len(steering) < len(state.steering):
            how_much = "Some of your steering" if steering else "Your steering"
            self._session.notify(f"{how_much} was cleared, because the proposals have changed.")

    def _on_previewed(self, steered: SteeredFill, preview: Preview) -> None:
        session, first = self._session, self.preview is None
        self._pictures = self._current._replace(newest=preview, preview=preview, previewed=steered)
        if first and self.summary and (notes := [note for note in self.summary.notes if note not in self._told]):
            self._told |= {note for note in notes if any(spec.title in note for spec in MODELS)}
            session.notify("\n".join(notes))
        if session.view.chosen not in preview.shares:
            session.set_view(chosen=max(preview.shares, key=preview.shares.__getitem__))
        self._publish()

    def _on_rendered(self, steered: SteeredFill, fill: Fill) -> None:
        self._session.amend(self._session.state.with_fill(fill))
        waiting, self._waiting = self._waiting, []
        for _, action in waiting:
            self.when_settled(action)

    def _on_pictured(self, question: object, thumbnails: dict[str, Thumbnail]) -> None:
        self._pictures = self._current._replace(thumbnails=thumbnails)
        self.changed.emit()
