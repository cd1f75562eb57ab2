"""A row of pictures to choose from. It floats over the canvas, so the photo stays where it is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QSize, Qt

from twinfill.imaging.boxes import Box
from twinfill_editor.canvas.area import CanvasArea
from twinfill_editor.context import AppContext
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import Card, Elided, Floating, ThumbnailView, icon_button, set_flag
from twinfill_editor.widgets.layouts import column, row, scrolling
from twinfill_editor.widgets.wording import plain_tip

THUMBNAIL = 108, 108
MARGIN = 8


class StripCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.picture, self.title = ThumbnailView(*THUMBNAIL, ""), Elided(cut=Qt.TextElideMode.ElideRight)
        self._choose: Callable[[], object] = lambda: None
        self.setLayout(column(self.picture, self.title, margin=2, spacing=1))
        self.clicked.connect(lambda: self._choose())

    def show_choice(self, choice: "StripChoice") -> None:
        self._choose = choice.choose or (lambda: None)
        self.picture.set_pixels(choice.pixels)
        self.title.setText(choice.title)
        self.setAccessibleName(choice.title)
        self.setAccessibleDescription(choice.tip)
        for widget in (self, self.picture):
            widget.setToolTip(plain_tip(choice.tip))
        self.setEnabled(choice.choose is not None)
        set_flag(self, "chosen", choice.chosen)
        set_flag(self.title, "alarming", choice.doubtful)


@dataclass(frozen=True, eq=False)
class StripChoice:
    title: str
    tip: str
    pixels: np.ndarray | None
    choose: Callable[[], object] | None
    chosen: bool = False
    doubtful: bool = False


class Strip(Floating):
    """Shows whenever `choices` gives any."""

    def __init__(self, over: CanvasArea, context: AppContext, name: str) -> None:
        super().__init__(over, name)
        self._session, self._result = context.session, context.result
        self._row = row(margin=4, spacing=4)
        self.cards = CardList(self, self._row, StripCard, self.refresh)
        self._scroller = scrolling(self._row)
        self._scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._at_top, self._pane = False, over.target
        self._avoided: Box | None = None
        self.flip = icon_button("swap-vertical", "Move this strip out of the way", self._flip)
        self.setLayout(row(self._scroller, self.flip, margin=2, spacing=0))
        context.follow_work(self.refresh)

    def choices(self) -> list[StripChoice]:
        raise NotImplementedError

    def subject(self) -> Box | None:
        """The part of the photo that the choices are for."""
        raise NotImplementedError

    def refresh(self) -> None:
        choices = self.choices()
        for card, choice in self.cards.pair_with(choices):
            card.show_choice(choice)
        self.setVisible(bool(choices))
        if choices and (box := self.subject()) and box != self._avoided:
            # Only once for each, so that the user's own move holds.
            self._avoided, rect = box, self._pane.viewport.rect_of(box)
            room_above, room_below = rect.top(), self._pane.height() - rect.bottom()
            self._at_top = room_below < min(THUMBNAIL[1] + 6 * MARGIN, room_above - MARGIN)
        if choices:
            self.place()

    def _flip(self) -> None:
        self._at_top = not self._at_top
        self.place()

    def place(self) -> None:
        self._row.invalidate()
        wanted = self._row.sizeHint() + QSize(6 + self.flip.sizeHint().width(), 6)
        room = self._over.width() - 2 * MARGIN
        width = min(wanted.width(), room)
        height = wanted.height() + (self._scroller.horizontalScrollBar().sizeHint().height() if width == room else 0)
        top = MARGIN if self._at_top else self._over.height() - height - MARGIN
        self.setGeometry((self._over.width() - width) // 2, top, width, height)
