"""The File, Edit, Tools, Hole and Help menus. Every key is in a menu."""

from functools import partial
from importlib.metadata import version

from PySide6.QtWidgets import QMenu

import twinfill_resources as resources
from twinfill_editor.commands.actions import always
from twinfill_editor.commands.tool_list import STEERING_TOOLS, TOOL_GROUPS
from twinfill_editor.wording import plain_menu_text
from twinfill_editor.workshop import Workshop

MOST_BRUSH = 5000
BRUSH_STEP = 1.2
SHOOTING_ADVICE = """A good reference shows what the unwanted thing hides.

• If it moves, stand still, wait until it has gone, and shoot again.
• If it stays, take a step or two to the side, until you see behind it.
• Keep plenty of the same surroundings in the frame.
• The same zoom and exposure help, but are not needed.
• In a crowd, take three or more shots a few seconds apart."""


def fill_file_menu(menu: QMenu, shop: Workshop) -> None:
    add, opening, exporting = partial(shop.actions.add, menu), shop.opening, shop.exporting
    add("&Open…", opening.choose, "Ctrl+O", glyph="folder-open-outline", enabled=always)
    recent = menu.addMenu("Open &Recent")
    recent.aboutToShow.connect(lambda: _list_recent(recent, shop))
    add("Open the Sa&mple", opening.open_sample, enabled=always)
    tip = "Other shots of the scene, which show what is hidden"
    add("&Add References…", opening.choose_references, "Ctrl+R", glyph="image-plus", tip=tip)
    menu.addSeparator()
    add("&Save Project", shop.saving.save, "Ctrl+S", glyph="content-save-outline")
    add("Save &Project As…", shop.saving.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    add("&Export…", exporting.export, "Ctrl+E", glyph="export-variant", tip="Write the photo at full size")
    add("Save O&ver Original…", exporting.save_over_original, enabled=lambda: exporting.original)
    menu.addSeparator()
    add("&Close", lambda: shop.saving.guard(shop.session.close), "Ctrl+W")
    add("&Quit", shop.dialogs.window.close, "Ctrl+Q", enabled=always)


def fill_edit_menu(menu: QMenu, shop: Workshop) -> None:
    add, session = partial(shop.actions.add, menu, repeats=True), shop.session
    undo = add("&Undo", session.undo, "Ctrl+Z", glyph="undo", enabled=lambda: session.document.undo_label)
    redo = add(
        "&Redo", session.redo, "Ctrl+Shift+Z", "Ctrl+Y", glyph="redo", enabled=lambda: session.document.redo_label
    )
    menu.addSeparator()
    add("&Copy Photo", shop.exporting.copy, "Ctrl+C", glyph="content-copy", repeats=False)
    add("&Paste Photo", shop.opening.paste, "Ctrl+V", glyph="content-paste", enabled=always, repeats=False)

    def name_steps() -> None:
        undo.setText(f"&Undo {session.document.undo_label or ''}".strip())
        redo.setText(f"&Redo {session.document.redo_label or ''}".strip())

    session.changed.connect(name_steps)


def fill_tools_menu(menu: QMenu, shop: Workshop) -> None:
    add, session, objects = shop.actions.add, shop.session, shop.toolbox.objects
    for group in TOOL_GROUPS:
        for tool, offer in group.items():
            add(
                menu,
                tool.value,
                partial(session.use_tool, tool),
                offer.key,
                glyph=offer.glyph,
                tip=offer.hint,
                enabled=(lambda: session.state.filling) if group is STEERING_TOOLS else None,
                checked=partial(lambda tool: session.is_open and session.look.tool is tool, tool),
            )
        menu.addSeparator()

    def resize_brush(factor: float) -> None:
        size = session.look.brush
        size = max(round(size * factor), size + 1) if factor > 1 else min(round(size * factor), size - 1)
        session.set_look(brush=min(max(size, 1), MOST_BRUSH))

    add(menu, "Smaller Brush", partial(resize_brush, 1 / BRUSH_STEP), "[", repeats=True)
    add(menu, "Larger Brush", partial(resize_brush, BRUSH_STEP), "]", repeats=True)
    models = menu.addMenu("Selection Model")
    add(models, "SAM 2.1 Tiny", objects.use_standard_model, enabled=always, checked=lambda: objects.folder is None)
    add(models, "From a Folder…", objects.choose_folder, enabled=always, checked=lambda: objects.folder)


def fill_hole_menu(menu: QMenu, shop: Workshop) -> None:
    add, holes = partial(shop.actions.add, menu), shop.holes

    def has_hole() -> bool:
        return bool(shop.session.state.job.hole)

    tip = "Paint over whatever is in the target but not in the references"
    add("Find What &Moved", holes.find_moved, "Ctrl+M", glyph="run-fast", tip=tip)
    menu.addSeparator()
    add("&Grow…", holes.grow, "Ctrl+]", enabled=has_hole)
    add("&Shrink…", holes.shrink, "Ctrl+[", enabled=has_hole)
    add("&Feather…", holes.choose_feather, "Shift+F6")
    add("&Invert", holes.invert, "Ctrl+Shift+I")
    add("&Clear", holes.clear, "Ctrl+D", enabled=has_hole)
    menu.addSeparator()
    add("&Load Mask…", holes.load)
    add("Sa&ve Mask…", holes.save, enabled=has_hole)


def fill_help_menu(menu: QMenu, shop: Workshop) -> None:
    def about() -> None:
        text = f"Twinfill {version('twinfill')}\nFree software under the GNU GPL, version 3 or later."
        shop.dialogs.ask("About Twinfill", f"{text}\n\n{resources.SAMPLE_CREDIT}", cancel="Close")

    advise = partial(shop.dialogs.ask, "Shooting a Reference", SHOOTING_ADVICE, cancel="Close")
    shop.actions.add(menu, "&Shooting a Reference", advise, "F1", enabled=always)
    shop.actions.add(menu, "&About Twinfill", about, enabled=always)


def _list_recent(menu: QMenu, shop: Workshop) -> None:
    menu.clear()
    for path in shop.recent.paths():
        menu.addAction(plain_menu_text(path.name), partial(shop.opening.open, [path]))
    menu.addSeparator()
    clear = menu.addAction("Clear This List", shop.recent.clear)
    clear.triggered.connect(shop.session.changed)
    clear.setEnabled(bool(shop.recent.paths()))
