"""Selecting an object with a click or a box: for the hole, with its shadow, or on a reference, to set it aside."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QRect

from twinfill.document.job import FillJob
from twinfill.document.state import State
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point
from twinfill.networks.pretrained import SAM2
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane, LatestRequest
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.downloads import Downloads
from twinfill_editor.tools.layers import MaskLayer
from twinfill_editor.tools.outlines import OutlineTool
from twinfill_editor.tools.tool import EVERYWHERE, Pointer
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.selection import Prompt, Selection
from twinfill_editor.worker.service import Service


@dataclass(frozen=True, eq=False)
class Selected:
    """The last selection, for as long as a smaller or larger outline can take its place."""

    selection: Selection
    index: int
    pointer: Pointer
    before: State
    after: FillJob | None = None


class ObjectTool(OutlineTool):
    works_on_references = True

    def __init__(
        self, session: Session, downloads: Downloads, layers: tuple[MaskLayer, MaskLayer], redraw: Callable[[], object]
    ) -> None:
        """`layers` are the target's and a reference's."""
        super().__init__(session)
        self._downloads, self._layers, self._redraw = downloads, layers, redraw
        self._pointer: Pointer | None = None
        self._preview: tuple[int | None, Selection] | None = None
        self._previewing: LatestRequest[Selection] = LatestRequest(
            session.tasks, self._on_previewed, lambda _: None, patient=True
        )
        self._last: Selected | None = None
        session.opened.connect(self._forget)

    def can_resize(self, step: int) -> bool:
        last = self._last
        return bool(
            last and last.after == self._session.state.job and 0 <= last.index + step < len(last.selection.logits)
        )

    def resize(self, step: int) -> None:
        if self._last and self.can_resize(step):
            self._take(replace(self._last, index=self._last.index + step))

    def hover(self, pointer: Pointer | None) -> QRect:
        self._pointer = pointer if pointer and pointer.is_on_photo else None
        if self._pointer is None:
            shown, self._preview = self._preview, None
            return EVERYWHERE if shown else QRect()
        if SAM2 not in self._session.missing_models:
            stage = "" if self._preview else "Looking at the photo"  # The first takes seconds.
            self._previewing.ask(self._pointer, stage, self._request(self._pointer, self._pointer.point))
        return QRect()

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        if self._preview and self._preview[0] == reference and not self._trail:
            canvas.lines([*each.tolist(), each[0]] for each in self._preview[1].contours())

    def finish(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        if not click or first.is_on_photo:
            self._select(first, *([first.point] if click else [first.point, last.point]))

    def _request(self, pointer: Pointer, *points: Point) -> Callable[[TaskContext], Selection]:
        session, prompt = self._session, Prompt(points, pointer.viewport.box_under(pointer.pane))
        shot = session.state.shot(pointer.reference)
        photo = shot if pointer.reference is None else shot.photo.without_file()
        return session.request(Service.select, session.config, photo, prompt)

    def _on_previewed(self, asked: Pointer, selection: Selection) -> None:
        if self._pointer and self._session.view.tool is ToolName.OBJECT:
            self._preview = asked.reference, selection
            self._redraw()
            self.hover(self._pointer)

    def _select(self, pointer: Pointer, *points: Point) -> None:
        session, photos = self._session, _photos(self._session.state.job)

        def selected(selection: Selection) -> None:
            if _photos(session.state.job) == photos:
                self._take(Selected(selection, selection.likeliest, pointer, session.state), again=False)

        def again() -> None:
            if _photos(session.state.job) == photos:
                self._select(pointer, *points)

        failed = partial(self._downloads.recover, again)
        session.tasks.run(Lane.ENGINE, "Selecting the object", self._request(pointer, *points), selected, failed)

    def _take(self, selected: Selected, *, again: bool = True) -> None:
        """All the outlines of one selection, and its shadow, are one step to undo."""
        session, pointer, job = self._session, selected.pointer, self._session.state.job
        layer, margin = self._layers[pointer.reference is not None], session.view.object_margin

        def outlined(region: TiledMask) -> None:
            if _photos(session.state.job) != _photos(job) or (again and session.state.job != job):
                return
            if not region:
                session.notify("No object was found there. Drag a box around it instead.")
            before = selected.before if again else session.state
            state = layer.painted(before, pointer.reference, region, erase=pointer.erase)
            session.edit(
                "Select Object", state.with_filling(session.state.filling and bool(state.job.hole)), selected.selection
            )
            self._last = replace(selected, before=before, after=session.state.job)
            self._redraw()
            if region and job.references and pointer.reference is None and not (pointer.erase or job.swap):
                find = session.request(Service.find_shadow, session.config, replace(job, hole=region))
                session.run(Lane.ENGINE, "Looking for its shadow", find, partial(self._add_shadow, self._last, region))

        def outline(task: TaskContext) -> TiledMask:
            return selected.selection.mask(selected.index, pointer.viewport.photo, margin)

        session.run(Lane.ENGINE, "Selecting the object", outline, outlined)

    def _add_shadow(self, selected: Selected, region: TiledMask, shadow: TiledMask) -> None:
        session, job = self._session, self._session.state.job
        replaced = self._last is not selected and self._last and self._last.selection is selected.selection
        if selected.after and _photos(job) == _photos(selected.after) and not replaced and not region - job.hole:
            session.edit_job("Select Object", selected.selection, hole=job.hole | shadow)
            if self._last is selected and selected.after == job:
                self._last = replace(selected, after=session.state.job)
                self._redraw()

    def _forget(self) -> None:
        self._pointer = self._preview = self._last = None
        self._previewing.drop()


def _photos(job: FillJob) -> object:
    return job.target.fills, [shot.key for shot in (job.target, *job.references)]
