"""The proposals of the current fill, and what the canvas shows of them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.model.view import VIEW_MODES
from twinfill_editor.panels.finishing import FinishingSection, SinglePhotoSection
from twinfill_editor.panels.proposal_card import ProposalCard
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import action_button, label, set_flag, text_button
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row, scrolling
from twinfill_editor.widgets.wording import percent

ALL_OFF = "Every proposal is off, so the hole is unfilled. It cannot be applied or exported."


class ProposalsPanel(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session, self._result = context.session, context.result
        self._chosen: str | None = None
        modes = [text_button(context.actions[mode]) for mode in (ActionId.REMOVE, ActionId.SWAP)]
        self.buttons = [*modes, action_button(context.actions[ActionId.RESET_STEERING])]
        self.mode = configured(
            QComboBox(), accessibleName="Show on the canvas", toolTip="What the canvas shows of the fill (1 to 8)"
        )
        self.mode.addItems([mode.value for mode in VIEW_MODES])
        self.mode.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.mode.activated.connect(lambda index: context.session.set_view(mode=VIEW_MODES[index]))
        self.message = label(style="faint", wrap=True)
        cards = column(STRETCH, spacing=4)
        self.cards = CardList(self, cards, lambda: ProposalCard(context.session, context.result), self._refresh)
        self._scroller = scrolling(cards)
        self.finishing, self.single_photo = FinishingSection(context), SinglePhotoSection(context)
        self.finishing.take_turns_with(self.single_photo)
        mode = row(label("Show"), self.mode)
        mode.setStretch(1, 1)
        self.setLayout(column(mode, self.message, self._scroller, column(self.finishing, self.single_photo, spacing=0)))
        context.follow_work(self._refresh)

    def _refresh(self) -> None:
        session, summary, preview = self._session, self._result.summary, self._result.preview
        self.mode.setCurrentIndex(VIEW_MODES.index(session.view.mode))
        self.mode.setEnabled(session.state.filling)
        message = self._message()
        self.message.setText(message)
        self.message.setVisible(bool(message))
        set_flag(self.message, "alarming", preview is not None)
        if not (summary and preview and self._result.steered):
            self.cards.pair_with([])
            return
        for card, proposal in self.cards.pair_with(summary.proposals):
            card.show_proposal(proposal, preview)
            if proposal.name == session.view.chosen != self._chosen:
                self._chosen = proposal.name
                self._scroller.ensureWidgetVisible(card, 0, 0)

    def _message(self) -> str:
        state, preview = self._session.state, self._result.preview
        if not state.job.hole:
            return "Paint over what should go."
        if not state.filling:
            return "Press Enter to fill. Each way of filling the hole then gets a card here."
        if preview is None:
            return "Working…"
        if not preview.enabled:
            return ALL_OFF
        if state.fill and state.fill.unfilled_share:
            return f"{percent(state.fill.unfilled_share)} of the hole is unfilled, and shows as a chequerboard."
        return ""
