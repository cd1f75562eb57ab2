"""Looking into a fill: the picture that the view mode lays over it, and which proposal is used at a spot."""

from PySide6.QtCore import QObject, Signal

from twinfill.imaging.boxes import Point, Tile
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.tasks import LatestRequest
from twinfill_editor.worker.messages import ViewMode
from twinfill_editor.worker.solved_fill import SolvedFill

SIDES = (512, 1024, 2048, 4096)
"""The sizes at which overlays are asked for, so that zooming seldom asks again."""
HOVER_SIDE = 512

OverlayKey = tuple[int, ViewMode, str | None]


class OverlayModel(QObject):
    changed = Signal()

    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session)
        self._session, self._result = session, result
        self._zoom = 1.0
        self._key: OverlayKey | None = None
        self._tiles: list[Tile] = []
        self._drawing: LatestRequest[list[Tile]] = LatestRequest(
            session.tasks, self._on_drawn, result.fail, patient=True
        )
        self._picking: LatestRequest[str | None] = LatestRequest(session.tasks, self._on_picked, result.fail)
        listen(self._update, session.document_changed, session.view_changed, session.display_changed, result.changed)

    @property
    def mode(self) -> ViewMode:
        """The one in effect: hovering over a card overrules the user's choice."""
        return key[1] if (key := self._wanted()) else ViewMode.RESULT

    @property
    def tiles(self) -> list[Tile]:
        return self._tiles if self._key == self._wanted() else []

    def set_zoom(self, zoom: float) -> None:
        self._zoom = zoom
        self._update()

    def pick(self, point: Point) -> None:
        if steered := self._result.steered:
            self._picking.drop()
            self._picking.ask(steered, "", self._session.request(SolvedFill.proposal_at, *steered, point))

    def _update(self) -> None:
        session, steered, key = self._session, self._result.steered, self._wanted()
        if key != self._key:
            self._key, self._tiles = key, []
            self._drawing.drop()
        if steered is None:
            self._picking.drop()
        elif key is not None:
            needed = max(session.state.job.hole.box.size) * min(self._zoom, 1)
            side = HOVER_SIDE if key[1] is ViewMode.USE else next((s for s in SIDES if s >= needed), SIDES[-1])
            asked = *steered, *key[1:], side, session.display.screen_profile
            self._drawing.ask(asked, "", session.request(SolvedFill.overlay, *asked))

    def _wanted(self) -> OverlayKey | None:
        view, summary, chosen = self._session.view, self._result.summary, self._result.chosen
        if summary is None or chosen is None:
            return None
        hovering = any(each.answers_to(view.hovered) for each in summary.proposals)
        if hovering and (view.mode is ViewMode.RESULT or view.hovered != chosen.name):
            return summary.fill_id, ViewMode.USE, view.hovered
        if view.mode is ViewMode.RESULT:
            return None
        return summary.fill_id, view.mode, chosen.name if view.mode.of_one_proposal else None

    def _on_drawn(self, question: object, tiles: list[Tile]) -> None:
        self._tiles = tiles
        self._update()
        self.changed.emit()

    def _on_picked(self, question: object, name: str | None) -> None:
        if name is not None:
            self._session.set_view(chosen=name)
