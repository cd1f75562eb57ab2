"""The File, Edit, Tools, Hole and Help menus. Every key is in a menu."""

import sys
from functools import partial
from importlib.metadata import version

from PySide6.QtWidgets import QMenu

import twinfill_resources as resources
from twinfill_editor.commands.registry import Commands
from twinfill_editor.context import AppContext
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.catalogue import STEERING_TOOLS, TOOL_GROUPS
from twinfill_editor.widgets.actions import ActionId, always
from twinfill_editor.widgets.wording import plain_menu_text

BRUSH_STEP = 1.2
SHOOTING_ADVICE = """A good reference shows what the unwanted thing hides.

• If it moves, stand still, wait until it has gone, and shoot again.
• If it stays, take a step or two to the side, until you see behind it.
• Keep plenty of the same surroundings in the frame.
• The same zoom and exposure help, but are not needed.
• In a crowd, take three or more shots a few seconds apart."""


def fill_file_menu(menu: QMenu, context: AppContext, commands: Commands) -> None:
    add, opening, exporting = partial(context.actions.add, menu), commands.opening, commands.exporting
    browsing, shoot = commands.browsing, context.shoot
    add("&Open…", opening.choose, "Ctrl+O", id=ActionId.OPEN, glyph="folder-open-outline", enabled=always)
    add("Open a &Folder…", opening.choose_folder, "Ctrl+Shift+O", id=ActionId.OPEN_FOLDER, enabled=always)
    recent = menu.addMenu("Open &Recent")
    recent.aboutToShow.connect(lambda: _list_recent(recent, context, commands))
    add("Open the Sa&mple", opening.open_sample, id=ActionId.OPEN_SAMPLE, enabled=always)
    tip = "Other shots of the scene, which show what is hidden"
    add(
        "&Add References…", opening.choose_references, "Ctrl+R", id=ActionId.ADD_REFERENCES, glyph="image-plus", tip=tip
    )
    add(
        "Add All Su&ggested",
        lambda: opening.add([each.path for each in context.suggestions.open]),
        "Ctrl+Shift+R",
        enabled=lambda: context.suggestions.open,
    )
    menu.addSeparator()
    add("&Save Project", commands.saving.save, "Ctrl+S", id=ActionId.SAVE_PROJECT, glyph="content-save-outline")
    add("Save &Project As…", commands.saving.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    add(
        "&Export…",
        exporting.export,
        "Ctrl+E",
        id=ActionId.EXPORT,
        glyph="export-variant",
        tip="Write the photo at full size",
    )
    add(
        "Export A&ll Finished…",
        browsing.export_all,
        "Ctrl+Shift+E",
        id=ActionId.EXPORT_ALL,
        enabled=lambda: shoot.paths,
        anytime=True,
    )
    add("Save O&ver Original…", exporting.save_over_original, enabled=lambda: exporting.original)
    menu.addSeparator()
    for text, key, step in (("&Next Photo", "PgDown", 1), ("Previo&us Photo", "PgUp", -1)):
        can = partial(lambda step: 0 <= shoot.current + step < len(shoot.paths), step)
        add(
            text,
            partial(browsing.step, step),
            key,
            "Ctrl+Right" if step > 0 else "Ctrl+Left",
            enabled=can,
            repeats=True,
            anytime=True,
        )
    menu.addSeparator()

    def can_close() -> bool:
        return context.session.is_open or bool(shoot.paths)

    add("&Close", lambda: commands.saving.guard(context.session.close), "Ctrl+W", enabled=can_close, anytime=True)
    add("&Quit", context.dialogs.window.close, "Ctrl+Q", enabled=always)


def fill_edit_menu(menu: QMenu, context: AppContext, commands: Commands) -> None:
    add, session = partial(context.actions.add, menu, repeats=True), context.session
    undo = add(
        "&Undo", session.undo, "Ctrl+Z", id=ActionId.UNDO, glyph="undo", enabled=lambda: session.document.undo_label
    )
    redo = add(
        "&Redo",
        session.redo,
        "Ctrl+Shift+Z",
        "Ctrl+Y",
        id=ActionId.REDO,
        glyph="redo",
        enabled=lambda: session.document.redo_label,
    )
    menu.addSeparator()
    add("&Copy Photo", commands.exporting.copy, "Ctrl+C", glyph="content-copy", repeats=False)
    add("&Paste Photo", commands.opening.paste, "Ctrl+V", glyph="content-paste", enabled=always, repeats=False)

    def name_steps() -> None:
        undo.setText(f"&Undo {session.document.undo_label or ''}".strip())
        redo.setText(f"&Redo {session.document.redo_label or ''}".strip())

    session.document_changed.connect(name_steps)


def fill_tools_menu(menu: QMenu, context: AppContext) -> None:
    add, session, downloads = context.actions.add, context.session, context.downloads

    def in_hand() -> ToolName | None:
        return session.view.tool if session.is_open else None

    for group in TOOL_GROUPS:
        for tool, spec in group.items():
            enabled = (lambda: session.state.filling) if group is STEERING_TOOLS else None
            options = {"id": tool, "glyph": spec.glyph, "tip": spec.hint, "enabled": enabled, "anytime": True}
            context.actions.add_choice(menu, tool.value, tool, session.use_tool, in_hand, spec.key, **options)
        menu.addSeparator()

    def resize_brush(factor: float) -> None:
        size = session.view.brush
        size = max(round(size * factor), size + 1) if factor > 1 else min(round(size * factor), size - 1)
        session.set_brush(size)

    def has_brush() -> bool:
        return session.is_open and session.view.tool is not ToolName.OBJECT

    for step, word, key, id in ((-1, "Smaller", "[", ActionId.SMALLER), (1, "Larger", "]", ActionId.LARGER)):
        add(menu, f"{word} Brush", partial(resize_brush, BRUSH_STEP**step), key, enabled=has_brush, repeats=True)
        can = partial(lambda step: not has_brush() and context.toolbox.objects.can_resize(step), step)
        add(
            menu, f"{word} Outline", partial(context.toolbox.objects.resize, step), key, id=id, enabled=can
        ).setIconText(word)
    models = menu.addMenu("Models")
    add(models, "Download…", downloads.offer, enabled=lambda: session.missing_models)
    add(
        models,
        "In the Usual Place",
        downloads.use_usual_folder,
        enabled=always,
        checked=lambda: not session.config.models,
    )
    add(models, "In a Folder…", downloads.choose_folder, enabled=always, checked=lambda: session.config.models)


def fill_hole_menu(menu: QMenu, context: AppContext, commands: Commands) -> None:
    add, holes = partial(context.actions.add, menu), commands.holes

    def has_hole() -> bool:
        return bool(context.session.state.job.hole)

    tip = "Outline whatever moved between the shots, and choose who stays"
    keys = ["Ctrl+Shift+M", *["Ctrl+M"] * (sys.platform != "darwin")]  # Cmd+M minimises.
    add("&Empty the Scene", commands.finding.empty_scene, *keys, id=ActionId.EMPTY_SCENE, tip=tip)
    add("Select All &People", commands.finding.select_people, "Ctrl+Shift+A", id=ActionId.SELECT_PEOPLE)
    menu.addSeparator()
    add("&Grow…", partial(holes.resize, "Grow", 1), "Ctrl+]", enabled=has_hole)
    add("&Shrink…", partial(holes.resize, "Shrink", -1), "Ctrl+[", enabled=has_hole)
    add("&Feather…", holes.choose_feather, "Shift+F6")
    add("&Invert", holes.invert, "Ctrl+Shift+I")
    add("&Clear", holes.clear, "Ctrl+D", enabled=has_hole)
    menu.addSeparator()
    add("&Load Mask…", holes.load)
    add("Sa&ve Mask…", holes.save, enabled=has_hole)


def fill_help_menu(menu: QMenu, context: AppContext) -> None:
    def about() -> None:
        text = f"Twinfill {version('twinfill')}\nFree software under the GNU GPL, version 3 or later."
        context.dialogs.ask("About Twinfill", f"{text}\n\n{resources.SAMPLE_CREDIT}", cancel="Close")

    advise = partial(context.dialogs.ask, "Shooting a Reference", SHOOTING_ADVICE, cancel="Close")
    context.actions.add(menu, "&Shooting a Reference", advise, "F1", enabled=always)
    context.actions.add(menu, "&About Twinfill", about, enabled=always)


def _list_recent(menu: QMenu, context: AppContext, commands: Commands) -> None:
    menu.clear()
    for path in context.recent.paths():
        menu.addAction(plain_menu_text(path.name), partial(commands.opening.open, [path]))
    menu.addSeparator()
    clear = menu.addAction("Clear This List", context.recent.clear)
    clear.setEnabled(bool(context.recent.paths()))
