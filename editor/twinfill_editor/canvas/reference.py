"""A reference, shown beside the target."""

from PySide6.QtCore import QPointF

from twinfill_editor.canvas.drawing import Drawing
from twinfill_editor.canvas.surface import Surface
from twinfill_editor.canvas.target import draw_matches, draw_pins
from twinfill_editor.filler import Filler
from twinfill_editor.session import Session
from twinfill_editor.tools.toolbox import Toolbox


class ReferencePane(Surface):
    def __init__(self, session: Session, filler: Filler, toolbox: Toolbox) -> None:
        super().__init__(session, toolbox)
        self._filler = filler
        self.setAccessibleName("Reference photo")

    @property
    def reference(self) -> int:
        return self._session.reference or 0

    def draw(self, drawing: Drawing) -> None:
        session, index, outline = self._session, self._session.reference, self._filler.outline
        if index is None:
            return
        shot = session.state.shot(index)
        drawing.photo(session.display, shot.photo)
        for stencil, colour in self._toolbox.stencils(index):
            drawing.stencil(stencil, colour)
        if outline and session.look.matches:
            draw_matches(drawing, outline.references[index], outline.references[index].reference_points)
        draw_pins(drawing, self._toolbox, index, shot.pins)
        drawing.caption(f"Ref {index + 1} · {shot.photo.name}", QPointF(10, 10))
