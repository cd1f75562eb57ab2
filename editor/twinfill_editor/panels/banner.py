"""Messages, which float over the canvas and never stop the user's work."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from twinfill.document.job import FillJob
from twinfill_editor.model.session import Session
from twinfill_editor.widgets.controls import Floating, icon_button, label, set_flag
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row

MAX_WIDTH = 680
MARGIN = 10
MIN_MILLISECONDS = 3000
MILLISECONDS_PER_CHARACTER = 70
MAX_LINES = 8


class Banner(Floating):
    """A note fades when it has had time to be read. A failure stays until it is closed or the user tries anew."""

    def __init__(self, over: QWidget, session: Session) -> None:
        super().__init__(over, "Message")
        self._session = session
        self._filling = False
        self._offered_for: FillJob | None = None
        self._act: Callable[[], object] = lambda: None
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setContentsMargins(6, 0, 0, 0)
        self.button = configured(QPushButton(), accessibleName="Accept", focusPolicy=Qt.FocusPolicy.TabFocus)
        self.button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.button.clicked.connect(self._accept)
        self.setLayout(
            row(
                self.text, self.button, column(icon_button("close", "Close this message", self.hide), STRETCH), margin=6
            )
        )
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        session.notified.connect(self._announce)
        session.offered.connect(self._offer)
        session.opened.connect(self.hide)
        session.document_changed.connect(self._drop_if_stale)

    def _offer(self, message: str, button: str, act: Callable[[], None]) -> None:
        self._announce(message, False, button)
        self._act, self._offered_for = act, self._session.state.job
        self._timer.stop()

    def _accept(self) -> None:
        self.hide()
        self._act()

    def _announce(self, message: str, failure: bool, button: str = "") -> None:
        self.button.setText(button)
        self.button.setVisible(bool(button))
        self._offered_for = None
        lines = message.splitlines()
        if len(lines) > MAX_LINES:
            lines[MAX_LINES - 1 :] = [f"And {len(lines) - MAX_LINES + 1} more."]
        self.text.setText("\n".join(lines))
        self.setAccessibleDescription(message)
        set_flag(self, "alarming", failure)
        self._timer.stop()
        if not failure:
            self._timer.start(MIN_MILLISECONDS + MILLISECONDS_PER_CHARACTER * len(message))
        self.show()
        self.raise_()
        self.place()

    def _drop_if_stale(self) -> None:
        state = self._session.state
        if self._offered_for != state.job if self._offered_for else state.filling and not self._filling:
            self._offered_for, self._act = None, lambda: None
            self.hide()
        self._filling = self._session.state.filling

    def place(self) -> None:
        beside_text = self.sizeHint().width() - self.text.sizeHint().width()
        wanted = self.text.fontMetrics().size(0, self.text.text()).width() + beside_text + 2 * MARGIN
        width = min(wanted, MAX_WIDTH, self._over.width() - 2 * MARGIN)
        self.setGeometry((self._over.width() - width) // 2, MARGIN, width, self.heightForWidth(width))
