"""In swap mode: this spot as each reference shows it, to choose from."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from twinfill_editor.engine.answers import Outline
from twinfill_editor.filler import Filler
from twinfill_editor.panels.card_list import CardList
from twinfill_editor.session import Session
from twinfill_editor.widgets import STRETCH, Card, Elided, Picture, column, row, scrolling, set_flag
from twinfill_editor.wording import plain_tip, verdict

THUMBNAIL = 128, 96
HEIGHT = 152


class SwapCard(Card):
    def __init__(self, session: Session, filler: Filler) -> None:
        super().__init__()
        self._session, self._filler = session, filler
        self.name: str | None = None
        self.picture, self._title = Picture(*THUMBNAIL, ""), Elided()
        self.setLayout(column(self.picture, self._title, margin=3, spacing=2))
        self.clicked.connect(self._take)

    def show_reference(self, index: int, outline: Outline) -> None:
        report, preview = outline.references[index], self._filler.preview
        self.name = next((each.name for each in outline.proposals if each.reference == index), None)
        thumbnail = self._filler.thumbnails.get(self.name or "")
        self.picture.set_pixels(thumbnail.image if thumbnail else None)
        self._title.setText(f"{index + 1} · {report.name if self.name else 'no match'}")
        self.setAccessibleName(f"Take this spot from {report.name}")
        self.setToolTip(plain_tip(f"{report.name}: {verdict(report)}"))
        self.setEnabled(self.name is not None)
        taken = preview and max(preview.shares, key=preview.shares.__getitem__)
        set_flag(self, "chosen", self.name is not None and self.name == taken)

    def _take(self) -> None:
        self._session.steer("Choose Swap", self._session.state.choices.soloed(self.name))
        self._session.set_look(chosen=self.name)


class SwapStrip(QWidget):
    def __init__(self, session: Session, filler: Filler) -> None:
        super().__init__(accessibleName="This spot in every reference")
        self._session, self._filler = session, filler
        cards = row(STRETCH, margin=6)
        self.cards = CardList(self, cards, lambda: SwapCard(session, filler), self._refresh)
        scroller = scrolling(cards)
        scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(row(scroller))
        self.setFixedHeight(HEIGHT)
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        state, outline = self._session.state, self._filler.outline
        self.setVisible(state.job.swap and state.filling)
        if outline and state.job.swap and self._filler.steered:
            for card, index in self.cards.pair_with(range(len(outline.references))):
                card.show_reference(index, outline)
        else:
            self.cards.pair_with([])
