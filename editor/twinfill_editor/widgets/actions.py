"""Actions that keep themselves enabled and checked according to the session."""

import enum
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from twinfill_editor.model.session import Session
from twinfill_editor.model.shoot import Shoot
from twinfill_editor.widgets import theme

T = TypeVar("T")
Test = Callable[[], object]

ActionId = enum.Enum(
    "ActionId",
    "OPEN OPEN_FOLDER EXPORT_ALL OPEN_SAMPLE ADD_REFERENCES SAVE_PROJECT EXPORT UNDO REDO SELECT_PEOPLE SMALLER LARGER "
    "EMPTY_SCENE FILL APPLY CANCEL REMOVE SWAP RESET_STEERING ORIGINAL WIPE SIDE_BY_SIDE STRUCTURE_LINES",
)
"""The commands that have a button as well as a place in a menu. A tool or a family is its own id."""


class Actions:
    def __init__(self, session: Session, shoot: Shoot) -> None:
        self._session, self._shoot = session, shoot
        self._by_id: dict[enum.Enum, QAction] = {}
        self._tests: list[tuple[QAction, Test, Test | None]] = []

    def __getitem__(self, id: enum.Enum) -> QAction:
        return self._by_id[id]

    def add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        *keys: str,
        id: enum.Enum | None = None,
        glyph: str = "",
        tip: str = "",
        enabled: Test | None = None,
        checked: Test | None = None,
        repeats: bool = False,
        anytime: bool = False,
    ) -> QAction:
        """Unless `enabled` says otherwise, it needs an open photo.

        While another photo of the folder is awaited it does nothing, unless it is good `anytime`.
        """
        action = menu.addAction(text)
        name = text.replace("&", "").removesuffix("…")
        action.setIconText(name)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setAutoRepeat(repeats)
        action.setCheckable(checked is not None)
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip("\n".join(filter(None, [f"{name} ({shortcut})" if shortcut else name, tip])))
        if glyph:
            theme.set_glyph(action, glyph)
            action.setIconVisibleInMenu(checked is None)
        action.triggered.connect(lambda: run() if anytime or enabled is always or not self._shoot.awaited else None)
        action.triggered.connect(self.refresh)
        if id:
            self._by_id[id] = action
        self._tests.append((action, enabled or (lambda: self._session.is_open), checked))
        return action

    def add_choice(
        self, menu: QMenu, text: str, value: T, choose: Callable[[T], object], chosen: Test, *keys: str, **options: Any
    ) -> None:
        """One of several that exclude each other."""
        self.add(menu, text, lambda: choose(value), *keys, checked=lambda: chosen() == value, **options)

    def refresh(self) -> None:
        for action, enabled, checked in self._tests:
            action.setEnabled(bool(enabled()))
            if checked:
                action.setChecked(bool(checked()))


def always() -> bool:
    return True
