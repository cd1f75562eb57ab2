"""One proposal: its picture, its weight map, its share of the hole, and its switches."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QEnterEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session
from twinfill_editor.widgets.controls import Card, Elided, Switch, ThumbnailView, icon_button, set_flag
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row
from twinfill_editor.widgets.wording import INVENTED_TIP, percent, plain_tip, proposal_tip, proposal_title
from twinfill_editor.worker.messages import Colour, Preview, ProposalInfo

THUMBNAIL = 44


class Swatch(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(5, THUMBNAIL)
        self.colour: Colour = (0, 0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(*self.colour))


class ProposalCard(Card):
    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__()
        self._session, self._result = session, result
        self.name = ""
        self.swatch = Swatch()
        self.image, self.weight = (
            ThumbnailView(THUMBNAIL, THUMBNAIL, name) for name in ("Its picture", "Its weight map")
        )
        self.title, self.share = Elided("heading", Qt.TextElideMode.ElideRight), Elided("faint")
        self.solo = icon_button("alpha-s-circle-outline", "Solo: only this, with the single-photo fill", self._solo)
        configured(self.solo, checkable=True, iconSize=QSize(20, 20))
        self.switch = Switch()
        self.switch.setToolTip("Use this proposal")
        words = column(STRETCH, self.title, self.share, STRETCH, spacing=1)
        pictures = row(self.swatch, self.image, self.weight, spacing=2)
        self.setLayout(row(pictures, words, row(self.solo, self.switch, spacing=0), margin=3, spacing=7))
        self.switch.clicked.connect(self._switch)
        self.clicked.connect(lambda: session.set_view(chosen=self.name, hovered=None))

    def show_proposal(self, proposal: ProposalInfo, preview: Preview) -> None:
        session, name, title = self._session, proposal.name, proposal_title(proposal.name)
        steering, thumbnail = session.state.steering, self._result.thumbnails.get(name)
        if (name, proposal.colour) != (self.name, self.swatch.colour):
            self.name, self.swatch.colour = name, proposal.colour
            self.swatch.update()
            self.title.setText(title)
            self.setAccessibleName(title)
            self.switch.setAccessibleName(f"Use {title}")
            self.solo.setAccessibleName(f"Solo {title}")
        file_name = session.state.shot(proposal.reference).photo.name
        self.setToolTip(plain_tip(INVENTED_TIP if proposal.reference is None else proposal_tip(name, file_name)))
        self.image.set_pixels(thumbnail.image if thumbnail else None)
        self.weight.set_pixels(thumbnail.weight if thumbnail else None)
        steered = any(name in each for each in (steering.not_here, steering.use_here, steering.nudges))
        share = f"{percent(preview.shares[name])}{', steered' if steered else ' of the hole'}"
        self.share.setText("Off" if name in steering.off else share)
        self.setAccessibleDescription(self.share.text())
        self.title.setEnabled(name in preview.enabled)
        self.switch.setChecked(name not in steering.off)
        self.solo.setChecked(steering.solo == name)
        set_flag(self, "chosen", session.view.chosen == name)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._session.set_view(hovered=self.name)

    def leaveEvent(self, event: QEvent) -> None:
        if self._session.view.hovered == self.name:
            self._session.set_view(hovered=None)

    def _switch(self) -> None:
        self._result.switch(self.name)
        self._session.set_view(hovered=None)

    def _solo(self) -> None:
        self._result.solo(self.name)
        self._session.set_view(hovered=None)
