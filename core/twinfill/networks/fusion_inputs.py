"""What the fusion networks are given about one hole."""

import enum
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

from torch import Tensor

REDUCTION = 3
"""The networks work at this fraction of the size at which proposals are compared."""


class Evidence(enum.IntEnum):
    """The channels of what is measured about a proposal. The trained weights depend on their order and scales."""

    VALID = 0
    ERROR = enum.auto()
    """Against the known pixels."""
    RIM_ERROR = enum.auto()
    """The same, continued into the hole."""
    MISFIT = enum.auto()
    """The same, for the steepness there: about the misalignment in pixels."""
    STRETCH = enum.auto()
    STEEPNESS = enum.auto()
    UNLIKE_LEAD = enum.auto()
    """In colour, from its reference's best alignment."""
    UNLIKE_SINGLE = enum.auto()
    DISTANCE_FROM_LEAD = enum.auto()
    DEPTH_IN_HOLE = enum.auto()
    UNLIKE_OTHERS = enum.auto()
    """From the likest other reference."""
    OBJECT_ERROR = enum.auto()
    """The error of the thing that shows there, where it crosses the rim."""
    SEEN_BY_OTHERS = enum.auto()
    OCCLUDER = enum.auto()
    IS_PARALLAX = enum.auto()
    IS_SMOOTH = enum.auto()
    ZOOM = enum.auto()
    MEAN_ERROR = enum.auto()


EVIDENCE = len(Evidence)
HINTS = 10


@dataclass(frozen=True, eq=False)
class FusionInputs:
    """Every map is (proposals, channels, h, w), or (1, channels, h, w) if the proposals share it."""

    images: Tensor
    """After the solved transform, about zero and at unit contrast."""
    single: Tensor
    """The single-photo fill in the hole, and the target around it."""
    hole: Tensor
    evidence: Tensor
    hints: Tensor
    """The flow to the reference's best alignment, the flow and the tint left at the rim, and the tint applied."""
    certainty: Tensor
    """The solved confidence, as a logit."""
    score: Tensor
    """The solved preference among proposals, as a logarithm."""

    @property
    def valid(self) -> Tensor:
        return self.evidence[:, Evidence.VALID, None]

    def shared(self, maps: Tensor) -> Tensor:
        return maps.expand(len(self.images), -1, -1, -1)

    def tensors(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        return replace(self, **{name: change(maps) for name, maps in self.tensors().items()})

    def to(self, device: str) -> Self:
        return self.map(lambda maps: maps.to(device))

    def select(self, proposals: list[int]) -> Self:
        return self.map(lambda maps: maps[proposals] if len(maps) == len(self.images) > 1 else maps)
