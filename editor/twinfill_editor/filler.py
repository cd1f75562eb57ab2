"""Keeps the engine's answers in step with the document: solve, carry the steering over, preview, render."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from twinfill.document.choices import Choices
from twinfill.document.fill import Fill
from twinfill.document.state import Job, State
from twinfill.errors import InputError
from twinfill_editor.engine.answers import Outline, Preview, ProposalInfo, ResultLost, Setup, Thumbnail
from twinfill_editor.engine.service import Service
from twinfill_editor.engine.watch import Watch
from twinfill_editor.session import Session
from twinfill_editor.tasks import Latest, Task, describe

FILL_STEP = "Fill"
PAUSE_MILLISECONDS = 700
"""When the user has paused for this long, the references are matched to the hole without being asked."""

_tokens = itertools.count()


class Solved(NamedTuple):
    job: Job
    setup: Setup
    outline: Outline


class Steered(NamedTuple):
    token: int
    choices: Choices


class Filler(QObject):
    """Every answer is asked for under the job and the choices it belongs to, so a stale one never lands."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._job = session.state.job
        self._declined = False
        self._solved: Solved | None = None
        self._basis: Solved | None = None
        self._previewed: Steered | None = None
        self._waiting: list[tuple[Job, Callable[[], object]]] = []
        self.picture: Fill | Preview | None = None
        """The newest picture of this job's fill, which lags a moment behind the steering."""
        self.preview: Preview | None = None
        self.thumbnails: dict[str, Thumbnail] = {}

        tasks = session.tasks
        self._solving: Latest[Outline] = Latest(tasks, self._on_solved, self.fail)
        self._carrying: Latest[Choices] = Latest(tasks, self._on_carried, self.fail)
        self._previewing: Latest[Preview] = Latest(tasks, self._on_previewed, self.fail, patient=True)
        self._rendering: Latest[Fill] = Latest(tasks, self._on_rendered, self.fail)
        self._picturing: Latest[dict[str, Thumbnail]] = Latest(tasks, self._on_pictured, self.fail)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(session.changed)
        session.changed.connect(self._update)

    @property
    def outline(self) -> Outline | None:
        """Of the job as it is now."""
        solved = self._solved
        return solved.outline if solved and solved[:2] == (self._session.state.job, self._session.setup) else None

    @property
    def steered(self) -> Steered | None:
        """The fill that can be looked into and steered, if there is one."""
        state, outline = self._session.state, self.outline
        if outline and state.filling and (not state.choices or state.chosen_for == state.job):
            return Steered(outline.token, state.choices)
        return None

    @property
    def matching(self) -> bool:
        return self._session.state.filling or not self._declined

    @property
    def chosen(self) -> ProposalInfo | None:
        return self.outline.proposal(self._session.look.chosen) if self.outline and self.steered else None

    def fill(self) -> None:
        self._session.edit(FILL_STEP, self._session.state.with_filling(True))

    def apply(self) -> None:
        self.when_settled(self._apply)

    def discard(self) -> None:
        """Stop filling, and go back to the hole."""
        self._stop(lambda state: self._session.document.edit("Discard Fill", state))

    def switch(self, name: str) -> None:
        choices = self._session.state.choices
        on = name in choices.off
        self._session.steer("Switch On" if on else "Switch Off", choices.switched(name, on))

    def solo(self, name: str) -> None:
        """Or end the solo, if it is this proposal's."""
        choices = self._session.state.choices
        self._session.steer("Solo", choices.soloed(None if choices.solo == name else name))

    def owns(self, task: Task) -> bool:
        return any(step.task is task for step in (self._solving, self._carrying, self._rendering))

    def when_settled(self, action: Callable[[], object]) -> None:
        """Act once the fill that is under way has its full-size pixels, unless the hole changes first."""
        state = self._session.state
        if state.filling and state.fill is None:
            self._waiting.append((state.job, action))
        else:
            action()

    def fail(self, error: Exception) -> None:
        session = self._session
        if isinstance(error, ResultLost):
            self._solved = None
            self._solving.drop()
            session.changed.emit()
        elif not session.state.filling:
            self._declined = True
            session.changed.emit()
        else:
            if session.state.fill is None:
                self._stop(session.document.amend)
            session.complain(f"The fill failed: {describe(error)}")

    def _stop(self, record: Callable[[State], None]) -> None:
        document = self._session.document
        if document.undo_label == FILL_STEP:
            document.retract()
        else:
            record(document.state.with_filling(False))
        self._declined = True
        self._session.changed.emit()

    def _apply(self) -> None:
        try:
            self._session.edit("Apply Fill", self._session.state.applied())
        except InputError as error:
            self._session.complain(error)
        else:
            self._session.reset_look()

    def _update(self) -> None:
        state = self._session.state
        if state.job != self._job or not state.filling:
            self.picture, self.preview, self._previewed, self.thumbnails = None, None, None, {}
        if state.job != self._job:
            self._job, self._declined = state.job, False
            self._pause.start()
        self.picture = state.fill or self.picture
        self._ask_to_solve(state)
        self._ask_to_carry(state)
        self._ask_for_pictures(state)
        self._waiting = [(job, action) for job, action in self._waiting if job == state.job and state.filling]

    def _ask_to_solve(self, state: State) -> None:
        session, job, setup = self._session, state.job, self._session.setup
        if not state.choices:
            self._basis = None
        elif self._solved and self._solved.job == state.chosen_for:
            self._basis = self._solved
        if self._solved and self._solved.job.target.photo is not job.target.photo:
            self._solved = None
        idle = not (self._declined or self._pause.isActive())
        if self.outline or not (state.filling or (idle and job.hole and job.references)):
            self._solving.drop()
            return
        self._solved = None
        basis = self._basis.outline.token if self._basis else None
        token = basis if self._basis and self._basis[:2] == (job, setup) else next(_tokens)

        def solve(watch: Watch) -> Outline:
            return session.engine.call(watch, Service.solve, setup, session.courier.job(job), token, basis)

        self._solving.ask((job, setup), "", solve)
        if (task := self._solving.task) and bool(task.stage) != state.filling:
            task.stage = ("Filling" if session.devices else "Starting the engine") if state.filling else ""
            session.tasks.changed.emit()

    def _ask_to_carry(self, state: State) -> None:
        outline, call = self.outline, self._session.engine.call
        if outline is None or not state.filling or self.steered:
            self._carrying.drop()
            return
        basis = self._basis.outline.token if self._basis and self._basis.job == state.chosen_for else None
        asked = outline.token, basis, state.choices, state.job.hole.size
        self._carrying.ask(asked, "Keeping your steering", lambda watch: call(watch, Service.carry, *asked))

    def _ask_for_pictures(self, state: State) -> None:
        steered, call, display = self.steered, self._session.engine.call, self._session.display
        if steered is None:
            for pictures in (self._previewing, self._rendering, self._picturing):
                pictures.drop()
            return
        screen = display.screen_profile

        def render(watch: Watch) -> Fill:
            fill = call(watch, Service.render, *steered)
            display.prepare(state.job.target.photo, [fill])
            return fill

        self._previewing.ask(steered, "", lambda watch: call(watch, Service.preview, *steered, screen))
        if state.fill is None and self._previewed == steered:
            self._rendering.ask(steered, "Rendering at full size", render)
        else:
            self._rendering.drop()
        if state.fill is None:
            self._picturing.drop()
        else:
            self._picturing.ask((steered, screen), "", lambda watch: call(watch, Service.thumbnails, *steered, screen))

    def _on_solved(self, question: tuple[Job, Setup], outline: Outline) -> None:
        self._solved = Solved(*question, outline)
        self._session.changed.emit()

    def _on_carried(self, question: object, choices: Choices) -> None:
        state = self._session.state
        self._session.amend(state.with_choices(choices))
        if len(choices) < len(state.choices):
            how_much = "Some of your steering" if choices else "Your steering"
            self._session.notify(f"{how_much} was cleared, because the proposals have changed.")

    def _on_previewed(self, steered: Steered, preview: Preview) -> None:
        session, first = self._session, self.preview is None
        self._previewed, self.preview, self.picture = steered, preview, preview
        if first and self.outline and self.outline.notes:
            session.notify("\n".join(self.outline.notes))
        if session.look.chosen not in preview.shares:
            session.set_look(chosen=max(preview.shares, key=preview.shares.__getitem__))
        else:
            session.changed.emit()

    def _on_rendered(self, steered: Steered, fill: Fill) -> None:
        self._session.amend(self._session.state.with_fill(fill))
        while self._waiting:
            self._waiting.pop(0)[1]()

    def _on_pictured(self, question: object, thumbnails: dict[str, Thumbnail]) -> None:
        self.thumbnails = thumbnails
        self._session.changed.emit()
