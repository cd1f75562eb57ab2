"""The proposals of the current fill, and what the canvas shows of them."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.model.view import VIEW_MODES
from twinfill_editor.panels.finishing import FinishingSection, SinglePhotoSection
from twinfill_editor.panels.proposal_card import ProposalCard, ProposalGroup
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import label, set_flag
from twinfill_editor.widgets.layouts import STRETCH, column, configured, holding, row, scrolling
from twinfill_editor.widgets.wording import percent
from twinfill_editor.worker.messages import ProposalInfo

ALL_OFF = "Every proposal is off, so the hole is unfilled. It cannot be applied or exported."


class ProposalsPanel(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session, self._result = context.session, context.result
        self._chosen: str | None = None
        self.mode = configured(
            QComboBox(), accessibleName="Show on the canvas", toolTip="What the canvas shows of the fill (1 to 8)"
        )
        self.mode.addItems([mode.value for mode in VIEW_MODES])
        self.mode.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.mode.activated.connect(lambda index: context.session.set_view(mode=VIEW_MODES[index]))
        self.message = label(style="faint", wrap=True)
        self._invented = ProposalCard(context.session, context.result)
        cards = column(self._invented, STRETCH, spacing=4)
        make = partial(ProposalGroup, context.session, context.result, self._refresh)
        self.groups = CardList(self, cards, make, self._refresh)
        self._scroller = scrolling(cards)
        self.finishing, self.single_photo = FinishingSection(context), SinglePhotoSection(context)
        self.finishing.take_turns_with(self.single_photo)
        mode = row(label("Show"), self.mode)
        mode.setStretch(1, 1)
        self._mode_row = holding(mode)
        self.setLayout(
            column(self._mode_row, self.message, self._scroller, column(self.finishing, self.single_photo, spacing=0))
        )
        context.follow_work(self._refresh)

    @property
    def cards(self) -> list[ProposalCard]:
        """Those that show."""
        grouped = [card for group in self.groups.shown for card in group.cards.shown]
        return grouped + [self._invented] * (not self._invented.isHidden())

    def _refresh(self) -> None:
        session, summary, preview = self._session, self._result.summary, self._result.preview
        self.mode.setCurrentIndex(VIEW_MODES.index(session.view.mode))
        for widget in (self._mode_row, self.finishing):
            widget.setVisible(session.state.filling)
        message = self._message()
        self.message.setText(message)
        self.message.setVisible(bool(message))
        set_flag(self.message, "alarming", preview is not None)
        proposals = summary.proposals if summary and preview and self._result.steered else []
        by_reference: dict[int, list[ProposalInfo]] = {}
        for proposal in proposals:
            if proposal.reference is not None:
                by_reference.setdefault(proposal.reference, []).append(proposal)
        invented = next((each for each in proposals if each.reference is None), None)
        self._invented.setVisible(invented is not None)
        groups = self.groups.pair_with(list(by_reference))
        if preview is None:
            return
        for group, index in groups:
            group.show_group(index, by_reference[index], preview, alone=len(by_reference) == 1)
        if invented:
            self._invented.show_proposal(invented, preview)
        for card in self.cards:
            if card.name == session.view.chosen != self._chosen:
                self._chosen = card.name
                self._scroller.ensureWidgetVisible(card, 0, 0)

    def _message(self) -> str:
        state, preview = self._session.state, self._result.preview
        if not state.job.hole:
            return "Click a person, or paint over what to swap." if state.job.swap else "Paint over what should go."
        if not state.filling:
            return "Press Enter to fill. Each way of filling the hole then gets a card here."
        if preview is None:
            return "Working…"
        if not preview.enabled:
            return ALL_OFF
        if state.fill and state.fill.unfilled_share:
            return f"{percent(state.fill.unfilled_share)} of the hole is unfilled, and shows as a chequerboard."
        return ""
