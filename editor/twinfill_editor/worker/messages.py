"""What the window and the engine tell each other about a fill."""

import enum
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from twinfill.document.steering import reference_of
from twinfill.imaging.boxes import Segment, Tile
from twinfill.inputs import SINGLE_PHOTO
from twinfill.proposals.swap.takes import Subject
from twinfill.reports import ReferenceReport
from twinfill_editor.worker.channel import EngineError

Colour = tuple[int, int, int]

PHOTOGRAPHED: Colour = (0, 190, 130)
INVENTED: Colour = (240, 60, 190)
PALETTE: tuple[Colour, ...] = (
    (50, 140, 255),
    (255, 160, 20),
    (40, 200, 100),
    (250, 225, 40),
    (150, 100, 255),
    (20, 210, 220),
    (240, 80, 60),
    (170, 215, 60),
    (175, 120, 70),
    (160, 190, 255),
)
HEAT = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_VIRIDIS).reshape(256, 3)[:, ::-1].copy()
"""The colours of confidence and weight, from none to full."""


class ViewMode(enum.Enum):
    """What the canvas shows of a fill."""

    RESULT = "Result"
    PROPOSALS = "Colour by proposal"
    ORIGIN = "Photographed or invented"
    WARP = "Raw warp"
    IMAGE = "Adjusted image"
    CONFIDENCE = "Confidence"
    WEIGHT = "Weight"
    FAMILIES = "Single-photo families"
    USE = "Where it is used"

    @property
    def of_one_proposal(self) -> bool:
        return self in (ViewMode.WARP, ViewMode.IMAGE, ViewMode.CONFIDENCE, ViewMode.WEIGHT, ViewMode.USE)


@dataclass(frozen=True)
class EngineConfig:
    device: str = "auto"
    weights: Path | None = None
    models: str | None = None
    """The folder of the pretrained models, if it is not the usual one."""


@dataclass(frozen=True)
class EngineStatus:
    device: str
    devices: tuple[str, ...]


@dataclass(frozen=True)
class ProposalInfo:
    name: str
    reference: int | None
    colour: Colour

    def answers_to(self, name: str | None) -> bool:
        """Its own name, or its reference's."""
        return name in (self.name, reference_of(self.name))


@dataclass(frozen=True, eq=False)
class FillSummary:
    """What steering does not change."""

    fill_id: int
    """Names the result that the engine's process keeps."""
    proposals: list[ProposalInfo]
    """Most used first, as they were before any steering, so that cards do not jump from under the pointer."""
    references: list[ReferenceReport]
    structure_lines: list[Segment]
    notes: list[str]
    device: str

    def proposal(self, name: str | None) -> ProposalInfo | None:
        return next((proposal for proposal in self.proposals if proposal.name == name), None)


@dataclass(frozen=True, eq=False)
class Preview:
    tiles: list[Tile]
    """RGBA, in the screen's colours."""
    shares: dict[str, float]
    enabled: frozenset[str]
    subjects: tuple[Subject, ...]
    """Of a swap, with their thumbnails in the screen's colours."""


@dataclass(frozen=True, eq=False)
class Thumbnail:
    image: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A photo of the folder that would serve as a reference."""

    path: Path
    thumbnail: np.ndarray
    matches: int
    seconds_later: float | None


class ResultLost(EngineError):
    """The engine's process has been started anew since it made this result."""


class ProposalColours:
    """A proposal keeps its colour from one fill to the next. New ones take the clearest that are free."""

    def __init__(self) -> None:
        self._ranks: dict[str, int] = {}

    def assign(self, names: Sequence[str]) -> dict[str, Colour]:
        """`names` has the most used first."""
        ranks = {name: self._ranks[name] for name in names if name in self._ranks}
        free = (rank for rank in itertools.count() if rank not in ranks.values())
        for name in names:
            if name not in ranks and name != SINGLE_PHOTO:
                ranks[name] = next(free)
        absent = {name: rank for name, rank in self._ranks.items() if rank not in ranks.values()}
        self._ranks = absent | ranks
        return {name: INVENTED if name == SINGLE_PHOTO else _colour(ranks[name]) for name in names}


def _colour(rank: int) -> Colour:
    """The palette's clear colours, and then darker shades of them."""
    shade, index = divmod(rank, len(PALETTE))
    red, green, blue = (round(level / (1 + shade / 2)) for level in PALETTE[index])
    return red, green, blue
