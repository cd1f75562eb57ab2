"""The photo's applied fills, each of which can be hidden, reopened or deleted."""

import weakref
from dataclasses import replace

from PySide6.QtCore import QEvent
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from twinfill.document.fill import FillKind
from twinfill.document.job import FillLayer
from twinfill_editor.context import AppContext
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session, listen
from twinfill_editor.widgets import theme
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import Card, Elided, ThumbnailView, icon_button, label, set_flag
from twinfill_editor.widgets.layouts import STRETCH, column, row, scrolling

THUMBNAIL = 48, 36
TITLES = {
    FillKind.REMOVAL: "Removal",
    FillKind.SWAP: "Swap",
    FillKind.SPOT: "Spot fix",
    FillKind.RESTORE: "Restored",
    FillKind.CLONE: "Cloned",
    FillKind.HEAL: "Healed",
    FillKind.PAINT: "From a shot",
}
NONE_YET = "Each fill that you apply is listed here, to hide, reopen or delete."


class FillCard(Card):
    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__()
        self._session, self._index = session, 0
        self._shown: object = None
        self._picture, self.title = ThumbnailView(*THUMBNAIL, "What was there"), Elided("heading")
        self.eye = icon_button("eye-outline", "Show or hide this fill", self._toggle)
        self.reopen = icon_button(
            "pencil-outline", "Reopen with its hole and steering", lambda: result.reopen(self._index)
        )
        self.delete = icon_button("trash-can-outline", "Delete this fill", self._delete)
        self.setLayout(row(self._picture, self.title, row(self.reopen, self.eye, self.delete, spacing=0), margin=2))

    def show_layer(self, index: int, layer: FillLayer, *, is_open: bool) -> None:
        shown = index, weakref.ref(layer.fill), layer.hidden, is_open, self._session.display
        if shown == self._shown:
            return
        self._shown, self._index = shown, index
        title = f"{index + 1} · {TITLES[layer.fill.kind]}{' (open)' * is_open}"
        self.title.setText(title)
        self.title.setEnabled(not layer.hidden)
        self.setAccessibleName(title)
        self._picture.set_pixels(
            self._session.display.detail(self._session.state.job.target.photo, layer.fill.hole.box, 2 * THUMBNAIL[0])
        )
        theme.set_glyph(self.eye, "eye-off-outline" if layer.hidden else "eye-outline")
        self.reopen.setVisible(layer.settings is not None)
        for button in (self.reopen, self.eye, self.delete):
            button.setEnabled(not is_open)
        set_flag(self, "chosen", is_open)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._session.set_view(hovered_layer=self._index)

    def leaveEvent(self, event: QEvent) -> None:
        self._session.set_view(hovered_layer=None)

    def _toggle(self) -> None:
        state = self._session.state
        layer = state.layers[self._index]
        toggled = replace(layer, hidden=not layer.hidden)
        self._session.edit("Show Fill" if layer.hidden else "Hide Fill", state.replacing_layer(self._index, toggled))

    def _delete(self) -> None:
        self._session.edit("Delete Fill", self._session.state.replacing_layer(self._index))


class FillsPanel(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session = context.session
        self._advice = label(NONE_YET, "faint", wrap=True)
        cards = column(self._advice, STRETCH, spacing=3)
        self.cards = CardList(self, cards, lambda: FillCard(context.session, context.result), self._refresh)
        scroller = scrolling(cards)
        self.setLayout(column(scroller))
        bar = scroller.verticalScrollBar()
        self._end = 0
        bar.rangeChanged.connect(lambda _, end: self._follow(bar, end))
        listen(self._refresh, context.session.document_changed, context.session.display_changed)

    def _follow(self, bar: QScrollBar, end: int) -> None:
        """The newest fill stays in sight, unless the user has scrolled away from it."""
        if bar.value() >= self._end:
            bar.setValue(end)
        self._end = end

    def _refresh(self) -> None:
        state = self._session.state
        self._advice.setVisible(not state.layers)
        for card, (index, layer) in self.cards.pair_with(list(enumerate(state.layers))):
            card.show_layer(index, layer, is_open=index == len(state.job.target.layers))
