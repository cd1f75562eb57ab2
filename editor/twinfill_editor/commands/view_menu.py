"""The View menu."""

import sys
from functools import partial
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from twinfill_editor.canvas.pane import Pane
from twinfill_editor.commands.registry import Commands
from twinfill_editor.context import AppContext
from twinfill_editor.model.view import VIEW_MODES
from twinfill_editor.widgets.actions import ActionId, always
from twinfill_editor.widgets.theme import THEMES


def fill_view_menu(menu: QMenu, context: AppContext, commands: Commands, pane: Pane) -> None:
    add, choice, session, screen = context.actions.add, context.actions.add_choice, context.session, commands.screen

    def add_switch(text: str, field: str, *keys: str, **options: Any) -> QAction:
        def checked() -> bool:
            return getattr(session.view, field)

        def toggle() -> None:
            session.set_view(**{field: not checked()})

        return add(menu, text, toggle, *keys, checked=checked, **options)

    def has_references() -> bool:
        return session.reference is not None

    add(menu, "Zoom &In", partial(pane.step_zoom, 1), "Ctrl++", "Ctrl+=", glyph="magnify-plus-outline", repeats=True)
    add(menu, "Zoom &Out", partial(pane.step_zoom, -1), "Ctrl+-", glyph="magnify-minus-outline", repeats=True)
    add(menu, "&Fit", pane.fit, "Ctrl+0", glyph="fit-to-screen-outline")
    add(menu, "&100%", partial(pane.zoom_to, 1.0), "Ctrl+1")
    menu.addSeparator()
    add_switch("Ori&ginal", "original", id=ActionId.ORIGINAL, glyph="eye-outline", tip="Or hold the \\ key")
    # The key is held, not pressed, so the window watches it and the menu only names it.
    context.actions[ActionId.ORIGINAL].setText("Ori&ginal\tHold \\")
    add(
        menu,
        "Before and After &Wipe",
        lambda: session.set_view(wipe=0.5 if session.view.wipe is None else None),
        "Y",
        id=ActionId.WIPE,
        glyph="compare",
        checked=lambda: session.view.wipe is not None,
    )
    tip = "Show a reference beside the target"
    add_switch(
        "&Side by Side",
        "side_by_side",
        "C",
        id=ActionId.SIDE_BY_SIDE,
        glyph="view-split-vertical",
        tip=tip,
        enabled=has_references,
    )
    add_switch("Move &Together", "linked", enabled=lambda: has_references() and session.view.side_by_side)
    menu.addSeparator()
    show, shown = lambda mode: session.set_view(mode=mode), lambda: session.view.mode
    for number, mode in enumerate(VIEW_MODES, 1):
        choice(menu, mode.value, mode, show, shown, str(number), enabled=lambda: session.state.filling)
    add_switch("&Matches by Depth Layer", "matches", enabled=has_references)
    add_switch("Structure &Lines", "structure_lines", id=ActionId.STRUCTURE_LINES)
    menu.addSeparator()
    themes = menu.addMenu("T&heme")
    for name in THEMES:
        choice(themes, name, name, screen.set_theme, lambda: screen.theme, enabled=always)
    if sys.platform == "darwin":  # The system converts from sRGB for each display.
        return
    monitor = menu.addMenu("Monitor &Profile")
    choice(monitor, "sRGB", None, screen.set_profile, lambda: session.display.screen_profile, enabled=always)
    add(monitor, "From a File…", screen.choose_profile, enabled=always, checked=lambda: session.display.screen_profile)
