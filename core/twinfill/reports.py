"""Plain facts about a fill, light enough to show or send without loading the engine."""

import enum
from dataclasses import dataclass

import numpy as np


class View(enum.StrEnum):
    """The pictures that a proposal can draw of itself."""

    WARP = "warp"
    """The reference through the bare homography."""
    IMAGE = "image"
    """After the warp and colour are adjusted."""
    CONFIDENCE = "confidence"
    WEIGHT = "weight"


@dataclass(frozen=True, eq=False)
class ReferenceReport:
    """How one reference served. If it could not, `problem` says why, as a phrase to follow its name."""

    name: str
    problem: str | None
    coverage: float
    """The part of the hole that it sees, from 0 to 1."""
    target_points: np.ndarray
    """(matches, 2), in full-size pixels."""
    reference_points: np.ndarray
    layers: np.ndarray
    """(matches,): the depth layer of each, or -1 for one that is far from the hole."""

    @property
    def matches(self) -> int:
        return len(self.target_points)
