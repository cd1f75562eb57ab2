"""The parts of one window that have no face: wired together here, and handed to the menus and the panels."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from twinfill_editor.commands.actions import Actions
from twinfill_editor.commands.exporting import Exporting
from twinfill_editor.commands.holes import Holes
from twinfill_editor.commands.opening import Opening
from twinfill_editor.commands.saving import Saving
from twinfill_editor.commands.screen import Screen
from twinfill_editor.dialogs import Dialogs
from twinfill_editor.filler import Filler
from twinfill_editor.inspector import Inspector
from twinfill_editor.recent import RecentFiles
from twinfill_editor.recovery import Recovery
from twinfill_editor.session import Session
from twinfill_editor.tools.toolbox import Toolbox


class Workshop:
    def __init__(self, window: QWidget, session: Session, recovery_folder: Path) -> None:
        self.session = session
        self.dialogs = Dialogs(window, session.settings)
        self.screen = Screen(session, self.dialogs)
        # These three hear of each change in this order, and before any view does.
        self.filler = Filler(session)
        self.inspector = Inspector(session, self.filler)
        self.toolbox = Toolbox(session, self.filler, self.inspector, self.dialogs)
        self.recent = RecentFiles(session.settings)
        self.saving = Saving(session, self.dialogs, self.recent)
        self.opening = Opening(session, self.dialogs, self.saving, self.recent)
        self.exporting = Exporting(session, self.filler, self.dialogs)
        self.holes = Holes(session, self.dialogs)
        self.recovery = Recovery(session, self.dialogs, self.opening, recovery_folder)
        self.actions = Actions(session)
