"""The proposals of the current fill, and what the canvas shows of them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from twinfill_editor.commands.view_menu import LENSES
from twinfill_editor.panels.card_list import CardList
from twinfill_editor.panels.finishing import FinishingSection, SinglePhotoSection
from twinfill_editor.panels.proposal_card import ProposalCard
from twinfill_editor.widgets import (
    STRETCH,
    action_button,
    column,
    configured,
    label,
    row,
    scrolling,
    set_flag,
    text_button,
)
from twinfill_editor.wording import percent
from twinfill_editor.workshop import Workshop

ALL_OFF = "Every proposal is off, so the hole is unfilled. It cannot be applied or exported."


class ProposalsPanel(QWidget):
    def __init__(self, shop: Workshop) -> None:
        super().__init__()
        self._session, self._filler = shop.session, shop.filler
        self._chosen: str | None = None
        modes = [text_button(shop.actions[mode]) for mode in ("Remove", "Swap")]
        self.buttons = [*modes, action_button(shop.actions["Reset Steering"])]
        self.lens = configured(
            QComboBox(), accessibleName="Show on the canvas", toolTip="What the canvas shows of the fill (1 to 8)"
        )
        self.lens.addItems([lens.value for lens in LENSES])
        self.lens.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.lens.activated.connect(lambda index: shop.session.set_look(lens=LENSES[index]))
        self.message = label(style="faint", wrap=True)
        cards = column(STRETCH, spacing=4)
        self.cards = CardList(self, cards, lambda: ProposalCard(shop.session, shop.filler), self._refresh)
        self._scroller = scrolling(cards)
        self.finishing, self.single_photo = FinishingSection(shop), SinglePhotoSection(shop)
        self.finishing.take_turns_with(self.single_photo)
        lens = row(label("Show"), self.lens)
        lens.setStretch(1, 1)
        self.setLayout(column(lens, self.message, self._scroller, column(self.finishing, self.single_photo, spacing=0)))
        shop.session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        session, outline, preview = self._session, self._filler.outline, self._filler.preview
        self.lens.setCurrentIndex(LENSES.index(session.look.lens))
        self.lens.setEnabled(session.state.filling)
        message = self._message()
        self.message.setText(message)
        self.message.setVisible(bool(message))
        set_flag(self.message, "alarming", preview is not None)
        if not (outline and preview and self._filler.steered):
            self.cards.pair_with([])
            return
        for card, proposal in self.cards.pair_with(outline.proposals):
            card.show_proposal(proposal, preview)
            if proposal.name == session.look.chosen != self._chosen:
                self._chosen = proposal.name
                self._scroller.ensureWidgetVisible(card, 0, 0)

    def _message(self) -> str:
        state, preview = self._session.state, self._filler.preview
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
