"""The references, each with how well it serves."""

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from twinfill_editor.panels.card_list import CardList
from twinfill_editor.session import Session
from twinfill_editor.widgets import (
    STRETCH,
    Card,
    Elided,
    Picture,
    action_button,
    column,
    icon_button,
    label,
    row,
    scrolling,
    set_flag,
)
from twinfill_editor.wording import plain_tip, verdict
from twinfill_editor.workshop import Workshop

THUMBNAIL = 64, 48
MOST_CLAIMED_HEIGHT = 220
"""The panel grows this far by itself, to show its cards whole."""
NONE_YET = "Drop other shots of the scene here to get back what was really there. Without any, the fill is invented."


class ReferenceCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._index = session, 0
        self._picture = Picture(*THUMBNAIL, "")
        self.name, self.verdict = Elided("heading"), label(style="faint", wrap=True)
        self.promote = icon_button("swap-vertical", "Make this the target", self._promote)
        self.remove = icon_button("close", "Remove this reference", self._remove)
        words = column(row(self.name, self.promote, self.remove, spacing=0), self.verdict, spacing=0)
        self.setLayout(row(self._picture, words, margin=4, spacing=8))
        self.clicked.connect(self._compare)

    def show_reference(self, index: int, words: str, *, unusable: bool) -> None:
        session, self._index = self._session, index
        photo = session.state.shot(index).photo
        self._picture.set_pixels(session.display.thumbnail(photo, 2 * THUMBNAIL[0]))
        self.name.setText(f"{index + 1} · {photo.name}")
        self.verdict.setText(words)
        self.setAccessibleName(f"Reference {index + 1}: {photo.name}")
        self.setAccessibleDescription(words)
        self.setToolTip(plain_tip(f"Click to see {photo.name} beside the target"))
        set_flag(self.verdict, "alarming", unusable)
        set_flag(self, "chosen", self._compared)

    @property
    def _compared(self) -> bool:
        return self._session.look.side_by_side and self._session.reference == self._index

    def _compare(self) -> None:
        self._session.set_look(reference=self._index, side_by_side=not self._compared)

    def _promote(self) -> None:
        self._session.edit("Make Target", self._session.state.with_target(self._index))

    def _remove(self) -> None:
        self._session.edit("Remove Reference", self._session.state.without_reference(self._index))


class ReferencesPanel(QWidget):
    def __init__(self, shop: Workshop) -> None:
        super().__init__()
        self._session, self._filler = shop.session, shop.filler
        self._advice = label(NONE_YET, "faint", wrap=True)
        cards = column(self._advice, STRETCH, spacing=4)
        self.cards = CardList(self, cards, lambda: ReferenceCard(shop.session), self._refresh)
        self.buttons = [
            action_button(shop.actions["Find What Moved"]),
            action_button(shop.actions["Add References"]),
        ]
        self._scroller = scrolling(cards)
        self.setLayout(column(self._scroller))
        self._list = cards
        shop.session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        job, outline = self._session.state.job, self._filler.outline
        self._advice.setVisible(not job.references)
        if not job.hole:
            waiting = "Paint a hole to see how it matches."
        else:
            waiting = "Matching…" if self._filler.matching else "Fill to see how it matches."
        for card, index in self.cards.pair_with(range(len(job.references))):
            report = outline.references[index] if outline else None
            card.show_reference(index, verdict(report) if report else waiting, unusable=bool(report and report.problem))
        # The cards' new words reach their layouts only on the event loop's next turn.
        QTimer.singleShot(0, self, self._claim_height)

    def _claim_height(self) -> None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        needed = self._list.totalHeightForWidth(self._scroller.viewport().width())
        self._scroller.setMinimumHeight(min(max(needed, 0), MOST_CLAIMED_HEIGHT))
