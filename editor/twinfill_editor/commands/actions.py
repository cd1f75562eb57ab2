"""Actions that keep themselves enabled and checked according to the session."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from twinfill_editor import theme
from twinfill_editor.session import Session

Test = Callable[[], object]
Keys = str | QKeySequence.StandardKey


class Actions:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._by_name: dict[str, QAction] = {}
        self._tests: list[tuple[QAction, Test, Test | None]] = []
        session.changed.connect(self.refresh)
        session.tasks.changed.connect(self.refresh)

    def __getitem__(self, name: str) -> QAction:
        """By its first text, without the mnemonic or the ellipsis."""
        return self._by_name[name]

    def add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        *keys: Keys,
        glyph: str = "",
        tip: str = "",
        enabled: Test | None = None,
        checked: Test | None = None,
        repeats: bool = False,
    ) -> QAction:
        """Unless `enabled` says otherwise, it needs an open photo."""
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
        action.triggered.connect(lambda: run())
        action.triggered.connect(self.refresh)
        self._by_name[name] = action
        self._tests.append((action, enabled or (lambda: self._session.is_open), checked))
        return action

    def refresh(self) -> None:
        for action, enabled, checked in self._tests:
            action.setEnabled(bool(enabled()))
            if checked:
                action.setChecked(bool(checked()))


def always() -> bool:
    return True
