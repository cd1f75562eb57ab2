"""What an empty window says."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QPushButton, QToolButton, QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.controls import label
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row, scrolling
from twinfill_editor.widgets.wording import plain_menu_text, plain_tip

STEPS = (
    "1.  Open the photo, and any other shots of the same scene.\n"
    "2.  Paint over what should go.\n"
    "3.  Press Enter to get back what was really there."
)
MAX_RECENT = 5
MAX_NAME_WIDTH = 360


class Welcome(QWidget):
    recent_chosen = Signal(object)

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._context = context
        icon = label()
        icon.setPixmap(QApplication.windowIcon().pixmap(88))
        self.open, self.sample = (
            configured(QPushButton("Open Photos…"), objectName="primary"),
            QPushButton("Try the Sample"),
        )
        self.folder = QPushButton("Open a Folder…")
        self.folder.clicked.connect(context.actions[ActionId.OPEN_FOLDER].trigger)
        self.open.clicked.connect(context.actions[ActionId.OPEN].trigger)
        self.sample.clicked.connect(context.actions[ActionId.OPEN_SAMPLE].trigger)
        self._heading = label("Recent", "faint")
        self.recent = [QToolButton() for _ in range(MAX_RECENT)]
        for index, button in enumerate(self.recent):
            button.clicked.connect(partial(self._open_recent, index))
        parts = (
            icon,
            label("Drop your photos here", "title"),
            label("The first is the one to mend. The others are its references.", "faint"),
            label(STEPS),
        )
        centred = [row(STRETCH, part, STRETCH) for part in parts]
        recent = column(*(row(STRETCH, each, STRETCH) for each in (self._heading, *self.recent)), spacing=0)
        buttons = row(STRETCH, self.open, self.folder, self.sample, STRETCH, spacing=10)
        self.setLayout(column(scrolling(column(STRETCH, *centred, buttons, recent, STRETCH, spacing=16), "welcome")))
        context.recent.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        paths = self._context.recent.paths()
        self._heading.setVisible(bool(paths))
        for index, button in enumerate(self.recent):
            button.setVisible(index < len(paths))
        for button, path in zip(self.recent, paths, strict=False):
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, MAX_NAME_WIDTH)
            button.setText(plain_menu_text(name))
            button.setToolTip(plain_tip(str(path)))

    def _open_recent(self, index: int) -> None:
        for path in self._context.recent.paths()[index : index + 1]:
            self.recent_chosen.emit(path)
