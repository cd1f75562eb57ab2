"""A widget that shows one photo, and lets the user move about in it."""

import math
from dataclasses import replace

from PySide6.QtCore import QEasingCurve, QEvent, QPointF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QInputDevice, QNativeGestureEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from twinfill.imaging.boxes import Size
from twinfill_editor.widgets.viewport import Viewport

NOTCH = 120
"""Qt's unit for one click of a wheel."""
ZOOM_PER_NOTCH = 1.25
PAN_PER_NOTCH = 80
GLIDE_MILLISECONDS = 110


class Pane(QWidget):
    moved = Signal()
    navigated = Signal()
    """The user has moved it, rather than a resize or the pane beside it."""

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, mouseTracking=True, tabletTracking=True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 160)
        self.viewport = Viewport((1, 1), (1, 1), 1.0, (0, 0), 1.0)
        self.fitted = True
        self._anchor = QPointF()
        self._glide = QVariantAnimation(self, duration=GLIDE_MILLISECONDS)
        self._glide.setEasingCurve(QEasingCurve.Type.OutQuad)
        self._glide.valueChanged.connect(self._glide_to)

    def set_photo_size(self, size: Size) -> None:
        self.viewport = replace(self.viewport, photo=size)
        self.fit()

    def fit(self) -> None:
        self._glide.stop()
        self._navigate(self.viewport.fitted(), fitted=True)

    def zoom_to(self, zoom: float, about: QPointF | None = None) -> None:
        self._glide.stop()
        self._navigate(self.viewport.zoomed(zoom, QPointF(*self.viewport.pane) / 2 if about is None else about))

    def step_zoom(self, steps: int) -> None:
        """To the next half power of two, so that the steps pass through 100%."""
        rung = 2 * math.log2(self.viewport.zoom)
        self.zoom_to(2 ** (((math.floor(rung + 0.01) if steps > 0 else math.ceil(rung - 0.01)) + steps) / 2))

    def pan(self, by: QPointF) -> None:
        self._navigate(self.viewport.panned(by))

    def show_viewport(self, viewport: Viewport, *, fitted: bool = False) -> None:
        self.viewport, self.fitted = viewport, fitted
        self.update()
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms, and pans with Shift or Alt. A trackpad pans, and zooms with Ctrl or a pinch."""
        keys, notches = event.modifiers(), QPointF(event.angleDelta()) / NOTCH
        touch = event.deviceType() == QInputDevice.DeviceType.TouchPad or event.phase() != Qt.ScrollPhase.NoScrollPhase
        turned = notches.x() + notches.y()
        if touch and keys & Qt.KeyboardModifier.ControlModifier:
            self.zoom_to(self.viewport.zoom * ZOOM_PER_NOTCH**turned, event.position())
        elif touch:
            self.pan(notches * PAN_PER_NOTCH if event.pixelDelta().isNull() else QPointF(event.pixelDelta()))
        elif keys & Qt.KeyboardModifier.AltModifier:
            self.pan(QPointF(0, turned * PAN_PER_NOTCH))
        elif keys & Qt.KeyboardModifier.ShiftModifier or not notches.y():
            self.pan(QPointF(turned * PAN_PER_NOTCH, 0))
        else:
            goal = self._glide.endValue() if self._gliding else self.viewport.zoom
            self._glide.stop()
            self._anchor = event.position()
            self._glide.setKeyValues([(0.0, float(self.viewport.zoom)), (1.0, goal * ZOOM_PER_NOTCH**turned)])
            self._glide.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom_to(self.viewport.zoom * (1 + event.value()), event.position())
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._measure()
        return super().event(event)

    @property
    def _gliding(self) -> bool:
        return self._glide.state() == QVariantAnimation.State.Running

    def _glide_to(self, zoom: float) -> None:
        if self._gliding:
            self._navigate(self.viewport.zoomed(zoom, self._anchor))

    def _measure(self) -> None:
        viewport = replace(self.viewport, pane=(self.width(), self.height()), ratio=self.devicePixelRatioF())
        self.show_viewport(viewport.fitted() if self.fitted else viewport, fitted=self.fitted)

    def _navigate(self, viewport: Viewport, *, fitted: bool = False) -> None:
        self.show_viewport(viewport, fitted=fitted)
        self.navigated.emit()
