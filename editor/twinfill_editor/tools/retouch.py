"""Brushes whose strokes become fills on release: spot fix, restore, clone and heal."""

from dataclasses import dataclass
from functools import reduce

from PySide6.QtCore import QPointF, QRect

from twinfill.document.job import MAX_FEATHER, FillLayer, FillSettings, Shot
from twinfill.document.retouching import StrokeCrop, clone, restore
from twinfill.document.shapes import with_stroke
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point
from twinfill_editor.model.retouching import QueuedStroke, Retouch, RetouchQueue
from twinfill_editor.model.session import Session
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.brush import Brush, around
from twinfill_editor.tools.layers import MaskLayer
from twinfill_editor.tools.tool import Pointer
from twinfill_editor.widgets.painter import CanvasPainter, path_of
from twinfill_editor.widgets.viewport import Viewport
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.service import Service

SPOT_CONTEXT = 2
MIN_SPOT_MARGIN, MAX_SPOT_MARGIN = 64, 768
"""A spot fix copies from within twice its own size, and within these pixels. Farther finds more, and takes longer."""
CROSSHAIR = 7


class QueuedLayer(MaskLayer):
    """The strokes that wait for their turn."""

    colour = (70, 160, 255)

    def __init__(self, session: Session, queue: RetouchQueue) -> None:
        super().__init__(session)
        self.queue = queue

    def read(self, reference: int | None) -> TiledMask:
        nothing = TiledMask(self._session.state.job.hole.size)
        return reduce(TiledMask.__or__, (stroke.mask for stroke in self.queue.strokes), nothing)


class RetouchBrush(Brush):
    def __init__(self, session: Session, name: ToolName, layer: QueuedLayer) -> None:
        super().__init__(session, name.value, layer)
        self._queue = layer.queue

    def retouch(self, mask: TiledMask, feather: int) -> Retouch:
        raise NotImplementedError

    def shape(self, swept: TiledMask) -> TiledMask:
        return swept

    def press(self, pointer: Pointer) -> QRect:
        return QRect() if pointer.erase else super().press(pointer)

    def release(self, first: Pointer, last: Pointer, *, click: bool) -> None:
        pending, self.pending = self.pending, None
        if pending and pending.swept:
            view = self._session.view
            mask, feather = self.shape(pending.swept), min(round(view.softness / 100 * view.brush / 2), MAX_FEATHER)
            self._queue.add(QueuedStroke(self._label, mask, self.retouch(mask, feather)))


class SpotBrush(RetouchBrush):
    def shape(self, swept: TiledMask) -> TiledMask:
        return with_stroke(TiledMask(swept.size), swept, self._session.view.brush)

    def retouch(self, mask: TiledMask, feather: int) -> Retouch:
        session, margin = self._session, min(max(SPOT_CONTEXT * max(mask.box.size), MIN_SPOT_MARGIN), MAX_SPOT_MARGIN)

        def fill(target: Shot, task: TaskContext) -> FillLayer:
            crop = StrokeCrop.around(target, mask, margin)
            return FillLayer(
                session.request(Service.fill_spot, session.config, crop, target.exclude)(task), FillSettings(mask)
            )

        return fill


class RestoreBrush(RetouchBrush):
    shows_result = True

    def retouch(self, mask: TiledMask, feather: int) -> Retouch:
        return lambda target, task: FillLayer(restore(target, mask, feather))

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        if self.pending and reference is None:
            canvas.photo_through(self.pending.swept, self._session.display, self._session.state.job.target.photo)


@dataclass
class CloneSource:
    """Shared by clone and heal. After the first stroke it moves with the brush."""

    key: str | None = None
    """Of the shot in which it was chosen."""
    point: Point = (0, 0)
    offset: tuple[int, int] | None = None

    def offset_from(self, point: Point) -> tuple[int, int]:
        return self.offset or (round(self.point[0] - point[0]), round(self.point[1] - point[1]))


class CloneBrush(RetouchBrush):
    shows_result = True

    def __init__(self, session: Session, name: ToolName, layer: QueuedLayer, source: CloneSource) -> None:
        super().__init__(session, name, layer)
        self._source, self._heal = source, name is ToolName.HEAL

    def press(self, pointer: Pointer) -> QRect:
        source = self._source
        if pointer.erase:
            source.key, source.point, source.offset = self._session.state.job.target.key, pointer.point, None
        elif not self._has_source:
            self._session.notify("First Alt-click, or right-click, the place to copy from.")
        else:
            source.offset = source.offset_from(pointer.point)
            super().press(pointer)
        return pointer.pane

    def retouch(self, mask: TiledMask, feather: int) -> Retouch:
        offset = self._source.offset_from((0, 0))
        return lambda target, task: FillLayer(clone(target, mask, feather, offset, heal=self._heal))

    def mark(self, viewport: Viewport, position: QPointF) -> QRect:
        ring = super().mark(viewport, position)
        return ring | around(self._source_at(viewport, position), CROSSHAIR) if self._has_source else ring

    def draw(self, canvas: CanvasPainter, position: QPointF, *, erasing: bool) -> None:
        super().draw(canvas, position, erasing=erasing)
        if self._has_source:
            centre, arms = self._source_at(canvas.viewport, position), (QPointF(CROSSHAIR, 0), QPointF(0, CROSSHAIR))
            canvas.outline(path_of((centre - arm, centre + arm) for arm in arms))

    def draw_marks(self, canvas: CanvasPainter, reference: int | None) -> None:
        if self.pending and self._source.offset and reference is None:
            state = self._session.state
            photo, display = state.job.target.photo, self._session.display
            canvas.photo_through(self.pending.swept, display, photo, state.fills, self._source.offset)

    @property
    def _has_source(self) -> bool:
        return self._source.key == self._session.state.job.target.key

    def _source_at(self, viewport: Viewport, position: QPointF) -> QPointF:
        return position + QPointF(*self._source.offset_from(viewport.to_photo(position))) * viewport.scale
