"""The open folder's photos, in a row under the canvas."""

from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QWheelEvent
from PySide6.QtWidgets import QListView, QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from twinfill_editor.context import AppContext
from twinfill_editor.model.session import listen
from twinfill_editor.model.shoot import PhotoStatus, Shoot
from twinfill_editor.widgets import theme
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.controls import as_qimage, label, text_button
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row

CELL_SIZE = QSize(92, 72)
BADGES = {PhotoStatus.BEGUN: ("pencil-circle", "#e0a020"), PhotoStatus.FINISHED: ("check-circle", "#22b45a")}
BADGE = 20
NEIGHBOURS = 2


class FilmstripDelegate(QStyledItemDelegate):
    def __init__(self, parent: QWidget, shoot: Shoot) -> None:
        super().__init__(parent)
        self._shoot = shoot

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return CELL_SIZE

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        path, colours, cell = self._shoot.paths[index.row()], theme.colours(), option.rect.adjusted(2, 3, -2, -1)
        is_current = index.row() == self._shoot.current
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(QPen(QColor(colours.accent if is_current else colours.base), 2))
        painter.setBrush(QColor(colours.base))
        painter.drawRoundedRect(cell, 5, 5)
        room = cell.adjusted(3, 3, -3, -option.fontMetrics.height() - 1)
        if (pixels := self._shoot.thumbnail(path)) is not None:
            image = as_qimage(pixels)
            fitted = QRect(QPoint(), image.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
            fitted.moveCenter(room.center())
            painter.drawImage(fitted, image)
        painter.setPen(QColor(colours.text if is_current else colours.faint))
        name = option.fontMetrics.elidedText(
            self._shoot.short_name(index.row()), Qt.TextElideMode.ElideLeft, room.width()
        )
        painter.drawText(cell.adjusted(0, 0, 0, -1), Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, name)
        if status := self._shoot.statuses.get(path):
            badge = QRect(room.right() - BADGE + 2, room.top() - 1, BADGE, BADGE)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(badge.adjusted(3, 3, -3, -3))
            theme.icon(*BADGES[status]).paint(painter, badge)
        painter.restore()


class Filmstrip(QWidget):
    chosen = Signal(int)
    added = Signal(object)
    """Paths to take as references."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._shoot = context.shoot
        self.photos = configured(
            QListView(),
            accessibleName="The folder's photos",
            flow=QListView.Flow.LeftToRight,
            uniformItemSizes=True,
            focusPolicy=Qt.FocusPolicy.NoFocus,
            selectionMode=QListView.SelectionMode.NoSelection,
            horizontalScrollMode=QListView.ScrollMode.ScrollPerPixel,
            verticalScrollBarPolicy=Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
            contextMenuPolicy=Qt.ContextMenuPolicy.CustomContextMenu,
            fixedHeight=CELL_SIZE.height() + 14,
            model=context.shoot,
        )
        self.photos.setItemDelegate(FilmstripDelegate(self, context.shoot))
        self.photos.clicked.connect(lambda index: self.chosen.emit(index.row()))
        self.photos.customContextMenuRequested.connect(self._offer_as_reference)
        self.count = label(style="faint")
        self.export = text_button(context.actions[ActionId.EXPORT_ALL])
        self.setLayout(
            row(self.photos, column(STRETCH, self.count, self.export, STRETCH, margin=6, spacing=3), spacing=0)
        )
        listen(self._refresh, context.shoot.moved, context.shoot.status_changed, context.shoot.thumbnail_read)
        context.shoot.moved.connect(self._scroll)
        self.setFixedHeight(self.photos.height())
        self.hide()

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.photos.horizontalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().y())

    def _refresh(self) -> None:
        shoot = self._shoot
        self.setVisible(bool(shoot.paths))
        self.count.setText(f"Photo {shoot.current + 1} of {len(shoot.paths)}\n{len(shoot.finished)} finished")
        self.photos.viewport().update()

    def _scroll(self) -> None:
        """To the current photo, with its neighbours in sight."""
        current, last = self._shoot.current, len(self._shoot.paths) - 1
        for number in (current + NEIGHBOURS, current - NEIGHBOURS, current):
            self.photos.scrollTo(self._shoot.index(min(max(number, 0), last)))

    def _offer_as_reference(self, position: QPoint) -> None:
        if (index := self.photos.indexAt(position)).isValid():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Add as a Reference", partial(self.added.emit, [self._shoot.paths[index.row()]]))
            menu.popup(self.photos.viewport().mapToGlobal(position))
