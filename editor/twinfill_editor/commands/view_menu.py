"""The View menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from twinfill_editor.canvas.pane import Pane
from twinfill_editor.commands.actions import Keys, Test, always
from twinfill_editor.engine.answers import Lens
from twinfill_editor.theme import THEMES
from twinfill_editor.workshop import Workshop

LENSES: list[Lens] = [lens for lens in Lens if lens is not Lens.USE]


def fill_view_menu(menu: QMenu, shop: Workshop, pane: Pane) -> None:
    add, session, screen = shop.actions.add, shop.session, shop.screen

    def add_switch(
        text: str, field: str, *keys: Keys, glyph: str = "", tip: str = "", enabled: Test | None = None
    ) -> None:
        def checked() -> bool:
            return getattr(session.look, field)

        def toggle() -> None:
            session.set_look(**{field: not checked()})

        add(menu, text, toggle, *keys, glyph=glyph, tip=tip, enabled=enabled, checked=checked)

    def has_references() -> bool:
        return session.reference is not None

    add(menu, "Zoom &In", partial(pane.step_zoom, 1), "Ctrl++", "Ctrl+=", glyph="magnify-plus-outline", repeats=True)
    add(menu, "Zoom &Out", partial(pane.step_zoom, -1), "Ctrl+-", glyph="magnify-minus-outline", repeats=True)
    add(menu, "&Fit", pane.fit, "Ctrl+0", glyph="fit-to-screen-outline")
    add(menu, "&100%", partial(pane.zoom_to, 1.0), "Ctrl+1")
    menu.addSeparator()
    add_switch("Ori&ginal", "original", glyph="eye-outline", tip="Or hold the \\ key")
    # The key is held, not pressed, so the window watches it and the menu only names it.
    shop.actions["Original"].setText("Ori&ginal\tHold \\")
    add(
        menu,
        "Before and After &Wipe",
        lambda: session.set_look(wipe=0.5 if session.look.wipe is None else None),
        "Y",
        glyph="compare",
        checked=lambda: session.look.wipe is not None,
    )
    tip = "Show a reference beside the target"
    add_switch("&Side by Side", "side_by_side", "C", glyph="view-split-vertical", tip=tip, enabled=has_references)
    add_switch("Move &Together", "linked", enabled=lambda: has_references() and session.look.side_by_side)
    menu.addSeparator()
    for number, lens in enumerate(LENSES, 1):
        add(
            menu,
            lens.value,
            partial(session.set_look, lens=lens),
            str(number),
            enabled=lambda: session.state.filling,
            checked=partial(lambda lens: session.look.lens is lens, lens),
        )
    add_switch("&Matches by Depth Layer", "matches", enabled=has_references)
    add_switch("Structure &Lines", "structure_lines")
    menu.addSeparator()
    themes = menu.addMenu("T&heme")
    for name in THEMES:
        add(
            themes,
            name,
            partial(screen.set_theme, name),
            enabled=always,
            checked=partial(lambda n: screen.theme == n, name),
        )
    monitor = menu.addMenu("Monitor &Profile")
    add(
        monitor,
        "sRGB",
        partial(screen.set_profile, None),
        enabled=always,
        checked=lambda: not session.display.screen_profile,
    )
    add(monitor, "From a File…", screen.choose_profile, enabled=always, checked=lambda: session.display.screen_profile)
