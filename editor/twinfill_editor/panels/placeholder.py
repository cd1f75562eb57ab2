"""Stands in for a photo of the folder while it is read, so that the one before cannot be mistaken for it."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from twinfill.imaging.boxes import Box, Tile
from twinfill_editor.model.session import listen
from twinfill_editor.model.shoot import Shoot
from twinfill_editor.widgets import theme
from twinfill_editor.widgets.controls import Floating
from twinfill_editor.widgets.painter import CanvasPainter
from twinfill_editor.widgets.viewport import Viewport


class Placeholder(Floating):
    def __init__(self, over: QWidget, shoot: Shoot) -> None:
        super().__init__(over, "The photo that is being opened")
        self._shoot = shoot
        listen(self._refresh, shoot.moved, shoot.thumbnail_read)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().canvas))
            if (path := self._shoot.awaited) and (pixels := self._shoot.thumbnail(path)) is not None:
                # As if it were large, so that it is smoothed and fills the pane.
                box = Box(0, 0, *Box.of(pixels).scaled_size(100))
                viewport = Viewport(box.size, (self.width(), self.height()), 1, (0, 0), 1).fitted()
                canvas = CanvasPainter(painter, viewport, self.rect())
                canvas.tiles([Tile(box, pixels)])
                canvas.caption(path.name, QPointF(10, 10))

    def _refresh(self) -> None:
        self.setVisible(self._shoot.awaited is not None)
        self.update()
