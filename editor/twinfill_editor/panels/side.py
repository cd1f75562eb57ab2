"""The side panel: the references, and under them the open fill's proposals or the list of fills."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget, QToolButton, QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.panels.fills import FillsPanel
from twinfill_editor.panels.proposals import ProposalsPanel
from twinfill_editor.panels.references import ReferencesPanel
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.controls import action_button, text_button
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row


class SidePanel(QWidget):
    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session, self._step = context.session, (False, False)
        self.references, self.proposals, self.fills = (
            ReferencesPanel(context),
            ProposalsPanel(context),
            FillsPanel(context),
        )
        self._pages = QStackedWidget()
        self.tabs = [self._add_page("Proposals", self.proposals), self._add_page("Fills", self.fills)]
        modes = [text_button(context.actions[mode]) for mode in (ActionId.REMOVE, ActionId.SWAP)]
        self.buttons = [*modes, action_button(context.actions[ActionId.RESET_STEERING])]
        layout = column(self.references, row(*self.tabs, STRETCH, *self.buttons, spacing=2), self._pages, spacing=4)
        layout.setStretch(0, 100)  # Up to the height that it claims.
        layout.setStretch(2, 1)
        layout.setContentsMargins(4, 4, 8, 2)
        self.setLayout(layout)
        self._show_page(0)
        context.session.document_changed.connect(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.references.claim_height()

    def _add_page(self, title: str, page: QWidget) -> QToolButton:
        tab = configured(QToolButton(), text=title, accessibleName=title, checkable=True, objectName="tab")
        tab.clicked.connect(partial(self._show_page, self._pages.addWidget(page)))
        return tab

    def _show_page(self, index: int, *_: object) -> None:
        self._pages.setCurrentIndex(index)
        for number, tab in enumerate(self.tabs):
            tab.setChecked(number == index)

    def _refresh(self) -> None:
        """The page follows the work, and the user's own choice holds until the work takes its next step."""
        state = self._session.state
        self.tabs[1].setText(f"Fills {len(state.layers) or ''}".strip())
        step, self._step = self._step, (state.filling, bool(state.layers))
        if step != self._step:
            self._show_page(bool(state.layers) and not state.filling)
