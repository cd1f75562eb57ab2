"""One proposal: its picture, its weight map, its share of the hole, and its switches."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QEnterEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from twinfill.document.steering import reference_name
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session
from twinfill_editor.widgets import theme
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import Card, Elided, Switch, ThumbnailView, icon_button, set_flag
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row
from twinfill_editor.widgets.wording import INVENTED_TIP, percent, plain_tip, proposal_tip, proposal_title
from twinfill_editor.worker.messages import Colour, Preview, ProposalInfo

THUMBNAIL = 40
INDENT = 10


class Swatch(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(5, THUMBNAIL)
        self.colour: Colour = (0, 0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(*self.colour))


class SwitchCard(Card):
    """Of one proposal or one reference, by its name. Hovering shows where it is used."""

    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__()
        self._session, self._result = session, result
        self.name = ""
        self.title, self.share = Elided("heading", Qt.TextElideMode.ElideRight), Elided("faint")
        self.words = column(STRETCH, self.title, self.share, STRETCH, spacing=1)
        self.switch = Switch()
        self.switch.clicked.connect(self._switch)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._session.set_view(hovered=self.name)

    def leaveEvent(self, event: QEvent) -> None:
        if self._session.view.hovered == self.name:
            self._session.set_view(hovered=None)

    def _switch(self) -> None:
        self._result.switch(self.name)
        self._session.set_view(hovered=None)


class ProposalCard(SwitchCard):
    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session, result)
        self.swatch = Swatch()
        self.image = ThumbnailView(THUMBNAIL, THUMBNAIL, "Its picture")
        self.weight = ThumbnailView(THUMBNAIL, THUMBNAIL, "Its weight map")
        self.solo = icon_button("alpha-s-circle-outline", "Solo: only this, with the single-photo fill", self._solo)
        configured(self.solo, checkable=True, iconSize=QSize(20, 20))
        self.switch.setToolTip("Use this proposal")
        pictures = row(self.swatch, self.image, self.weight, spacing=2)
        self.setLayout(row(pictures, self.words, row(self.solo, self.switch, spacing=0), margin=3, spacing=7))
        self.clicked.connect(lambda: session.set_view(chosen=self.name, hovered=None))

    def show_proposal(self, proposal: ProposalInfo, preview: Preview) -> None:
        session, name, title = self._session, proposal.name, proposal_title(proposal.name)
        steering, thumbnail = session.state.steering, self._result.thumbnails.get(name)
        if (name, proposal.colour) != (self.name, self.swatch.colour):
            self.name, self.swatch.colour = name, proposal.colour
            self.swatch.update()
            self.title.setText(proposal_title(name, grouped=True))
            self.setAccessibleName(title)
            self.switch.setAccessibleName(f"Use {title}")
            self.solo.setAccessibleName(f"Solo {title}")
        file_name = session.state.shot(proposal.reference).photo.name
        self.setToolTip(plain_tip(INVENTED_TIP if proposal.reference is None else proposal_tip(name, file_name)))
        self.image.set_pixels(thumbnail.image if thumbnail else None)
        self.weight.set_pixels(thumbnail.weight if thumbnail else None)
        steered = any(name in each for each in (steering.not_here, steering.use_here, steering.nudges))
        share = f"{percent(preview.shares[name])}{', steered' if steered else ' of the hole'}"
        self.share.setText("Off" if steering.is_off(name) else share)
        self.setAccessibleDescription(self.share.text())
        self.title.setEnabled(name in preview.enabled)
        self.switch.setChecked(not steering.is_off(name))
        self.solo.setChecked(steering.solo == name)
        set_flag(self, "chosen", session.view.chosen == name)

    def _solo(self) -> None:
        self._result.solo(self.name)
        self._session.set_view(hovered=None)


class ProposalGroup(QWidget):
    """One reference's proposals, under a heading that folds them away and switches them all."""

    def __init__(self, session: Session, result: ResultModel, refresh: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._index = session, 0
        self.heading = SwitchCard(session, result)
        self.heading.switch.setToolTip("Use this photo")
        self.fold = icon_button("chevron-right", "Show or hide this photo's proposals", self._refold)
        self._picture = ThumbnailView(THUMBNAIL, THUMBNAIL * 3 // 4, "")
        self.heading.setLayout(row(self.fold, self._picture, self.heading.words, self.heading.switch, margin=1))
        self.heading.clicked.connect(self._refold)
        cards = column(spacing=3)
        cards.setContentsMargins(INDENT, 0, 0, 0)
        self.cards = CardList(self, cards, lambda: ProposalCard(session, result), refresh)
        self.setLayout(column(self.heading, cards, spacing=3))

    def show_group(self, index: int, proposals: list[ProposalInfo], preview: Preview, *, alone: bool) -> None:
        session, heading, photo = self._session, self.heading, self._session.state.shot(index).photo
        self._index, heading.name = index, reference_name(index)
        unfolded, off = alone != (index in session.view.refolded), heading.name in session.state.steering.off
        self._picture.set_pixels(session.display.thumbnail(photo, 2 * THUMBNAIL))
        heading.title.setText(f"Ref {index + 1} · {photo.name}")
        share = sum(preview.shares[each.name] for each in proposals)
        heading.share.setText("Off" if off else f"{percent(share)} of the hole")
        heading.setAccessibleName(f"Proposals from {photo.name}")
        heading.switch.setAccessibleName(f"Use {photo.name}")
        heading.switch.setChecked(not off)
        theme.set_glyph(self.fold, "chevron-down" if unfolded else "chevron-right")
        set_flag(heading, "chosen", not unfolded and any(each.name == session.view.chosen for each in proposals))
        for card, proposal in self.cards.pair_with(proposals if unfolded else []):
            card.show_proposal(proposal, preview)

    def _refold(self) -> None:
        self._session.set_view(refolded=self._session.view.refolded ^ {self._index})
