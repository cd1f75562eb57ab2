"""The commands of one window, wired to each other."""

from pathlib import Path

from twinfill_editor.commands.browsing import Browsing
from twinfill_editor.commands.exporting import Exporting
from twinfill_editor.commands.finding import Finding
from twinfill_editor.commands.holes import Holes
from twinfill_editor.commands.opening import Opening
from twinfill_editor.commands.recovery import Recovery
from twinfill_editor.commands.saving import Saving
from twinfill_editor.commands.screen import Screen
from twinfill_editor.context import AppContext


class Commands:
    def __init__(self, context: AppContext, recovery_folder: Path) -> None:
        self.screen = Screen(context)
        self.saving = Saving(context)
        self.opening = Opening(context, self.saving)
        self.browsing = Browsing(context, self.opening, self.saving)
        self.exporting = Exporting(context)
        self.finding = Finding(context)
        self.holes = Holes(context)
        self.recovery = Recovery(context, self.opening, recovery_folder)
