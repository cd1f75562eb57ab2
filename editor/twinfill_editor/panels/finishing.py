"""The folded-away settings: the chosen proposal's nudge, and the single-photo fill's families."""

import enum
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QPushButton

from twinfill.inputs import Family, Nudge
from twinfill_editor.context import AppContext
from twinfill_editor.model.view import ToolName
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.controls import Number, Section, label, text_button
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row

MAX_NUDGE = 9999
IN_PERCENT = ("scale", "colour")


class FinishingSection(Section):
    def __init__(self, context: AppContext) -> None:
        self.numbers = {
            "right": Number("Right", -MAX_NUDGE, MAX_NUDGE, " px", 1, 0.5),
            "down": Number("Down", -MAX_NUDGE, MAX_NUDGE, " px", 1, 0.5),
            "degrees": Number("Turn", -180, 180, "°", 2, 0.1),
            "scale": Number("Scale", 25, 400, "%", 1, 0.2),
            "colour": Number("Colour", 0, 100, "%", 0, 5),
        }
        self.numbers["colour"].setToolTip("How strongly its colour is matched to the target's")
        self.reset = configured(
            QPushButton("Reset"), accessibleName="Reset the nudge", focusPolicy=Qt.FocusPolicy.TabFocus
        )
        grid = QGridLayout()
        for index, number in enumerate(self.numbers.values()):
            grid.addWidget(label(number.accessibleName()), index // 2, index % 2 * 2)
            grid.addWidget(number, index // 2, index % 2 * 2 + 1)
        grid.addWidget(self.reset, 2, 3)
        super().__init__("Finish the chosen proposal by hand", column(grid))
        self._mover = context.toolbox.mover
        for field, number in self.numbers.items():
            number.edited.connect(partial(self._adjust, field))
        self.reset.clicked.connect(lambda: self._mover.adjust("Reset Nudge", **vars(Nudge())))
        context.follow_work(self._refresh)

    def _adjust(self, field: str, value: float) -> None:
        self._mover.adjust("Nudge", field, **{field: value / 100 if field in IN_PERCENT else value})

    def _refresh(self) -> None:
        nudge = self._mover.nudge
        self.reset.setEnabled(nudge not in (None, Nudge()))
        for field, number in self.numbers.items():
            number.setEnabled(nudge is not None)
            number.show_value(getattr(nudge or Nudge(), field) * (100 if field in IN_PERCENT else 1))


class SinglePhotoSection(Section):
    def __init__(self, context: AppContext) -> None:
        def buttons(*ids: enum.Enum) -> list:
            return [text_button(context.actions[id]) for id in ids]

        families = row(*buttons(*Family), STRETCH, spacing=3)
        guides = row(*buttons(ToolName.MIRROR_AXIS, ToolName.DIRECTION, ActionId.STRUCTURE_LINES), STRETCH, spacing=3)
        body = column(label("It may copy the photo by", "faint"), families, label("Guides", "faint"), guides, spacing=3)
        super().__init__("Guide the single-photo fill", body)
