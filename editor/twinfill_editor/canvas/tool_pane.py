"""A pane that the tools work on, with the mouse or a pen."""

from PySide6.QtCore import QEvent, QPointF, QRect, Qt
from PySide6.QtGui import (
    QColor,
    QEnterEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPointingDevice,
    QSinglePointEvent,
    QTabletEvent,
)
from PySide6.QtWidgets import QAbstractSpinBox, QApplication

from twinfill_editor.canvas.pane import Pane
from twinfill_editor.context import AppContext
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.tool import Pointer, Tool
from twinfill_editor.widgets import theme
from twinfill_editor.widgets.painter import CanvasPainter

Button = Qt.MouseButton


class ToolPane(Pane):
    """Modifier keys are read from each event and never remembered, so none can stick."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session, self._toolbox, self._result = context.session, context.toolbox, context.result
        self._pointer: Pointer | None = None
        self._position: QPointF | None = None
        self._panning = False
        self._button: Button | None = None
        self._drawn = QRect()
        context.follow_work(
            self.refresh, context.toolbox.changed, context.overlay.changed, context.session.display_changed
        )

    @property
    def reference(self) -> int | None:
        """Which reference it shows; None for the target."""
        return None

    def draw(self, canvas: CanvasPainter) -> None:
        raise NotImplementedError

    def refresh(self) -> None:
        if self._panning or self._tool is None:
            self.setCursor(Qt.CursorShape.ClosedHandCursor if self._panning else Qt.CursorShape.OpenHandCursor)
        else:
            self.setCursor(self._tool.cursor)
        self._drawn = self._mark()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.colours().canvas))
            canvas = CanvasPainter(painter, self.viewport, event.rect())
            self.draw(canvas)
            if self._tool and self._position is not None and not self._panning:
                self._tool.draw(canvas, self._position, erasing=bool(self._pointer and self._pointer.erase))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.drag(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.release(event)

    def tabletEvent(self, event: QTabletEvent) -> None:
        steps = {QEvent.Type.TabletPress: self.press, QEvent.Type.TabletRelease: self.release}
        steps.get(event.type(), self.drag)(event)
        event.accept()

    def enterEvent(self, event: QEnterEvent) -> None:
        if self.isActiveWindow() and not isinstance(QApplication.focusWidget(), QAbstractSpinBox):
            self.setFocus()

    def leaveEvent(self, event: QEvent) -> None:
        if self._button is None:
            self._position = None
            self.update(self._drawn | self._hover(None))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            # The button may be let go in another window, unseen.
            self._end_gesture()
            self._pointer = None

    def press(self, event: QSinglePointEvent) -> None:
        if self._button is not None:
            return
        pointer = self._track(event)
        self._button = event.button()
        self._panning = self._tool is None or event.button() not in (Button.LeftButton, Button.RightButton)
        if self._panning:
            self.refresh()
        else:
            self._redraw(self._toolbox.press(pointer))

    def drag(self, event: QSinglePointEvent) -> None:
        if self._button is not None and not event.buttons() & self._button:
            self._end_gesture()
        previous = self._position
        pointer = self._track(event)
        if self._panning and previous is not None:
            self.pan(event.position() - previous)
        else:
            self._redraw(self._hover(pointer) if self._button is None else self._toolbox.drag(pointer))

    def release(self, event: QSinglePointEvent) -> None:
        if event.button() == self._button:
            self._end_gesture()

    @property
    def _tool(self) -> Tool | None:
        """None where a drag pans."""
        toolbox = self._toolbox
        if toolbox.active:
            return toolbox.active
        if toolbox.space_held or self._session.view.tool is ToolName.HAND:
            return None
        return toolbox.tool if self.reference is None or toolbox.tool.works_on_references else None

    def _draw_masks(self, canvas: CanvasPainter) -> None:
        for shown in self._toolbox.masks(self.reference):
            canvas.mask(*shown)
        self._toolbox.tool.draw_marks(canvas, self.reference)

    def _hover(self, pointer: Pointer | None) -> QRect:
        return self._tool.hover(pointer) if self._tool else QRect()

    def _track(self, event: QSinglePointEvent) -> Pointer:
        keys, pen = event.modifiers(), isinstance(event, QTabletEvent)
        erase = (
            bool(keys & Qt.KeyboardModifier.AltModifier or event.buttons() & Button.RightButton)
            or event.pointerType() == QPointingDevice.PointerType.Eraser
        )
        self._position = event.position()
        self._pointer = Pointer(
            self.viewport.to_photo(event.position()),
            self.viewport,
            self.reference,
            event.point(0).pressure() if pen else 1.0,
            erase,
            bool(keys & Qt.KeyboardModifier.ShiftModifier),
        )
        return self._pointer

    def _end_gesture(self) -> None:
        button, self._button, self._panning = self._button, None, False
        if button is not None:
            self._toolbox.release()
            self.refresh()

    def _mark(self) -> QRect:
        """Where the tool draws its ring."""
        return self._tool.mark(self.viewport, self._position) if self._tool and self._position is not None else QRect()

    def _redraw(self, changed: QRect) -> None:
        mark = self._mark()
        self.update(changed | mark | self._drawn)
        self._drawn = mark
