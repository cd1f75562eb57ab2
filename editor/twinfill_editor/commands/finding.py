"""Empty the Scene, Select All People and Swap: the engine outlines objects or heads for the user to choose."""

from dataclasses import replace
from functools import partial

from twinfill.networks.pretrained import DETR, MODELS, SAM2
from twinfill_editor.context import AppContext
from twinfill_editor.model.session import listen
from twinfill_editor.model.tasks import Lane, LatestRequest
from twinfill_editor.model.view import ToolName
from twinfill_editor.worker.found import FoundObject
from twinfill_editor.worker.service import Service

LOOKING_FOR_PEOPLE = "Looking for people", "Nobody was found."
LOOKING_FOR_MOVERS = "Finding what moved", "Nothing has moved between the shots."


class Finding:
    def __init__(self, context: AppContext) -> None:
        self._session, self._found, self._downloads = context.session, context.found, context.downloads
        self._retouching = context.retouching
        self._heads: LatestRequest[list[FoundObject]] = LatestRequest(
            context.session.tasks, self._on_heads, self._on_no_heads
        )
        self._takes: LatestRequest[None] = LatestRequest(context.session.tasks, lambda *_: None, lambda _: None)
        listen(self._find_heads, context.session.document_changed, context.session.view_changed)

    def empty_scene(self) -> None:
        if self._session.state.job.references:
            self._start("Empty the Scene", people=False)
        else:
            message = "Add another shot of the scene, to tell what moved. Or, from this photo alone:"
            self._session.offered.emit(message, "Select All People", self.select_people)

    def select_people(self) -> None:
        self._start("Select All People", people=True)

    def swap(self) -> None:
        session = self._session
        session.edit_job("Swap Mode", swap=True)
        if not session.state.job.hole:
            self._downloads.when_offered(self._choose_people, *MODELS)

    def _choose_people(self) -> None:
        if self._session.state.job.swap and not self._session.missing_models:
            self._session.use_tool(ToolName.CHOOSE)

    def _find_heads(self) -> None:
        session, job = self._session, self._session.state.job
        if not (job.swap and session.view.tool is ToolName.CHOOSE):
            self._heads.drop()
        elif not self._found.objects:
            find = session.request(Service.find_heads, session.config, job.target)
            self._heads.ask(job.target.key, "Looking for people", find)
        if heads := self._found.objects if job.swap and not job.hole else []:
            # Most of the first person's wait is the same for everyone, and can pass while the user chooses one.
            first = replace(job, hole=heads[0].mask)
            self._takes.ask(first, "", session.request(Service.prepare, session.config, first))
        else:
            self._takes.drop()

    def _on_heads(self, asked: object, heads: list[FoundObject]) -> None:
        self._found.show(heads)
        self._find_heads()
        if not heads:
            self._session.notify("Nobody was found. Paint over what you want to swap.")
            self._session.use_tool(ToolName.BRUSH)

    def _on_no_heads(self, error: Exception) -> None:
        self._session.use_tool(ToolName.BRUSH)
        self._downloads.recover(self._choose_people, error)

    def _start(self, label: str, *, people: bool) -> None:
        find = partial(self._find, label, people=people)
        self._downloads.when_offered(lambda: self._retouching.when_done(find), DETR, SAM2)

    def _find(self, label: str, *, people: bool) -> None:
        session, job = self._session, self._session.state.job
        stage, nothing = LOOKING_FOR_PEOPLE if people else LOOKING_FOR_MOVERS

        def found(outcome: tuple[list[FoundObject], tuple[str, ...]]) -> None:
            (objects, notes), now = outcome, session.state.job.target
            if (now.key, now.fills) != (job.target.key, job.target.fills):
                return
            if not objects:
                session.notify("\n".join([nothing, *notes]))
                return
            gesture = object()
            session.edit_job(label, gesture, swap=False)
            self._found.show(objects)
            removed = [each for each in objects if each.removed]
            session.edit_job(label, gesture, hole=self._found.hole_with(removed, removed))
            session.use_tool(ToolName.CHOOSE)
            kept = len(objects) - len(removed)
            advice = f"{len(removed)} to remove, {kept} to keep. Click any to change, then press Enter."
            session.notify("\n".join([advice, *notes]))

        if session.is_open:
            find = session.request(Service.find_objects, session.config, job, people)
            failed = partial(self._downloads.recover, partial(self._find, label, people=people))
            session.tasks.run(Lane.ENGINE, stage, find, found, failed)
