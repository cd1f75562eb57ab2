"""What a fill gives back: the picture, its proposals, and the ways to steer it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from twinfill.checks import check_steering
from twinfill.fusion.carrying import carry_steering
from twinfill.fusion.steering import is_enabled
from twinfill.imaging.boxes import Image, Mask, Segment, Tile
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.inputs import MAX_REFERENCES, Steering
from twinfill.networks.device import Runtime
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.reuse import NO_ALIGNMENTS, Alignments
from twinfill.proposals.swap.fill import SwapFill
from twinfill.proposals.swap.takes import Subject
from twinfill.reports import ReferenceReport, View


class WindowFill(Protocol):
    """The fill of one group of holes. Its pictures are at most `longest` pixels a side."""

    @property
    def area(self) -> int: ...
    @property
    def references(self) -> Mapping[str, int | None]:
        """By proposal name."""

    @property
    def proposal_sets(self) -> list[ProposalSet]:
        """What it chose among, for carrying steering by geometry."""

    def share_of(self, name: str) -> float: ...
    def steered(self, steering: Steering) -> Self: ...
    def tiles(self, longest: int | None, token: CancelToken, reach: int = 0) -> list[Tile]: ...
    def sketches(self) -> list[Tile]: ...
    def views(self, name: str, view: View, longest: int | None) -> list[Tile]: ...
    def unfilled(self) -> list[Tile]: ...
    def lines(self) -> list[Segment]: ...
    def families(self, longest: int | None) -> list[Tile]: ...


@dataclass(frozen=True, eq=False)
class Proposal:
    name: str
    reference: int | None
    """Its index among the references; None for the single-photo fill."""
    share: float
    """Its part of the hole, from 0 to 1."""
    enabled: bool
    _fills: list[WindowFill] = field(repr=False)

    def render(self, view: View = View.IMAGE, longest: int | None = None) -> list[Tile]:
        """Float32 pictures, white at 1, one for each group of holes that it serves, at most `longest` pixels a side."""
        return [tile for fill in self._fills for tile in fill.views(self.name, View(view), longest)]


@dataclass(frozen=True, eq=False)
class Result:
    """It reads the arrays that `fill` was given, so leave them unchanged while it is in use."""

    _target: Image = field(repr=False)
    _fills: Sequence[WindowFill] = field(repr=False)
    _runtime: Runtime = field(repr=False)
    references: list[ReferenceReport]
    steering: Steering
    timings: dict[str, float]
    _notes: tuple[str, ...] = ()
    _alignments: Alignments = field(default=NO_ALIGNMENTS, repr=False)

    @cached_property
    def image(self) -> Image:
        """Like the target, and identical to it outside the hole."""
        image, tiles = run_concurrently(self._target.copy, self.tiles)
        for tile in tiles:
            image[tile.box.slices] = tile.pixels
        return image

    def tiles(self, longest: int | None = None, token: CancelToken = NEVER_CANCELLED, *, reach: int = 0) -> list[Tile]:
        """The filled photo around each group of holes, at full size or at most `longest` pixels a side.

        With `reach`, the fill goes on for that many pixels beyond the hole, as a layer under a mask should.
        """
        drawn = parallel_map(lambda fill: fill.tiles(longest, token, reach), self._fills)
        return [tile for tiles in drawn for tile in tiles]

    def sketches(self) -> list[Tile]:
        """Small float32 likenesses of `tiles`, made in milliseconds. They hold only inside the hole."""
        return [tile for fill in self._fills for tile in fill.sketches()]

    @property
    def unfilled(self) -> Mask:
        """Hole pixels that no enabled proposal covers. They are drawn as a grey chequerboard."""
        unfilled = np.zeros(self._target.shape[:2], bool)
        for fill in self._fills:
            for tile in fill.unfilled():
                unfilled[tile.box.slices] |= tile.pixels
        return unfilled

    @property
    def unfilled_share(self) -> float:
        return sum(int(np.count_nonzero(t.pixels)) for fill in self._fills for t in fill.unfilled()) / self._area

    @cached_property
    def proposals(self) -> list[Proposal]:
        sources = {name: index for fill in self._fills for name, index in fill.references.items()}
        proposals = []
        for name, index in sorted(sources.items(), key=lambda item: MAX_REFERENCES if item[1] is None else item[1]):
            served = [fill for fill in self._fills if name in fill.references]
            share = sum(fill.share_of(name) * fill.area for fill in served) / self._area
            proposals.append(Proposal(name, index, share, is_enabled(name, self.steering), served))
        return proposals

    def steered(self, steering: Steering) -> Self:
        """The same proposals under other steering. Nothing is aligned again, and only a nudge is assessed again."""
        check_steering(steering, [proposal.name for proposal in self.proposals])
        return replace(self, _fills=parallel_map(lambda fill: fill.steered(steering), self._fills), steering=steering)

    def without(self, name: str) -> Self:
        return self.steered(replace(self.steering, off=self.steering.off | {name}))

    def carry(self, steering: Steering, old: "Result") -> Steering:
        """Steering that was given to `old`, for the nearest of this result's proposals. The rest is dropped."""
        before, after = ([each for fill in result._fills for each in fill.proposal_sets] for result in (old, self))
        return carry_steering(steering, before, after, [proposal.name for proposal in self.proposals])

    @cached_property
    def subjects(self) -> tuple[Subject, ...]:
        """In a swap, each person or patch in the hole with all their takes, from left to right."""
        choices = {choice.options: choice for fill in self._swaps for choice in fill.choices}
        return tuple(sorted((choice.describe() for choice in choices.values()), key=lambda subject: subject.point))

    @property
    def structure_lines(self) -> list[Segment]:
        return [line for fill in self._fills for line in fill.lines()]

    def families(self, longest: int | None = None) -> list[Tile]:
        """Which family of transforms the single-photo fill used at each pixel: an index into `Family`, or -1."""
        return [tile for fill in self._fills for tile in fill.families(longest)]

    @property
    def device(self) -> str:
        return self._runtime.device

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *dict.fromkeys(note for fill in self._swaps for note in fill.notes), *self._runtime.notes]

    @property
    def _area(self) -> int:
        return sum(fill.area for fill in self._fills)

    @property
    def _swaps(self) -> list[SwapFill]:
        return [fill for fill in self._fills if isinstance(fill, SwapFill)]
