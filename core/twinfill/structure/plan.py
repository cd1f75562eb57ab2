"""The single-photo fill of one box, as a recipe that renders at any size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from twinfill.errors import InputError
from twinfill.frames import Frame
from twinfill.inputs import Guidance
from twinfill.membrane import membrane
from twinfill.regions import Box, Image, Mask, Segment, Size


@dataclass(frozen=True, eq=False)
class StructurePlan:
    target: Image
    hole: Mask
    box: Box
    lines: list[Segment]

    def render(self, size: Size) -> Image:
        frame = Frame(self.box, size)
        return membrane(frame.image(self.target), ~frame.mask(self.hole))

    def families(self, size: Size) -> np.ndarray:
        return np.where(Frame(self.box, size).mask(self.hole), 0, -1).astype(np.int8)


def plan_structure(
    target: Image,
    hole: Mask,
    box: Box,
    guidance: Guidance,
    quick: bool = False,
    check: Callable[[], None] = lambda: None,
) -> StructurePlan:
    if not guidance.families:
        raise InputError("The single-photo fill needs at least one family of transforms.")
    check()
    return StructurePlan(target, hole, box, [])
