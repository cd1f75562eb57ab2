"""Looking into a fill: the picture that the lens lays over it, and which proposal is used at a spot."""

from PySide6.QtCore import QObject

from twinfill.imaging.boxes import Point, Tile
from twinfill_editor.engine.answers import Lens
from twinfill_editor.engine.service import Service
from twinfill_editor.filler import Filler
from twinfill_editor.session import Session
from twinfill_editor.tasks import Latest

SIDES = (512, 1024, 2048, 4096)
"""The sizes at which overlays are asked for, so that zooming seldom asks again."""
HOVER_SIDE = 512

Subject = tuple[int, Lens, str | None]


class Inspector(QObject):
    def __init__(self, session: Session, filler: Filler) -> None:
        super().__init__(session)
        self._session, self._filler = session, filler
        self._zoom = 1.0
        self._subject: Subject | None = None
        self.overlay: list[Tile] = []
        self._drawing: Latest[list[Tile]] = Latest(session.tasks, self._on_drawn, filler.fail, patient=True)
        self._picking: Latest[str | None] = Latest(session.tasks, self._on_picked, filler.fail)
        session.changed.connect(self._update)

    @property
    def lens(self) -> Lens:
        """The one in effect: hovering over a card overrules the user's choice."""
        return self._subject[1] if self._subject else Lens.RESULT

    def set_zoom(self, zoom: float) -> None:
        self._zoom = zoom
        self._update()

    def pick(self, point: Point) -> None:
        if steered := self._filler.steered:
            call = self._session.engine.call
            self._picking.drop()
            self._picking.ask(steered, "", lambda watch: call(watch, Service.proposal_at, *steered, point))

    def _update(self) -> None:
        session, steered, subject = self._session, self._filler.steered, self._wanted()
        if subject != self._subject:
            self._subject, self.overlay = subject, []
            self._drawing.drop()
        if steered is None:
            self._picking.drop()
        elif subject is not None:
            needed = max(session.state.job.hole.box.size) * min(self._zoom, 1)
            side = HOVER_SIDE if subject[1] is Lens.USE else next((s for s in SIDES if s >= needed), SIDES[-1])
            asked = *steered, *subject[1:], side, session.display.screen_profile
            self._drawing.ask(asked, "", lambda watch: session.engine.call(watch, Service.overlay, *asked))

    def _wanted(self) -> Subject | None:
        look, outline, chosen = self._session.look, self._filler.outline, self._filler.chosen
        if outline is None or chosen is None:
            return None
        if look.lens is Lens.RESULT:
            return (outline.token, Lens.USE, look.hovered) if outline.proposal(look.hovered) else None
        if look.hovered != chosen.name and outline.proposal(look.hovered):
            return outline.token, Lens.USE, look.hovered
        return outline.token, look.lens, chosen.name if look.lens.of_one_proposal else None

    def _on_drawn(self, question: object, tiles: list[Tile]) -> None:
        self.overlay = tiles
        self._session.changed.emit()

    def _on_picked(self, question: object, name: str | None) -> None:
        if name is not None:
            self._session.set_look(chosen=name)
