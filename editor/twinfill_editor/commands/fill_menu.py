"""The Fill menu."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu

from twinfill.document.choices import Choices
from twinfill.inputs import Family
from twinfill_editor.engine.answers import Lens
from twinfill_editor.look import ToolName
from twinfill_editor.tasks import Lane
from twinfill_editor.wording import DEVICES
from twinfill_editor.workshop import Workshop

ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
FAMILY_TIPS = {
    Family.TRANSLATION: "Copy parts of the photo straight across",
    Family.SYMMETRY: "Copy them mirrored",
    Family.PERSPECTIVE: "Copy them along converging lines",
}


def fill_fill_menu(menu: QMenu, shop: Workshop) -> None:
    add, session, filler = partial(shop.actions.add, menu), shop.session, shop.filler

    def can_fill() -> bool:
        return bool(session.state.job.hole) and not session.state.filling

    def set_swap(swap: bool) -> None:
        session.edit("Swap Mode" if swap else "Remove Mode", session.state.with_job(swap=swap))

    add("&Fill", filler.fill, "Return", "Enter", tip="Fill the painted hole", enabled=can_fill)
    tip = "Keep this fill and go on to the next hole"
    add("&Apply Fill", filler.apply, "Return", "Enter", tip=tip, enabled=lambda: filler.picture)
    add("&Cancel", partial(cancel, shop), "Esc", glyph="close")
    menu.addSeparator()
    tip = "Show what was behind the hole"
    add("&Remove", partial(set_swap, False), tip=tip, checked=lambda: not session.state.job.swap)
    add(
        "S&wap",
        partial(set_swap, True),
        tip="Take a face or a person from one reference, unbent and in one piece",
        enabled=lambda: session.state.job.references,
        checked=lambda: session.state.job.swap,
    )
    menu.addSeparator()
    _add_steering(menu, shop)
    _add_families(menu.addMenu("Single-&Photo Fill"), shop)
    menu.addSeparator()
    devices = menu.addMenu("&Device")
    for device, title in DEVICES.items():
        shop.actions.add(
            devices,
            title,
            partial(lambda device: session.start_engine(replace(session.setup, device=device)), device),
            enabled=partial(lambda device: device in ("auto", "cpu") or device in session.available_devices, device),
            checked=partial(lambda device: session.setup.device == device, device),
        )


def cancel(shop: Workshop) -> None:
    """Step back from whatever is nearest: a gesture, background work, a lens, and last of all the fill."""
    session = shop.session
    if shop.toolbox.cancel():
        return
    if errands := [task for task in session.tasks.named(Lane.ENGINE) if not shop.filler.owns(task)]:
        for task in errands:
            session.tasks.cancel(task)
    elif session.look.lens is not Lens.RESULT and session.state.fill:
        session.set_look(lens=Lens.RESULT)
    elif session.state.filling:
        shop.filler.discard()


def _add_steering(menu: QMenu, shop: Workshop) -> None:
    add, session, filler, mover = shop.actions.add, shop.session, shop.filler, shop.toolbox.mover

    def switch() -> None:
        if filler.chosen:
            filler.switch(filler.chosen.name)

    def solo() -> None:
        if filler.chosen:
            filler.solo(filler.chosen.name)

    def can_nudge() -> bool:
        return session.look.tool is ToolName.MOVE and mover.nudge is not None

    add(menu, "Switch Proposal &On or Off", switch, "O", enabled=lambda: filler.chosen)
    add(menu, "&Solo Proposal", solo, "S", enabled=lambda: filler.chosen)
    nudges = menu.addMenu("&Nudge Proposal")
    for key, step in ARROWS.items():
        add(nudges, key, partial(mover.shift, *step), key, enabled=can_nudge, repeats=True)
    add(
        menu,
        "Reset S&teering",
        lambda: session.steer("Reset Steering", Choices()),
        glyph="restore",
        tip="Switch every proposal on, and forget all paint and nudges",
        enabled=lambda: filler.steered and session.state.choices,
    )


def _add_families(menu: QMenu, shop: Workshop) -> None:
    session = shop.session

    def toggle(family: Family) -> None:
        session.edit("Change Families", session.state.with_job(families=session.state.job.families ^ {family}))

    for family, tip in FAMILY_TIPS.items():
        shop.actions.add(
            menu,
            family.title(),
            partial(toggle, family),
            tip=tip,
            enabled=partial(lambda family: session.is_open and session.state.job.families != {family}, family),
            checked=partial(lambda family: family in session.state.job.families, family),
        )
