"""Every tool, and the gesture that is under way."""

from typing import NamedTuple

from PySide6.QtCore import QObject, QRect, Signal

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point
from twinfill_editor.model.objects import FoundObjects
from twinfill_editor.model.overlay import OverlayModel
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.retouching import RetouchQueue
from twinfill_editor.model.session import Session, listen
from twinfill_editor.model.spot import Spot
from twinfill_editor.model.view import ToolName
from twinfill_editor.tools.brush import Brush
from twinfill_editor.tools.choose import ChooseTool
from twinfill_editor.tools.downloads import Downloads
from twinfill_editor.tools.layers import HoleLayer, MaskLayer, NeverCopyLayer, SteeringLayer
from twinfill_editor.tools.move import MoveTool
from twinfill_editor.tools.objects import ObjectTool
from twinfill_editor.tools.outlines import GuideTool, Lasso, Rectangle
from twinfill_editor.tools.paint import PaintBrush
from twinfill_editor.tools.pins import PinTool
from twinfill_editor.tools.retouch import CloneBrush, CloneSource, QueuedLayer, RestoreBrush, SpotBrush
from twinfill_editor.tools.tool import CLICK_SLACK, Pointer, Tool
from twinfill_editor.worker.messages import Colour


class ShownMask(NamedTuple):
    mask: TiledMask
    colour: Colour
    tinted: bool


class Toolbox(QObject):
    changed = Signal()

    def __init__(
        self,
        session: Session,
        result: ResultModel,
        overlay: OverlayModel,
        retouching: RetouchQueue,
        spot: Spot,
        found: FoundObjects,
        downloads: Downloads,
    ) -> None:
        super().__init__(session)
        self._session, self._result, self._overlay = session, result, overlay
        self._hole, self._never_copy = HoleLayer(session), NeverCopyLayer(session, result)
        self._steering = [SteeringLayer(session, result, wanted=wanted) for wanted in (False, True)]
        self.mover, self.pins = MoveTool(session, result, overlay), PinTool(session)
        self.objects = ObjectTool(session, downloads, (self._hole, self._never_copy), self.changed.emit)
        self._queued, source = QueuedLayer(session, retouching), CloneSource()
        self._tools: dict[ToolName, Tool] = {
            ToolName.BRUSH: Brush(session, "Brush", self._hole, intercept_click=self._pick_in_fill),
            ToolName.ERASER: Brush(session, "Brush", self._hole, eraser=True),
            ToolName.LASSO: Lasso(session),
            ToolName.RECTANGLE: Rectangle(session),
            ToolName.OBJECT: self.objects,
            ToolName.CHOOSE: ChooseTool(session, found),
            ToolName.SPOT: SpotBrush(session, ToolName.SPOT, self._queued),
            ToolName.HEAL: CloneBrush(session, ToolName.HEAL, self._queued, source),
            ToolName.CLONE: CloneBrush(session, ToolName.CLONE, self._queued, source),
            ToolName.PAINT: PaintBrush(session, result, spot, self._queued, self._steering[1]),
            ToolName.RESTORE: RestoreBrush(session, ToolName.RESTORE, self._queued),
            ToolName.MOVE: self.mover,
            ToolName.NOT_HERE: Brush(session, "Paint Not Here", self._steering[0]),
            ToolName.USE_HERE: Brush(session, "Paint Use Here", self._steering[1]),
            ToolName.NEVER_COPY: Brush(session, "Paint Never Copy", self._never_copy, works_on_references=True),
            ToolName.PIN: self.pins,
            ToolName.MIRROR_AXIS: GuideTool(session, "Mirror Axis", "mirror_axis"),
            ToolName.DIRECTION: GuideTool(session, "Direction", "direction"),
            ToolName.HAND: Tool(),
        }
        self.active: Tool | None = None
        self.space_held = False
        self._gesture: tuple[Pointer, Pointer, bool] | None = None
        self._job = session.state.job
        listen(self._drop_stale_gesture, session.document_changed, session.view_changed)
        for model in (retouching, spot, found):
            model.changed.connect(self.changed)

    @property
    def tool(self) -> Tool:
        return self._tools[self._session.view.tool]

    @property
    def shows_hints(self) -> bool:
        """Pins, guides and "never copy" would spoil the look of a fill, so they show only while they are worked on."""
        hinting = ToolName.NEVER_COPY, ToolName.PIN, ToolName.MIRROR_AXIS, ToolName.DIRECTION
        return self._session.view.tool in hinting or (
            self._result.picture is None and bool(self._session.state.job.hole)
        )

    def masks(self, reference: int | None) -> list[ShownMask]:
        """Those to show on one photo, with the stroke that is being painted. Over a fill they are only outlined."""
        tool, state = self._session.view.tool, self._session.state
        filled = reference is None and (self._result.picture is not None or (state.filling and state.job.swap))
        layers: list[MaskLayer] = [self._never_copy] if reference is not None or self.shows_hints else []
        if reference is None:
            layers += [self._hole] if not filled or tool is ToolName.ERASER else []
            layers += self._steering if tool in (ToolName.NOT_HERE, ToolName.USE_HERE, ToolName.PAINT) else []
            layers.append(self._queued)
        shown = {layer: layer.read(reference) for layer in layers}
        brush = self.active if isinstance(self.active, Brush) and not self.active.shows_result else None
        if brush and brush.pending and brush.pending.reference == reference and not self._may_be_picking:
            shown[brush.pending.layer] = brush.pending.mask
        return [ShownMask(mask, layer.colour, not filled or layer is self._queued) for layer, mask in shown.items()]

    def hold_space(self, held: bool) -> None:
        self.space_held = held
        self.changed.emit()

    def press(self, pointer: Pointer) -> QRect:
        self.active, self._gesture = self.tool, (pointer, pointer, True)
        return self.active.press(pointer)

    def drag(self, pointer: Pointer) -> QRect:
        if not (self.active and self._gesture):
            return QRect()
        first, _, click = self._gesture
        hidden = self._may_be_picking
        self._gesture = first, pointer, click and pointer.reach(first.point) <= CLICK_SLACK
        changed = self.active.drag(pointer)
        return pointer.pane if hidden != self._may_be_picking else changed

    def release(self) -> None:
        tool, gesture, self.active, self._gesture = self.active, self._gesture, None, None
        if tool and gesture:
            tool.release(*gesture[:2], click=gesture[2])
            self.changed.emit()

    def cancel(self) -> bool:
        """Abandon the gesture. False if there was none."""
        tool = self.active or (self.pins if self.pins.half else None)
        self.active = self._gesture = None
        if tool:
            tool.cancel()
            self.changed.emit()
        return tool is not None

    @property
    def _may_be_picking(self) -> bool:
        """A click on a fill picks a proposal, and should not flash the hole."""
        return bool(
            self._gesture and self._gesture[2] and self._session.view.tool is ToolName.BRUSH and self._result.picture
        )

    def _pick_in_fill(self, point: Point) -> bool:
        picking = self._result.steered is not None and point in self._session.state.job.hole
        if picking:
            self._session.set_view(person=point)
            self._overlay.pick(point)
        return picking

    def _drop_stale_gesture(self) -> None:
        """A gesture that began on another photo, or on pins that an undo has taken away, must not be finished."""
        job, self._job = self._job, self._session.state.job
        photos, were = ([shot.photo for shot in (each.target, *each.references)] for each in (self._job, job))
        stale = photos != were if self.active and self.active.survives_edits else job != self._job
        if stale or (self.pins.half and self.tool is not self.pins):
            self.cancel()
