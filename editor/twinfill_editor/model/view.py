"""How the user is looking at the document. None of it is saved or undone."""

import enum
from dataclasses import dataclass

from twinfill.imaging.boxes import Box, Point
from twinfill_editor.worker.messages import ViewMode

MAX_BRUSH = 5000
MAX_GROWTH = 1000
FIRST_SIZES = (0.04, 3), (0.015, 13), (0.006, 3)
"""Of the two brushes and an object's margin: a share of the photo's longer side, and the least in pixels."""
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
TOOLS_OF_A_STROKE = ToolName.SPOT, ToolName.HEAL, ToolName.CLONE, ToolName.PAINT, ToolName.RESTORE


@dataclass(frozen=True)
class ViewState:
    tool: ToolName = ToolName.BRUSH
    hole_brush: int = 40
    retouch_brush: int = 20
    """Diameters, in the photo's pixels. Flaws are smaller than what is painted out, so each kind keeps its own."""
    softness: int = 15
    """A retouching stroke fades out over this percentage of the brush's radius."""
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

    @property
    def brush(self) -> int:
        return self.retouch_brush if self.tool in TOOLS_OF_A_STROKE else self.hole_brush

    def tools_at(self, scale: float) -> "ViewState":
        """A fresh view with these tools, for a photo that is `scale` times as large."""
        hole, retouch = (min(max(round(size * scale), 1), MAX_BRUSH) for size in (self.hole_brush, self.retouch_brush))
        return ViewState(self.next_tool, hole, retouch, self.softness, round(self.object_margin * scale))

    @classmethod
    def for_photo(cls, side: int) -> "ViewState":
        """With tools that suit a photo whose longer side is this long."""
        hole, retouch, margin = (max(round(side * share), least) for share, least in FIRST_SIZES)
        return cls(hole_brush=hole, retouch_brush=retouch, object_margin=margin)

    @property
    def next_tool(self) -> ToolName:
        """For the next hole."""
        return ToolName.BRUSH if self.tool in TOOLS_OF_A_FILL else self.tool
