"""The Fill menu."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from twinfill.cli.hardware import unused_gpu_hint
from twinfill.document.steering import TiledSteering
from twinfill.inputs import Family
from twinfill.networks.pretrained import DINOV2
from twinfill_editor.commands.registry import Commands
from twinfill_editor.context import AppContext
from twinfill_editor.model.view import ToolName
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.wording import DEVICES
from twinfill_editor.worker.messages import ViewMode

ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
FAMILY_TIPS = {
    Family.TRANSLATION: "Copy parts of the photo straight across",
    Family.SYMMETRY: "Copy them mirrored",
    Family.PERSPECTIVE: "Copy them along converging lines",
}


def fill_fill_menu(menu: QMenu, context: AppContext, commands: Commands) -> None:
    add, session, result = partial(context.actions.add, menu), context.session, context.result

    def can_fill() -> bool:
        return bool(session.state.job.hole) and not session.state.filling

    def remove() -> None:
        session.edit_job("Remove Mode", swap=False)

    def fill() -> None:
        if session.state.job.references:
            context.downloads.offer_once(DINOV2)
        result.fill()

    add("&Fill", fill, "Return", "Enter", id=ActionId.FILL, tip="Fill the painted hole", enabled=can_fill)
    tip = "Keep this fill and go on to the next hole"
    add(
        "&Apply Fill",
        lambda: result.apply(),
        "Return",
        "Enter",
        id=ActionId.APPLY,
        tip=tip,
        enabled=lambda: session.state.filling,
    )
    add("&Cancel", partial(cancel, context), "Esc", id=ActionId.CANCEL, glyph="close", anytime=True)
    menu.addSeparator()
    tip = "Show what was behind the hole"
    add("&Remove", remove, id=ActionId.REMOVE, tip=tip, checked=lambda: not session.state.job.swap)
    add(
        "S&wap",
        commands.finding.swap,
        id=ActionId.SWAP,
        tip="Give each person their best face from any shot",
        enabled=lambda: session.state.job.references,
        checked=lambda: session.state.job.swap,
    )
    menu.addSeparator()
    _add_steering(menu, context)
    _add_families(menu.addMenu("Single-&Photo Fill"), context)
    menu.addSeparator()
    devices = menu.addMenu("&Device")
    for device, title in DEVICES.items():
        present = partial(session.has_device, device)
        context.actions.add_choice(
            devices, title, device, session.use_device, lambda: session.config.device, enabled=present
        )
    devices.aboutToShow.connect(partial(_add_gpu_hint, devices, context), Qt.ConnectionType.SingleShotConnection)


def _add_gpu_hint(menu: QMenu, context: AppContext) -> None:
    if advice := unused_gpu_hint():
        menu.addAction(
            "Use Your NVIDIA GPU…", partial(context.dialogs.ask, "Your GPU Is Not Used", advice, cancel="Close")
        )


def cancel(context: AppContext) -> None:
    """Step back from whatever is nearest: a gesture, background work, a view mode, and last of all the fill."""
    session = context.session
    if context.toolbox.cancel():
        return
    if context.retouching.strokes:
        context.retouching.clear()
    elif errands := [task for task in session.tasks.named() if task.cancellable and not context.result.owns(task)]:
        for task in errands:
            session.tasks.cancel(task)
    elif session.view.mode is not ViewMode.RESULT and session.state.fill:
        session.set_view(mode=ViewMode.RESULT)
    elif session.state.filling:
        context.result.discard()


def _add_steering(menu: QMenu, context: AppContext) -> None:
    add, session, result, mover = context.actions.add, context.session, context.result, context.toolbox.mover

    def switch() -> None:
        if result.chosen:
            result.switch(result.chosen.name)

    def solo() -> None:
        if result.chosen:
            result.solo(result.chosen.name)

    def can_nudge() -> bool:
        return session.view.tool is ToolName.MOVE and mover.nudge is not None

    add(menu, "Switch Proposal &On or Off", switch, "O", enabled=lambda: result.chosen)
    add(menu, "&Solo Proposal", solo, "S", enabled=lambda: result.chosen)
    nudges = menu.addMenu("&Nudge Proposal")
    for key, step in ARROWS.items():
        add(nudges, key, partial(mover.shift, *step), key, enabled=can_nudge, repeats=True)
    add(
        menu,
        "Reset S&teering",
        lambda: session.steer("Reset Steering", TiledSteering()),
        id=ActionId.RESET_STEERING,
        glyph="restore",
        tip="Switch every proposal on, and forget all paint and nudges",
        enabled=lambda: result.steered and session.state.steering,
    )


def _add_families(menu: QMenu, context: AppContext) -> None:
    session = context.session

    def toggle(family: Family) -> None:
        session.edit_job("Change Families", families=session.state.job.families ^ {family})

    for family, tip in FAMILY_TIPS.items():
        context.actions.add(
            menu,
            family.title(),
            partial(toggle, family),
            id=family,
            tip=tip,
            enabled=partial(lambda family: session.is_open and session.state.job.families != {family}, family),
            checked=partial(lambda family: family in session.state.job.families, family),
        )
