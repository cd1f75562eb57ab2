"""The single-photo fill as one window's proposal: made when first needed, and quickly when little of it is."""

import numpy as np

from twinfill.imaging.boxes import Box, Image, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample
from twinfill.inputs import Guidance
from twinfill.progress import CancelToken
from twinfill.structure import StructurePlan, plan_structure
from twinfill.window import Window

MARGIN = 4


class SinglePhoto:
    def __init__(self, window: Window, guidance: Guidance, token: CancelToken) -> None:
        self.window, self.guidance, self.token = window, guidance, token
        self.box = window.box.grown(MARGIN).clipped(Box.of(window.hole))
        self._plans: dict[bool, StructurePlan] = {}
        self._pictures: dict[bool, Image] = {}
        self._full_size: dict[bool, Tile] = {}

    def plan(self, *, quick: bool) -> StructurePlan:
        if quick not in self._plans:
            window = self.window
            self._plans[quick] = plan_structure(window.target, window.hole, self.box, self.guidance, quick, self.token)
        return self._plans[quick]

    def tile(self, scale: float, *, quick: bool) -> Tile:
        """The full-size one is kept, since it is slow to draw and steering does not change it."""
        kept = self._full_size if scale == 1 else {}
        if quick not in kept:
            kept[quick] = Tile(self.box, self.plan(quick=quick).render(self.box.scaled_size(scale)))
        return kept[quick]

    def picture(self, *, quick: bool) -> Image:
        """Over the window's close frame, with the target around the hole."""
        if quick not in self._pictures:
            sight = self.window.close
            frame = Frame(self.box, self.box.scaled_size(1 / sight.frame.step))
            filled = sample(
                self.plan(quick=quick).render(frame.size), transform_points(frame.from_photo, sight.frame.points)
            )
            self._pictures[quick] = np.where(sight.hole[..., None], filled, sight.image)
        return self._pictures[quick]
