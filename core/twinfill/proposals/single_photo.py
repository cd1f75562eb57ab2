"""The single-photo fill as one window's proposal: made when first needed, and quickly when little of it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image, Segment, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.sampling import sample
from twinfill.inputs import Guidance
from twinfill.progress import CancelToken
from twinfill.structure import StructurePlan, plan_structure

MARGIN = 4
CONTEXT = 1.0
"""How far around a remainder to copy from, in its own sizes. The window's context is the least."""


@dataclass(frozen=True, eq=False)
class SinglePhotoFill:
    plan: StructurePlan
    origin: tuple[int, int] = (0, 0)
    """Of the part of the photo that the plan was made on."""

    @property
    def box(self) -> Box:
        return self.plan.box.shifted(*self.origin)

    @property
    def lines(self) -> list[Segment]:
        return [_shifted(line, *self.origin) for line in self.plan.lines]

    def colours_at(self, points: Positions, spacing: float) -> np.ndarray:
        return self.plan.colours_at(points - np.asarray(self.origin, np.float32), spacing)

    def families(self, longest: int | None) -> Tile:
        return Tile(self.box, self.plan.families(self.box.scaled_size(self.box.scale_to(longest))))


class SinglePhotoProposer:
    """Makes each form of the fill once, since only the steering decides which is needed."""

    def __init__(self, window: Window, guidance: Guidance) -> None:
        self._window, self._guidance = window, guidance
        self._fills: dict[bool, SinglePhotoFill] = {}
        self._images: dict[bool, Image] = {}

    def fill(self, token: CancelToken, *, quick: bool) -> SinglePhotoFill:
        if quick not in self._fills:
            window = self._window
            box = window.box.grown(MARGIN).clipped(Box.of(window.hole))
            plan = plan_structure(window.target, window.hole, box, self._guidance, quick, token)
            self._fills[quick] = SinglePhotoFill(plan)
        return self._fills[quick]

    def image(self, token: CancelToken, *, quick: bool) -> Image:
        """Over the window's close frame, with the target around the hole."""
        if quick not in self._images:
            plan, close = self.fill(token, quick=quick).plan, self._window.close
            frame = Frame(plan.box, plan.box.scaled_size(1 / close.frame.step))
            filled = sample(plan.render(frame.size), transform_points(frame.from_photo, close.frame.points))
            self._images[quick] = np.where(close.hole[..., None], filled, close.image)
        return self._images[quick]

    def fill_remainder(
        self, given: Callable[[Box], list[Tile]], remainder: Tile, token: CancelToken
    ) -> SinglePhotoFill:
        """Fill only `remainder`, a mask, continuing the tiles `given` near it as well as the photo (Appendix A.4)."""
        window, guidance, whole = self._window, self._guidance, Box.of(self._window.hole)
        reach = max(int(CONTEXT * remainder.box.area**0.5), window.context)
        part = whole if guidance.mirror_axis else remainder.box.grown(reach).clipped(whole)
        photo, hole = window.target[part.slices].copy(), window.hole[part.slices].copy()
        for tile in given(part):
            photo[tile.box.within(part).slices] = tile.pixels
        hole[window.box.clipped(part).within(part).slices] = False
        hole[remainder.box.within(part).slices] = remainder.pixels
        if not window.has_rim:  # What an inverted hole keeps is not scenery to copy.
            guidance = replace(guidance, exclude=~window.hole)
        if guidance.exclude is not None:
            guidance = replace(guidance, exclude=guidance.exclude[part.slices] & ~window.hole[part.slices])
        if hole.all() or (guidance.exclude is not None and (guidance.exclude | hole).all()):
            return self.fill(token, quick=False)
        box = remainder.box.grown(MARGIN).clipped(part).within(part)
        return SinglePhotoFill(plan_structure(photo, hole, box, guidance, False, token), (part.left, part.top))


def _shifted(line: Segment, right: int, down: int) -> Segment:
    (x0, y0), (x1, y1) = line
    return (x0 + right, y0 + down), (x1 + right, y1 + down)
