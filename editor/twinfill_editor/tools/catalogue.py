"""How each tool is offered: its key, its icon and a line on how to use it."""

from typing import NamedTuple

from twinfill.document.state import State
from twinfill_editor.model.view import ToolName


class ToolSpec(NamedTuple):
    key: str
    glyph: str
    hint: str


HOLE_TOOLS = {
    ToolName.BRUSH: ToolSpec(
        "B", "brush", "Paint over what should go. Alt or right-drag erases; Shift-click draws a line."
    ),
    ToolName.ERASER: ToolSpec("E", "eraser", "Erase part of the hole. Shift-click erases along a line."),
    ToolName.LASSO: ToolSpec("L", "lasso", "Draw around what should go. Alt takes away from the hole."),
    ToolName.RECTANGLE: ToolSpec("M", "select", "Drag a box over what should go. Alt takes away from the hole."),
    ToolName.OBJECT: ToolSpec(
        "W", "auto-fix", "Click an object or drag a box around it. [ and ] take a smaller or larger outline."
    ),
    ToolName.CHOOSE: ToolSpec(
        "K", "account-check-outline", "Click an outline to keep it (green) or remove it (red), then press Enter."
    ),
}
RETOUCH_TOOLS = {
    ToolName.SPOT: ToolSpec("J", "bandage", "Dab or circle a small flaw. It is filled and applied as you let go."),
    ToolName.HEAL: ToolSpec(
        "Shift+J", "medical-bag", "Alt-click a good place, then paint. The copy takes the tone around it."
    ),
    ToolName.CLONE: ToolSpec("T", "stamper", "Alt-click the place to copy from, then paint."),
    ToolName.PAINT: ToolSpec(
        "F",
        "image-edit-outline",
        "Choose a shot in the strip, and brush it in. Alt-click a place to compare the shots there.",
    ),
    ToolName.RESTORE: ToolSpec("R", "history", "Paint where the original photo should come back."),
}
STEERING_TOOLS = {
    ToolName.MOVE: ToolSpec(
        "V", "cursor-move", "Click the fill to choose a proposal. Drag or use the arrow keys to nudge it."
    ),
    ToolName.NOT_HERE: ToolSpec(
        "N", "thumb-down-outline", "Paint where the chosen proposal must not be used. Alt erases."
    ),
    ToolName.USE_HERE: ToolSpec("U", "check-bold", "Paint where the chosen proposal must be used. Alt erases."),
}
HINT_TOOLS = {
    ToolName.NEVER_COPY: ToolSpec(
        "X", "cancel", "Paint what must never be copied, on the target or a reference. Alt lets in what was set aside."
    ),
    ToolName.PIN: ToolSpec(
        "P", "pin-outline", "Click one spot in both photos, and the fill bends to meet it. Alt removes."
    ),
    ToolName.MIRROR_AXIS: ToolSpec(
        "A", "reflect-horizontal", "Drag along the line of symmetry. A click takes it away."
    ),
    ToolName.DIRECTION: ToolSpec(
        "D", "arrow-top-right", "Drag along the lines that should continue. A click takes it away."
    ),
}
VIEW_TOOLS = {
    ToolName.HAND: ToolSpec("H", "hand-back-right-outline", "Drag to pan. Holding Space does this with any tool.")
}

TOOL_GROUPS = (HOLE_TOOLS, RETOUCH_TOOLS, STEERING_TOOLS, HINT_TOOLS, VIEW_TOOLS)
TOOL_SPECS = {tool: offer for group in TOOL_GROUPS for tool, offer in group.items()}


def hint(tool: ToolName, state: State) -> str:
    """What to do next with this tool, in the mode and at the step that the work is in."""
    if tool is ToolName.BRUSH and state.filling:
        return "Enter applies the fill, and Esc steps back. Paint to add to the hole, or click the fill to inspect it."
    if tool is ToolName.BRUSH and state.job.hole:
        return f"Press Enter to {'swap it' if state.job.swap else 'fill'}. Paint to add more; Alt or right-drag erases."
    if tool in (ToolName.LASSO, ToolName.RECTANGLE, ToolName.ERASER) and state.job.hole:
        step = "applies the fill" if state.filling else "swaps it" if state.job.swap else "fills the hole"
        return f"Enter {step}. {TOOL_SPECS[tool].hint.replace('what should go', 'more')}"
    if tool is ToolName.CHOOSE and state.job.swap:
        return "Click a person, then the face to take. Alt-click leaves them as they were."
    text = TOOL_SPECS[tool].hint
    return text.replace("what should go", "the head to swap") if state.job.swap else text
