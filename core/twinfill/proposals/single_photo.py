"""The single-photo fill as one window's proposal: made when first needed, and quickly when little of it is."""

from dataclasses import dataclass, field

import numpy as np

from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample
from twinfill.inputs import Guidance
from twinfill.progress import CancelToken
from twinfill.structure import StructurePlan, plan_structure

MARGIN = 4


@dataclass(frozen=True, eq=False)
class SinglePhotoFill:
    box: Box
    plan: StructurePlan
    image: Image
    """Over the window's close frame, with the target around the hole."""
    _full_size: list[Tile] = field(default_factory=list)

    def render(self, scale: float) -> Tile:
        """The full-size one is kept, since it is slow to draw and steering does not change it."""
        kept = self._full_size if scale == 1 else []
        if not kept:
            kept.append(Tile(self.box, self.plan.render(self.box.scaled_size(scale))))
        return kept[0]


class SinglePhotoProposer:
    """Makes each form of the fill once, since only the steering decides whether the careful one is needed."""

    def __init__(self, window: Window, guidance: Guidance) -> None:
        self._window, self._guidance = window, guidance
        self._fills: dict[bool, SinglePhotoFill] = {}

    def propose(self, token: CancelToken, *, quick: bool) -> SinglePhotoFill:
        if quick not in self._fills:
            window, close = self._window, self._window.close
            box = window.box.grown(MARGIN).clipped(Box.of(window.hole))
            plan = plan_structure(window.target, window.hole, box, self._guidance, quick, token)
            frame = Frame(box, box.scaled_size(1 / close.frame.step))
            filled = sample(plan.render(frame.size), transform_points(frame.from_photo, close.frame.points))
            self._fills[quick] = SinglePhotoFill(box, plan, np.where(close.hole[..., None], filled, close.image))
        return self._fills[quick]
