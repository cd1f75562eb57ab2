"""The window: it lays out the views, and hears the few events that belong to no one view."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QWidget

from twinfill_editor.canvas.area import CanvasArea
from twinfill_editor.commands import menus
from twinfill_editor.commands.fill_menu import fill_fill_menu
from twinfill_editor.commands.opening import is_welcome
from twinfill_editor.commands.registry import Commands
from twinfill_editor.commands.view_menu import fill_view_menu
from twinfill_editor.context import AppContext
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.tasks import Lane
from twinfill_editor.panels.banner import Banner
from twinfill_editor.panels.filmstrip import Filmstrip
from twinfill_editor.panels.placeholder import Placeholder
from twinfill_editor.panels.shot_strip import ShotStrip
from twinfill_editor.panels.side import SidePanel
from twinfill_editor.panels.status import StatusBar
from twinfill_editor.panels.swap_strip import SwapStrip
from twinfill_editor.panels.toolbars import ToolStrip, TopBar
from twinfill_editor.panels.welcome import Welcome
from twinfill_editor.widgets.layouts import column, configured, holding, row
from twinfill_editor.worker.client import EngineProcess
from twinfill_editor.worker.messages import EngineConfig

FIRST_SIZE = QSize(1360, 860)
PANEL_WIDTH = 330
LAYOUT_SETTING = "side_panel"


class MainWindow(QMainWindow):
    def __init__(self, settings: QSettings, engine: EngineProcess, config: EngineConfig, recovery_folder: Path) -> None:
        super().__init__()
        configured(self, acceptDrops=True)
        self.session = session = Session(self, settings, engine, config)
        self.context = context = AppContext(self, session)
        self.commands = Commands(context, recovery_folder)
        self._leaving = self._peeking = False
        self.canvas = CanvasArea(context)
        self._add_menus()
        self.welcome, self.side, self.tools = Welcome(context), SidePanel(context), ToolStrip(context)
        self.swap_strip, self.shot_strip = SwapStrip(self.canvas, context), ShotStrip(self.canvas, context)
        self.placeholder = Placeholder(self.canvas, context.shoot)
        self.top_bar, self.status = TopBar(context), StatusBar(context, self.canvas.target)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(holding(row(self.tools, self.canvas, spacing=0)))
        self.banner = Banner(self._pages, session)
        self.filmstrip = Filmstrip(context)
        self.setCentralWidget(holding(column(self._pages, self.filmstrip, spacing=0)))
        self.addToolBar(self.top_bar)
        self.setStatusBar(self.status)
        self._dock = self._add_dock()
        self._restore_layout()
        self.welcome.recent_chosen.connect(lambda path: self.commands.opening.open([path]))
        self.filmstrip.chosen.connect(self.commands.browsing.go)
        for added in (self.filmstrip.added, self.side.references.added):
            added.connect(self.commands.opening.add)
        listen(self._refresh, session.document_changed, context.shoot.moved)
        session.opened.connect(self.canvas.target.setFocus)
        session.document_changed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self._accept_as_copy(event, is_welcome(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        self._accept_as_copy(event, self.commands.opening.receive(event.mimeData()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._hold(event, True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._hold(event, False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            # Keys that are let go in another window are never reported to this one.
            self.context.toolbox.hold_space(False)
            self._peek(False)
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        session = self.session
        if session.tasks.named(Lane.FILES) and not self._leaving:
            event.ignore()
            session.run(Lane.FILES, "", lambda task: None, lambda _: self.close())
            return
        if not self._leaving:
            self.commands.saving.guard(self._leave)
        event.setAccepted(self._leaving)
        if self._leaving:
            session.settings.setValue("geometry", self.saveGeometry())
            if not self._first_layout:
                session.settings.setValue(LAYOUT_SETTING, self.saveState())
            session.settings.sync()
            session.shut_down()
            self.commands.recovery.close()

    def _leave(self) -> None:
        self._leaving = True
        self.close()

    def _accept_as_copy(self, event: QDropEvent, accepted: bool) -> None:
        """If the drop counted as a move, the program it came from would delete the photo."""
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(accepted)

    def _hold(self, event: QKeyEvent, down: bool) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.context.toolbox.hold_space(down)
        elif event.key() == Qt.Key.Key_Backslash and not event.isAutoRepeat():
            self._peek(down)
        else:
            event.ignore()

    def _peek(self, peeking: bool) -> None:
        if peeking != self._peeking:
            self._peeking = peeking
            self.session.set_view(original=peeking)

    def _add_menus(self) -> None:
        add, context, commands = self.menuBar().addMenu, self.context, self.commands
        menus.fill_file_menu(add("&File"), context, commands)
        menus.fill_edit_menu(add("&Edit"), context, commands)
        menus.fill_tools_menu(add("&Tools"), context)
        menus.fill_hole_menu(add("H&ole"), context, commands)
        fill_fill_menu(add("F&ill"), context, commands)
        fill_view_menu(add("&View"), context, commands, self.canvas.target)
        menus.fill_help_menu(add("&Help"), context)

    def _add_dock(self) -> QDockWidget:
        dock = configured(QDockWidget(self), objectName="Side panel", features=QDockWidget.DockWidgetFeature(0))
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(self.side)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        return dock

    def _restore_layout(self) -> None:
        settings = self.session.settings
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not (settings.contains("geometry") and self.restoreGeometry(settings.value("geometry"))):
            self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() * 0.94))
        self._first_layout = not (
            settings.contains(LAYOUT_SETTING) and self.restoreState(settings.value(LAYOUT_SETTING))
        )

    def _refresh(self) -> None:
        session, awaited = self.session, self.context.shoot.awaited
        at_work = session.is_open or awaited is not None
        if self._pages.currentIndex() != at_work:
            # Laying out the other page fills one turn of the event loop, so it is drawn in the next, and only once.
            for part in (self._pages, self._dock):
                part.setUpdatesEnabled(False)
                QTimer.singleShot(1, part, partial(part.setUpdatesEnabled, True))
            self._pages.setCurrentIndex(at_work)
            self.banner.raise_()
        self._dock.setVisible(at_work)
        self.side.setEnabled(not awaited)
        if at_work and self._first_layout:
            self._first_layout = False
            self.resizeDocks([self._dock], [PANEL_WIDTH], Qt.Orientation.Horizontal)
        title = (awaited.name if awaited else session.title).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{title}[*] - Twinfill" if at_work else "Twinfill[*]")
        self.setWindowModified(session.document.modified and not awaited)
