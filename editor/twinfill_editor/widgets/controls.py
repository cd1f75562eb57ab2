"""Small widgets that the panels share. Their text is always plain, never markup."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QDoubleSpinBox,
    QFrame,
    QLabel,
    QLayout,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from twinfill.imaging.filters import resize
from twinfill_editor.widgets import theme
from twinfill_editor.widgets.layouts import column, configured, holding

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def as_qimage(pixels: np.ndarray) -> QImage:
    """A view of contiguous RGB or RGBA bytes, which must outlive it."""
    kind = QImage.Format.Format_RGBA8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    return configured(QLabel(text), textFormat=Qt.TextFormat.PlainText, objectName=style, wordWrap=wrap)


def icon_button(glyph: str, name: str, clicked: Callable[[], object]) -> QToolButton:
    button = configured(QToolButton(), toolTip=name, accessibleName=name)
    theme.set_glyph(button, glyph)
    button.clicked.connect(lambda: clicked())
    return button


def action_button(action: QAction, style: Qt.ToolButtonStyle = Qt.ToolButtonStyle.ToolButtonIconOnly) -> QToolButton:
    button = configured(QToolButton(), toolButtonStyle=style, iconSize=QSize(20, 20))
    button.setDefaultAction(action)
    button.setAccessibleName(action.iconText())
    return button


def text_button(action: QAction) -> QToolButton:
    button = action_button(action, Qt.ToolButtonStyle.ToolButtonTextOnly)
    button.setProperty("framed", True)
    return button


def set_flag(widget: QWidget, name: str, value: bool) -> None:
    """Set a property that the style sheet looks at."""
    if bool(widget.property(name)) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Elided(QLabel):
    """One line, cut short to fit."""

    def __init__(self, style: str = "", cut: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle) -> None:
        super().__init__()
        configured(self, textFormat=Qt.TextFormat.PlainText, objectName=style)
        self._cut = cut
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), self._cut, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


class ThumbnailView(QWidget):
    """A thumbnail, fitted to the widget."""

    def __init__(self, width: int, height: int, name: str) -> None:
        super().__init__(accessibleName=name, toolTip=name)
        self.setFixedSize(width, height)
        self.pixels: np.ndarray | None = None

    def set_pixels(self, pixels: np.ndarray | None) -> None:
        if pixels is not self.pixels:
            self.pixels = pixels
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().canvas))
            if self.pixels is not None:
                size = QSize(*self.pixels.shape[1::-1]).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
                size = size.expandedTo(QSize(1, 1))
                pixels = resize(self.pixels, (size * self.devicePixelRatioF()).toTuple())
                corner = QPoint((self.width() - size.width()) // 2, (self.height() - size.height()) // 2)
                painter.drawImage(QRectF(corner, size), as_qimage(pixels))


class Card(QFrame):
    """A row that can be chosen, by mouse or by keyboard."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        configured(self, objectName="card", focusPolicy=Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.clicked.emit()
        else:
            super().keyPressEvent(event)


class Floating(QFrame):
    """Lies over another widget, which therefore does not move when this shows."""

    def __init__(self, over: QWidget, name: str) -> None:
        super().__init__(over)
        configured(self, objectName="floating", accessibleName=name, visible=False)
        self._over = over
        over.installEventFilter(self)

    def place(self) -> None:
        self.setGeometry(self._over.rect())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.place()
        return False


class Switch(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        configured(self, checkable=True, focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setFixedSize(36, 22)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            painter.setPen(QColor(colours.text) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent if self.isChecked() else colours.faint))
            painter.drawRoundedRect(QRectF(2, 2, 32, 18), 9, 9)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QRectF(18 if self.isChecked() else 4, 4, 14, 14))


class Number(QDoubleSpinBox):
    """Tells only of the user's changes, and keeps Enter to itself."""

    edited = Signal(float)

    def __init__(self, name: str, least: float, most: float, suffix: str, decimals: int = 0, step: float = 1) -> None:
        super().__init__()
        configured(self, decimals=decimals, suffix=suffix, singleStep=step, keyboardTracking=False, accelerated=True)
        self.setRange(least, most)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(self.edited)

    def show_value(self, value: float) -> None:
        if round(value, self.decimals()) != self.value():
            self.blockSignals(True)
            self.setValue(value)
            self.blockSignals(False)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in ENTER_KEYS:
            if event.type() == QEvent.Type.KeyPress:
                self.clearFocus()
            event.accept()
            return True
        return super().event(event)


class Section(QWidget):
    """A heading that folds its body away."""

    def __init__(self, title: str, body: QLayout) -> None:
        super().__init__()
        self.heading = configured(QToolButton(), text=title, checkable=True, objectName="section", accessibleName=title)
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._body = holding(body)
        self.setLayout(column(self.heading, self._body, spacing=2))
        self.heading.toggled.connect(self._fold)
        self._fold(False)

    def take_turns_with(self, other: "Section") -> None:
        """Opening either closes the other, to leave room on a small screen."""
        self.heading.clicked.connect(lambda: other.heading.setChecked(False))
        other.heading.clicked.connect(lambda: self.heading.setChecked(False))

    def _fold(self, unfolded: bool) -> None:
        theme.set_glyph(self.heading, "chevron-down" if unfolded else "chevron-right")
        self._body.setVisible(unfolded)
