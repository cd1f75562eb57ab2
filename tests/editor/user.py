"""Someone at the real window. Events enter where the system's would, and pixels are read from the screen."""

import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QMimeData, QPoint, QPointF, QSettings, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QInputDialog, QLineEdit, QScrollArea

from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.window import MainWindow
from twinfill_editor.worker.messages import EngineConfig

LEFT, RIGHT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
NO_KEYS, ALT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.AltModifier
SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
PATIENCE = 180
"""Seconds. The engine's first start compiles its loops."""


class User:
    def __init__(self, engine, home, config=None):
        """`home` holds the settings and the recovery copies, so that a later window can find them."""
        settings = QSettings(str(home / "settings.ini"), QSettings.Format.IniFormat)
        self.window = MainWindow(settings, engine, config or EngineConfig("cpu"), home / "recovery")
        self.session, self.result, self.pane = (
            self.window.session,
            self.window.context.result,
            self.window.canvas.target,
        )
        self.answers, self.questions, self.surprises = [], [], []
        self._attention = QTimer(self.window, interval=20, timeout=self._answer_dialog)
        self._attention.start()
        if not settings.contains("geometry"):
            self.window.resize(1366, 740)
        self.window.show()
        self.activate()

    def leave(self):
        if self.window.isVisible():
            self.answers[:] = ["Don't Save"]
            self.window.close()
            self.wait(lambda: not self.window.isVisible())
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @property
    def state(self):
        return self.session.state

    @property
    def hole(self):
        return self.state.job.hole.to_array()

    @property
    def message(self):
        banner = self.window.banner
        return banner.text.text() if banner.isVisible() else ""

    @property
    def cards(self):
        return {card.name: card for card in self.window.side.proposals.cards}

    def wait(self, happened):
        deadline = time.monotonic() + PATIENCE
        QApplication.processEvents()
        while not happened():
            assert time.monotonic() < deadline, f"it never happened; the window says {self.message!r}"
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)  # At the latest, `_attention`.
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QApplication.processEvents()

    def settle(self):
        def busy():
            if self.session.tasks.running or not self.pane.updatesEnabled():
                return True
            return any(each.is_growing for each in self.window.findChildren(CardList))

        self.wait(lambda: not busy())

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def press(self, *keys, wait=True):
        for key in keys:
            self.activate()
            QTest.keySequence(self.window.windowHandle(), QKeySequence(key))
            if wait:
                self.settle()

    def choose(self, *titles):
        """An entry of the menus, by the texts that lead to it."""
        self.activate()
        menu = self.window.menuBar()
        for title in titles:
            action = next(each for each in menu.actions() if each.text().replace("&", "").removesuffix("…") == title)
            assert action.isEnabled()
            QTest.mouseClick(menu, LEFT, NO_KEYS, menu.actionGeometry(action).center())
            if menu := action.menu():
                self.wait(menu.isVisible)
        self.settle()

    def point_at(self, widget):
        for area in self.window.findChildren(QScrollArea):
            if area.widget().isAncestorOf(widget):
                area.ensureWidgetVisible(widget)
        assert widget.isVisible()
        position = widget.mapTo(self.window, widget.rect().center())
        self._mouse(QTest.MouseAction.MouseMove, position)
        return position

    def click_on(self, widget, *, wait=True):
        self.activate()
        self._mouse(QTest.MouseAction.MouseClick, self.point_at(widget), LEFT)
        if wait:
            self.settle()

    def type_in(self, number, value):
        self.click_on(number.lineEdit())
        number.selectAll()
        QTest.keyClicks(number, str(value))
        self.press("Return")

    def move(self, point, *, keys=NO_KEYS, pane=None):
        self._mouse(QTest.MouseAction.MouseMove, self._position(point, pane), NO_BUTTON, keys)

    def hold(self, point, *, button=LEFT, keys=NO_KEYS, pane=None):
        self.activate()
        self.move(point, keys=keys, pane=pane)
        self._mouse(QTest.MouseAction.MousePress, self._position(point, pane), button, keys)

    def let_go(self, point):
        self._mouse(QTest.MouseAction.MouseRelease, self._position(point, None), LEFT)

    def drag(self, *points, button=LEFT, keys=NO_KEYS, pane=None, wait=True):
        """Through points of the photo. With one point it is a click."""
        positions = [self._position(point, pane) for point in points]
        self.hold(points[0], button=button, keys=keys, pane=pane)
        for position in positions[1:]:
            self._mouse(QTest.MouseAction.MouseMove, position, NO_BUTTON, keys)
        self._mouse(QTest.MouseAction.MouseRelease, positions[-1], button, keys)
        if wait:
            self.settle()

    click = drag

    def scroll(self, position, *, notches=0, pixels=None, keys=NO_KEYS):
        """A wheel's notches, or a trackpad's pixels."""
        phase = Qt.ScrollPhase.NoScrollPhase if pixels is None else Qt.ScrollPhase.ScrollUpdate
        deltas = QPoint(*pixels or (0, 0)), QPoint(0, 120 * notches)
        QApplication.sendEvent(self.pane, QWheelEvent(position, position, *deltas, NO_BUTTON, keys, phase, False))

    def drop(self, *paths, wait=True):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        offered, middle = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, QPointF(self.window.rect().center())
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(middle, offered, data, LEFT, NO_KEYS)
            QApplication.sendEvent(self.window.windowHandle(), event)
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
        if wait:
            self.settle()

    def export(self, path, options="Export…"):
        self.answers += [options, path]
        self.press("Ctrl+E")

    def screen(self, pane=None):
        """A pane's pixels as they were last painted, so that a missed redraw shows."""
        QApplication.processEvents()
        pane, image = pane or self.pane, self.window.screen().grabWindow(self.window.winId()).toImage()
        corner = pane.mapTo(self.window, QPoint())
        return pixels_of(image.copy(pane.rect().translated(corner)))

    def seen(self, point, pane=None):
        position = (pane or self.pane).viewport.to_pane(point)
        return self.screen(pane)[int(position.y()), int(position.x())].astype(int)

    def photo_on_screen(self):
        """At 100%."""
        self.press("Ctrl+0", "Ctrl+1")
        self._mouse(QTest.MouseAction.MouseMove, QPoint(600, 2))
        (left, top), (width, height) = self.pane.viewport.corner, self.pane.viewport.photo
        return self.screen()[top : top + height, left : left + width]

    def _position(self, point, pane):
        pane = pane or self.pane
        return pane.mapTo(self.window, pane.viewport.to_pane(point) - QPointF(0.01, 0.01)).toPoint()

    def _mouse(self, action, position, button=NO_BUTTON, keys=NO_KEYS):
        QTest.mouseEvent(action, self.window.windowHandle(), button, keys, position)

    def _answer_dialog(self):
        """With the next of `answers`: a button's text, a path, a number, or a function that takes the dialog."""
        if (dialog := QApplication.activeModalWidget()) is None or dialog.parent() is not self.window:
            return
        self.questions.append(dialog.windowTitle())
        try:
            _answer(dialog, self.answers.pop(0))
        except Exception as error:
            self.surprises.append(f"{dialog.windowTitle()}: {error!r}")
            dialog.reject()


def _answer(dialog, answer):
    if callable(answer):
        answer = answer(dialog)
    if isinstance(answer, Path):
        assert isinstance(dialog, QFileDialog)
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
        dialog.accept()
    elif isinstance(dialog, QInputDialog):
        dialog.setIntValue(answer)
        dialog.accept()
    else:
        buttons = {button.text().replace("&", ""): button for button in dialog.findChildren(QAbstractButton)}
        buttons[answer].click()


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
