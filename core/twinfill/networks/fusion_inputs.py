"""What the fusion networks are given about a hole."""

import enum
from dataclasses import dataclass

import torch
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
    OBJECT_ERROR = enum.auto()
    """The error of the thing that shows there, where it crosses the rim."""
    MEAN_ERROR = enum.auto()
    STRETCH = enum.auto()
    """How thinly the reference is spread."""
    DISTORTION = enum.auto()
    """How far the warp strays from its homography, locally."""
    ZOOM = enum.auto()
    STEEPNESS = enum.auto()
    UNLIKE_LEAD = enum.auto()
    """In colour, from its reference's best alignment."""
    UNLIKE_SINGLE = enum.auto()
    UNLIKE_OTHERS = enum.auto()
    """From the likest other reference."""
    SEEN_BY_OTHERS = enum.auto()
    DISTANCE_FROM_LEAD = enum.auto()
    DISTANCE_FROM_FLOW = enum.auto()
    DEPTH_IN_HOLE = enum.auto()
    IS_PARALLAX = enum.auto()
    IS_SMOOTH = enum.auto()
    IS_FLOW = enum.auto()


FLOW_HINTS, TINT_HINTS = 3, 2
HINTS = 2 * FLOW_HINTS + 3 * TINT_HINTS
HINT_SCALE = 4
"""Brings the rim's flow and the tints to about one."""


@dataclass(frozen=True, eq=False)
class FusionInputs:
    """Every map is (batch, proposals, channels, h, w), with 1 for `proposals` if they share it.

    A proposal that is valid nowhere is padding, and has no effect on the others.
    """

    images: Tensor
    """After the solved transform, about zero and at unit contrast."""
    single: Tensor
    """The single-photo fill in the hole, and the target around it."""
    hole: Tensor
    evidence: Tensor
    hints: Tensor
    """Flows to the reference's best alignment, to its flow proposal and to the rim; the tint left, and that applied."""
    score: Tensor
    """The solved preference over the single-photo fill, as a logit."""

    @property
    def valid(self) -> Tensor:
        return self.evidence[:, :, Evidence.VALID, None]

    def stack(self, *maps: Tensor) -> Tensor:
        """(batch * proposals, channels, h, w), for a network."""
        return torch.cat([each.expand(*self.images.shape[:2], -1, -1, -1) for each in maps], 2).flatten(0, 1)

    def unstack(self, maps: Tensor) -> Tensor:
        return maps.unflatten(0, self.images.shape[:2])
