"""What a caller tells the engine, beyond the target and the hole."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from twinfill.imaging.boxes import Image, Mask, Point, Segment, Tile

MAX_REFERENCES = 32
SINGLE_PHOTO = "single-photo"
"""The name of the proposal that is made from the target alone."""


class Pin(NamedTuple):
    """One spot of the scene, as found by the user in both photos."""

    target: Point
    reference: Point


@dataclass(frozen=True, eq=False)
class Reference:
    """Another shot of the scene. `exclude` has its size and marks what must never be copied."""

    image: Image
    name: str = ""
    exclude: Mask | None = None
    pins: tuple[Pin, ...] = ()
    allow: Mask | None = None
    """Where nothing is set aside automatically. `exclude` overrules it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "pins", tuple(Pin(*pin) for pin in self.pins))


class Family(enum.StrEnum):
    """The kinds of transform by which the single-photo fill copies the target onto itself."""

    TRANSLATION = "translation"
    SYMMETRY = "symmetry"
    PERSPECTIVE = "perspective"


@dataclass(frozen=True, eq=False)
class Guidance:
    """Hints for the single-photo fill. `exclude` has the target's size and marks what must never be copied."""

    mirror_axis: Segment | None = None
    direction: Segment | None = None
    exclude: Mask | None = None
    families: frozenset[Family] = frozenset(Family)

    def __post_init__(self) -> None:
        object.__setattr__(self, "families", frozenset(self.families))


@dataclass(frozen=True)
class Nudge:
    """Moves a proposal, in target pixels, and turns it clockwise and scales it about the middle of the hole."""

    right: float = 0.0
    down: float = 0.0
    degrees: float = 0.0
    scale: float = 1.0
    colour: float = 1.0
    """How strongly its colour is matched to the target's, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Steering:
    """The user's say in the fusion, by proposal name. Changing it never aligns again.

    `solo` leaves only that proposal and the single-photo fill. Painted regions are boolean tiles.
    """

    off: frozenset[str] = frozenset()
    solo: str | None = None
    not_here: Mapping[str, Tile] = field(default_factory=dict)
    use_here: Mapping[str, Tile] = field(default_factory=dict)
    nudges: Mapping[str, Nudge] = field(default_factory=dict)
    takes: Mapping[Point, str | None] = field(default_factory=dict)
    """In a swap, by a point on each subject: the proposal to take, or None for the original."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "off", frozenset([self.off] if isinstance(self.off, str) else self.off))


NO_GUIDANCE, NO_STEERING = Guidance(), Steering()
