"""A reference, shown beside the target."""

from PySide6.QtCore import QPointF

from twinfill_editor.canvas.target import draw_matches, draw_pins
from twinfill_editor.canvas.tool_pane import ToolPane
from twinfill_editor.context import AppContext
from twinfill_editor.widgets.painter import CanvasPainter


class ReferencePane(ToolPane):
    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self.setAccessibleName("Reference photo")

    @property
    def reference(self) -> int:
        return self._session.reference or 0

    def draw(self, canvas: CanvasPainter) -> None:
        session, index, summary = self._session, self._session.reference, self._result.summary
        if index is None:
            return
        shot = session.state.shot(index)
        canvas.photo(session.display, shot.photo)
        self._draw_masks(canvas)
        if summary and session.view.matches:
            draw_matches(canvas, summary.references[index], summary.references[index].reference_points)
        draw_pins(canvas, self._toolbox, index, shot.pins)
        if self._toolbox.masks(index)[0].mask:
            canvas.caption("Purple is set aside. Paint or erase it with X, or click with W.", QPointF(10, 38))
        canvas.caption(f"Ref {index + 1} · {shot.photo.name}", QPointF(10, 10))
