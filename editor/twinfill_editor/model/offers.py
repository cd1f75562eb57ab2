"""What the window offers once a hole has been filled: to take its shadow too, or to swap instead."""

from PySide6.QtCore import QObject

from twinfill.document.tiled_mask import TiledMask
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.tasks import LatestRequest
from twinfill_editor.worker.service import Service

MIN_SHADOW_SHARE = 0.03
"""Of the hole. Less is a fringe, and not worth a question."""
MAX_HOLE_SHARE = 0.5
"""Of the photo. A larger hole surrounds something that is kept, which would be taken for its shadow."""
REPEATS = "The references show only the same thing again, so the fill is invented. To take it from one of them:"


class Offers(QObject):
    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session)
        self._session, self._result = session, result
        self._considered: object = None
        self._offered = TiledMask((0, 0))
        """Shadows that the user has heard of, and is not asked about again."""
        session.opened.connect(self._start_over)
        self._finding: LatestRequest[TiledMask] = LatestRequest(session.tasks, self._on_found, lambda _: None)
        listen(self._update, session.document_changed, result.changed)

    def _start_over(self) -> None:
        self._offered = TiledMask(self._session.state.job.hole.size)

    def _update(self) -> None:
        session, state, summary = self._session, self._session.state, self._result.summary
        occasion = summary and summary.fill_id
        # The search shares the engine with the fill, and gives way to it.
        inverted = state.job.hole.area > MAX_HOLE_SHARE * state.job.hole.bounds.area
        if summary is None or state.job.swap or state.fill is None or inverted or occasion == self._considered:
            self._finding.drop()
        elif any(report.problem is None for report in summary.references):
            self._finding.ask(occasion, "", session.request(Service.find_shadow, session.config, state.job))
        elif any(report.repeats for report in summary.references):
            self._considered = occasion
            session.offered.emit(REPEATS, "Swap", lambda: session.edit_job("Swap Mode", swap=True))

    def _on_found(self, occasion: object, shadow: TiledMask) -> None:
        session, self._considered = self._session, occasion

        def add() -> None:
            session.edit_job("Add Shadow", hole=session.state.job.hole | shadow)

        if (shadow - self._offered).area > MIN_SHADOW_SHARE * session.state.job.hole.area:
            self._offered |= shadow
            session.offered.emit(
                "What you painted seems to leave a shadow or a reflection behind.", "Remove That Too", add
            )
