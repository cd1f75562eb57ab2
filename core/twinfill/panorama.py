"""A hole across the join of a 360-degree panorama is one hole. The photo is rolled sideways to fill it, and back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Point, Segment, Tile
from twinfill.imaging.pixels import as_float
from twinfill.inputs import Guidance, Pin, Reference, Steering
from twinfill.progress import CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.reports import ReferenceReport, View
from twinfill.result import Result, WindowFill

MAX_STEP = 2.5
"""How many times the usual step between columns the join may show. More takes ordinary photos for panoramas."""
NEIGHBOURHOOD = 4


@dataclass(frozen=True)
class Roll:
    """Moves things `shift` pixels to the right, around a photo of `width`."""

    shift: int
    width: int

    @property
    def inverse(self) -> "Roll":
        return Roll(self.width - self.shift, self.width)

    def array(self, array: np.ndarray) -> np.ndarray:
        return np.roll(array, self.shift, axis=1)

    def point(self, point: Point) -> Point:
        return (point[0] + self.shift) % self.width, point[1]

    def segment(self, segment: Segment) -> Segment:
        (x0, y0), (x1, y1) = segment
        x = self.point(((x0 + x1) / 2, 0))[0]
        return (x - (x1 - x0) / 2, y0), (x + (x1 - x0) / 2, y1)

    def tiles(self, tiles: list[Tile]) -> list[Tile]:
        """One that comes to lie across the join is cut in two."""
        parts = []
        for tile in tiles:
            for box in (tile.box.shifted(self.shift, 0), tile.box.shifted(self.shift - self.width, 0)):
                if (part := box.clipped(Box(0, box.top, self.width, box.bottom))).area:
                    scale = tile.pixels.shape[1] / box.width
                    columns = slice(int((part.left - box.left) * scale), int(np.ceil((part.right - box.left) * scale)))
                    parts.append(Tile(part, np.ascontiguousarray(tile.pixels[:, columns])))
        return parts

    def guidance(self, guidance: Guidance) -> Guidance:
        axis, exclude = guidance.mirror_axis, guidance.exclude
        axis, exclude = axis and self.segment(axis), None if exclude is None else self.array(exclude)
        return replace(guidance, mirror_axis=axis, exclude=exclude)

    def reference(self, reference: Reference) -> Reference:
        return replace(reference, pins=tuple(Pin(self.point(pin.target), pin.reference) for pin in reference.pins))

    def report(self, report: ReferenceReport) -> ReferenceReport:
        x, y = report.target_points.T
        return replace(report, target_points=np.stack([(x + self.shift) % self.width, y], 1))

    def steering(self, steering: Steering) -> Steering:
        def rolled(painted: Mapping[str, Tile]) -> dict[str, Tile]:
            return {name: self._band(tile) for name, tile in painted.items()}

        return replace(steering, not_here=rolled(steering.not_here), use_here=rolled(steering.use_here))

    def _band(self, painted: Tile) -> Tile:
        """A boolean tile, widened to the whole photo."""
        box = painted.box.clipped(Box(0, painted.box.top, self.width, painted.box.bottom))
        band = np.zeros((len(painted.pixels), self.width), bool)
        columns = (np.arange(box.left, box.right) - painted.box.left) * painted.pixels.shape[1] // painted.box.width
        band[:, box.left : box.right] = painted.pixels[:, columns]
        return Tile(Box(0, box.top, self.width, box.bottom), self.array(band))


def find_roll(target: Image, hole: Mask) -> Roll | None:
    """If the photo's two sides join and the hole touches the join: the roll that puts the join farthest from it."""
    height, width = hole.shape
    touched = hole[:, :NEIGHBOURHOOD].any(1) | hole[:, -NEIGHBOURHOOD:].any(1)
    if width < 2 * height - 1 or width < 8 * NEIGHBOURHOOD or not touched.any() or touched.all():
        return None
    sides = np.hstack([target[~touched, -NEIGHBOURHOOD:], target[~touched, :NEIGHBOURHOOD]])
    steps = np.abs(np.diff(as_float(sides), axis=1)).mean((0, 2))
    free = np.flatnonzero(~hole.any(0))
    if not free.size or steps[NEIGHBOURHOOD - 1] > MAX_STEP * np.median(steps) + 1e-3:
        return None
    widest = max(np.split(free, np.flatnonzero(np.diff(free) > 1) + 1), key=len)
    return Roll(width - int(widest[len(widest) // 2]), width)


def roll_back(result: Result, roll: Roll, target: Image, steering: Steering) -> Result:
    """The result of filling the rolled photo, as one of `target`."""
    fills, reports = (
        [RolledFill(fill, roll) for fill in result._fills],
        list(map(roll.inverse.report, result.references)),
    )
    return replace(result, _target=target, _fills=fills, references=reports, steering=steering)


@dataclass(frozen=True, eq=False)
class RolledFill:
    """A `WindowFill` of the rolled photo, seen from the photo as it was."""

    fill: WindowFill
    roll: Roll

    @property
    def area(self) -> int:
        return self.fill.area

    @property
    def references(self) -> Mapping[str, int | None]:
        return self.fill.references

    @property
    def proposal_sets(self) -> list[ProposalSet]:
        return self.fill.proposal_sets

    def share_of(self, name: str) -> float:
        return self.fill.share_of(name)

    def steered(self, steering: Steering) -> Self:
        return replace(self, fill=self.fill.steered(self.roll.steering(steering)))

    def tiles(self, longest: int | None, token: CancelToken, reach: int = 0) -> list[Tile]:
        return self.roll.inverse.tiles(self.fill.tiles(longest, token, reach))

    def sketches(self) -> list[Tile]:
        return self.roll.inverse.tiles(self.fill.sketches())

    def views(self, name: str, view: View, longest: int | None) -> list[Tile]:
        return self.roll.inverse.tiles(self.fill.views(name, view, longest))

    def unfilled(self) -> list[Tile]:
        return self.roll.inverse.tiles(self.fill.unfilled())

    def lines(self) -> list[Segment]:
        return [self.roll.inverse.segment(line) for line in self.fill.lines()]

    def families(self, longest: int | None) -> list[Tile]:
        return self.roll.inverse.tiles(self.fill.families(longest))
