"""In swap mode: this spot as each reference shows it, to choose from."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import Card, Elided, ThumbnailView, set_flag
from twinfill_editor.widgets.layouts import STRETCH, column, row, scrolling
from twinfill_editor.widgets.wording import match_summary, plain_tip
from twinfill_editor.worker.messages import FillSummary

THUMBNAIL = 128, 96
HEIGHT = 152


class SwapCard(Card):
    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__()
        self._session, self._result = session, result
        self.name: str | None = None
        self.picture, self._title = ThumbnailView(*THUMBNAIL, ""), Elided()
        self.setLayout(column(self.picture, self._title, margin=3, spacing=2))
        self.clicked.connect(self._take)

    def show_reference(self, index: int, summary: FillSummary) -> None:
        report, preview = summary.references[index], self._result.preview
        self.name = next((each.name for each in summary.proposals if each.reference == index), None)
        thumbnail = self._result.thumbnails.get(self.name or "")
        self.picture.set_pixels(thumbnail.image if thumbnail else None)
        self._title.setText(f"{index + 1} · {report.name if self.name else 'no match'}")
        self.setAccessibleName(f"Take this spot from {report.name}")
        self.setToolTip(plain_tip(f"{report.name}: {match_summary(report)}"))
        self.setEnabled(self.name is not None)
        taken = preview and max(preview.shares, key=preview.shares.__getitem__)
        set_flag(self, "chosen", self.name is not None and self.name == taken)

    def _take(self) -> None:
        self._session.steer("Choose Swap", self._session.state.steering.soloed(self.name))
        self._session.set_view(chosen=self.name)


class SwapStrip(QWidget):
    def __init__(self, context: AppContext) -> None:
        session, result = context.session, context.result
        super().__init__(accessibleName="This spot in every reference")
        self._session, self._result = session, result
        cards = row(STRETCH, margin=6)
        self.cards = CardList(self, cards, lambda: SwapCard(session, result), self._refresh)
        scroller = scrolling(cards)
        scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(row(scroller))
        self.setFixedHeight(HEIGHT)
        context.follow_work(self._refresh)

    def _refresh(self) -> None:
        state, summary = self._session.state, self._result.summary
        self.setVisible(state.job.swap and state.filling)
        if summary and state.job.swap and self._result.steered:
            for card, index in self.cards.pair_with(range(len(summary.references))):
                card.show_reference(index, summary)
        else:
            self.cards.pair_with([])
