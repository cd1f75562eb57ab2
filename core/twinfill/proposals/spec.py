"""A proposal from a reference is not a bitmap, but a map into that photo and a colour correction."""

import enum
from dataclasses import dataclass

from twinfill.adjust.colour import ColourTransform, match_colour
from twinfill.adjust.finish import Finish, match_finish
from twinfill.align.matching import PairMatches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.inputs import Reference


class Kind(enum.Enum):
    PARALLAX = enum.auto()
    SMOOTH = enum.auto()
    FLOW = enum.auto()
    PLANE = enum.auto()
    PINS = enum.auto()
    """It stays exactly where it was put, and takes all of the hole that it can."""


@dataclass(frozen=True, eq=False)
class Source:
    """What the proposals of one reference share, in one window."""

    index: int
    reference: Reference
    crop: ReferenceCrop
    colour: ColourTransform
    finish: Finish


@dataclass(frozen=True, eq=False)
class ProposalSpec:
    label: str
    """Its name among the proposals of its reference."""
    kind: Kind
    source: Source
    warp: Warp
    colour_strength: float = 1.0

    @property
    def name(self) -> str:
        return f"ref{self.source.index + 1}-{self.label}"


def match_source(window: Window, pair: PairMatches, crop: ReferenceCrop, warp: Warp) -> Source:
    """Match a reference's colour, sharpness and grain to the target's, as seen through its best alignment."""
    colour = match_colour(window, crop, warp)
    return Source(pair.index, pair.reference, crop, colour, match_finish(window, pair.reference.image, warp, colour))
