"""How the user is looking at the document. None of it is saved or undone."""

import enum
from dataclasses import dataclass

from twinfill.imaging.boxes import Box, Point
from twinfill_editor.worker.messages import ViewMode

MAX_BRUSH = 5000
MAX_GROWTH = 1000
VIEW_MODES: list[ViewMode] = [mode for mode in ViewMode if mode is not ViewMode.USE]


class ToolName(enum.Enum):
    BRUSH = "Brush"
    ERASER = "Eraser"
    LASSO = "Lasso"
    RECTANGLE = "Rectangle"
    OBJECT = "Select Object"
    CHOOSE = "Keep or Remove"
    SPOT = "Spot Fix"
    HEAL = "Heal"
    CLONE = "Clone"
    PAINT = "Paint From a Shot"
    RESTORE = "Restore the Original"
    MOVE = "Pick and Move"
    NOT_HERE = "Not Here"
    USE_HERE = "Use Here"
    NEVER_COPY = "Never Copy This"
    PIN = "Pin Points"
    MIRROR_AXIS = "Mirror Axis"
    DIRECTION = "Direction"
    HAND = "Hand"


TOOLS_OF_A_FILL = (
    *(ToolName.ERASER, ToolName.CHOOSE, ToolName.MOVE, ToolName.NOT_HERE, ToolName.USE_HERE),
    *(ToolName.NEVER_COPY, ToolName.PIN, ToolName.MIRROR_AXIS, ToolName.DIRECTION),
)
"""These give way to the brush when the fill is applied."""


@dataclass(frozen=True)
class ViewState:
    tool: ToolName = ToolName.BRUSH
    brush: int = 40
    """Its diameter, in the photo's pixels."""
    object_margin: int = 4
    mode: ViewMode = ViewMode.RESULT
    chosen: str | None = None
    """The proposal that the view modes show and the tools steer."""
    hovered: str | None = None
    refolded: frozenset[int] = frozenset()
    """The references whose group of proposals the user has folded or unfolded."""
    hovered_layer: int | None = None
    reference: int = 0
    """The one beside the target, and the one that is painted from."""
    spot: Box | None = None
    """Where the references are compared, to paint from one."""
    person: Point | None = None
    """Whose heads the swap strip shows."""
    side_by_side: bool = False
    linked: bool = True
    original: bool = False
    wipe: float | None = None
    """Where the original gives way to the result, as a share of the canvas's width."""
    matches: bool = False
    structure_lines: bool = False
