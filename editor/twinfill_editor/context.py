"""The models and tools of one window, as the canvas, the panels and the commands are handed them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QWidget

from twinfill.document.state import State
from twinfill.errors import InputError
from twinfill.photo import holds_photo, same_file
from twinfill_editor.model.clips import ClipFrames
from twinfill_editor.model.objects import FoundObjects
from twinfill_editor.model.offers import Offers
from twinfill_editor.model.overlay import OverlayModel
from twinfill_editor.model.recent import RecentFiles
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.retouching import RetouchQueue
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.shoot import Shoot
from twinfill_editor.model.spot import Spot
from twinfill_editor.model.suggestions import Suggestions
from twinfill_editor.tools.downloads import Downloads
from twinfill_editor.tools.toolbox import Toolbox
from twinfill_editor.widgets.actions import Actions
from twinfill_editor.widgets.dialogs import Dialogs


class AppContext:
    def __init__(self, window: QWidget, session: Session) -> None:
        self.session = session
        self.clips = ClipFrames(session)
        self.result = ResultModel(session, self.clips)
        self.overlay = OverlayModel(session, self.result)
        self.retouching = RetouchQueue(session, self.result)
        self.spot = Spot(session, self.result)
        self.found = FoundObjects(session)
        self.offers = Offers(session, self.result)
        self.shoot = Shoot(session)
        self.suggestions = Suggestions(session, self.shoot)
        self.recent = RecentFiles(session, session.settings)
        self.dialogs = Dialogs(window, session.settings)
        self.downloads = Downloads(session, self.dialogs)
        self.toolbox = Toolbox(
            session, self.result, self.overlay, self.retouching, self.spot, self.found, self.downloads
        )
        self.actions = Actions(session, self.shoot)
        self.follow_work(
            self.actions.refresh,
            session.engine_changed,
            session.display_changed,
            self.shoot.moved,
            self.suggestions.changed,
            self.toolbox.changed,
        )

    def when_settled(self, action: Callable[[], object]) -> None:
        """Act once every stroke has landed, and the fill that is under way has its pixels."""
        self.retouching.when_done(lambda: self.result.when_settled(action))

    def check_not_input(self, path: Path, state: State) -> None:
        """A photo from a project has no path, and is known by its bytes."""
        shots = (state.job.target, *state.job.references)
        inputs = [*(shot.path for shot in shots if shot.path), *self.session.document.stamps, *self.shoot.paths]
        if any(same_file(path, each) for each in inputs) or any(holds_photo(path, shot.photo) for shot in shots):
            raise InputError(f"{path.name} is one of your originals. Choose another name, or use Save Over Original.")

    def follow_work(self, refresh: Callable[[], object], *also: SignalInstance) -> None:
        """For a view of the document, the way it is looked at, and the result."""
        listen(refresh, self.session.document_changed, self.session.view_changed, self.result.changed, *also)
