"""The models and tools of one window, as the canvas, the panels and the commands are handed them."""

from collections.abc import Callable

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QWidget

from twinfill_editor.model.overlay import OverlayModel
from twinfill_editor.model.recent import RecentFiles
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.retouching import RetouchQueue
from twinfill_editor.model.session import Session, listen
from twinfill_editor.tools.downloads import Downloads
from twinfill_editor.tools.toolbox import Toolbox
from twinfill_editor.widgets.actions import Actions
from twinfill_editor.widgets.dialogs import Dialogs


class AppContext:
    def __init__(self, window: QWidget, session: Session) -> None:
        self.session = session
        self.result = ResultModel(session)
        self.overlay = OverlayModel(session, self.result)
        self.retouching = RetouchQueue(session, self.result)
        self.recent = RecentFiles(session, session.settings)
        self.dialogs = Dialogs(window, session.settings)
        self.downloads = Downloads(session, self.dialogs)
        self.toolbox = Toolbox(session, self.result, self.overlay, self.retouching, self.downloads)
        self.actions = Actions(session)
        self.follow_work(self.actions.refresh, session.engine_changed, session.display_changed, session.tasks.changed)

    def when_settled(self, action: Callable[[], object]) -> None:
        """Act once every stroke has landed, and the fill that is under way has its pixels."""
        self.retouching.when_done(lambda: self.result.when_settled(action))

    def follow_work(self, refresh: Callable[[], object], *also: SignalInstance) -> None:
        """For a view of the document, the way it is looked at, and the result."""
        listen(refresh, self.session.document_changed, self.session.view_changed, self.result.changed, *also)
