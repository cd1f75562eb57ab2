"""What a fill gives back: the picture, its proposals, and the ways to steer it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from twinfill.checks import check_steering
from twinfill.fusion.assessment import assess
from twinfill.fusion.carrying import carry_steering
from twinfill.fusion.steering import is_enabled
from twinfill.fusion.weighing import Fusion, weigh
from twinfill.imaging.boxes import Image, Mask, Segment, Tile
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.device import Runtime
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.render import views
from twinfill.reports import ReferenceReport, View


@dataclass(frozen=True, eq=False)
class Proposal:
    name: str
    reference: int | None
    """Its index among the references; None for the single-photo fill."""
    share: float
    """Its part of the hole, from 0 to 1."""
    enabled: bool
    _fusions: list[Fusion] = field(repr=False)
    _runtime: Runtime = field(repr=False)

    def render(self, view: View = View.IMAGE, longest: int | None = None) -> list[Tile]:
        """Float32 pictures in 0..1, one for each group of holes that it serves, at most `longest` pixels a side."""
        return [views.draw_view(fusion, self.name, View(view), longest, self._runtime) for fusion in self._fusions]


@dataclass(frozen=True, eq=False)
class Result:
    """It reads the arrays that `fill` was given, so leave them unchanged while it is in use."""

    _fusions: list[Fusion] = field(repr=False)
    _runtime: Runtime = field(repr=False)
    references: list[ReferenceReport]
    steering: Steering
    timings: dict[str, float]

    @cached_property
    def image(self) -> Image:
        """Like the target, and identical to it outside the hole."""
        image = self._fusions[0].window.target.copy()
        for tile in self.tiles():
            image[tile.box.slices] = tile.pixels
        return image

    def tiles(self, longest: int | None = None, token: CancelToken = NEVER_CANCELLED) -> list[Tile]:
        """The filled photo around each group of holes, at full size or at most `longest` pixels a side."""
        return [views.draw_fill(fusion, longest, self._runtime, token) for fusion in self._fusions]

    def sketches(self) -> list[Tile]:
        """Small float32 likenesses of `tiles`, made in milliseconds. They hold only inside the hole."""
        return [views.sketch_fill(fusion) for fusion in self._fusions]

    @property
    def unfilled(self) -> Mask:
        """Hole pixels that no enabled proposal covers. They are drawn as a grey chequerboard."""
        unfilled = np.zeros(self._fusions[0].window.hole.shape, bool)
        for fusion in self._fusions:
            if (part := views.unfilled_part(fusion)) is not None:
                unfilled[fusion.window.box.slices] = part
        return unfilled

    @property
    def unfilled_share(self) -> float:
        parts = map(views.unfilled_part, self._fusions)
        return sum(np.count_nonzero(part) for part in parts if part is not None) / self._area

    @cached_property
    def proposals(self) -> list[Proposal]:
        sources = {spec.name: spec.source.index for fusion in self._fusions for spec in fusion.specs}
        proposals = []
        for name in [*sorted(sources, key=sources.__getitem__), SINGLE_PHOTO]:
            served = [fusion for fusion in self._fusions if name in fusion.names]
            share = sum(fusion.share_of(name) * fusion.window.area for fusion in served) / self._area
            enabled = is_enabled(name, self.steering)
            proposals.append(Proposal(name, sources.get(name), share, enabled, served, self._runtime))
        return proposals

    def steered(self, steering: Steering) -> Self:
        """The same proposals under other steering. Nothing is aligned again, and only a nudge is assessed again."""
        check_steering(steering, [proposal.name for proposal in self.proposals])

        def steer(fusion: Fusion) -> Fusion:
            assessment = fusion.assessment
            if any(steering.nudges.get(name) != self.steering.nudges.get(name) for name in fusion.names):
                assessment = assess(assessment.proposals, steering.nudges, self._runtime, NEVER_CANCELLED)
            return weigh(assessment, steering, self._runtime, NEVER_CANCELLED)

        return replace(self, _fusions=parallel_map(steer, self._fusions), steering=steering)

    def without(self, name: str) -> Self:
        return self.steered(replace(self.steering, off=self.steering.off | {name}))

    def carry(self, steering: Steering, old: "Result") -> Steering:
        """Steering that was given to `old`, for the nearest of this result's proposals. The rest is dropped."""
        return carry_steering(steering, old._proposal_sets, self._proposal_sets)

    @property
    def structure_lines(self) -> list[Segment]:
        return [line for fusion in self._fusions for line in fusion.single_photo.plan.lines]

    def families(self, longest: int | None = None) -> list[Tile]:
        """Which family of transforms the single-photo fill used at each pixel: an index into `Family`, or -1."""
        fills = [fusion.single_photo for fusion in self._fusions]
        return [Tile(f.box, f.plan.families(f.box.scaled_size(views.scale_for(f.box, longest)))) for f in fills]

    @property
    def device(self) -> str:
        return self._runtime.device

    @property
    def notes(self) -> list[str]:
        return list(self._runtime.notes)

    @property
    def _area(self) -> int:
        return sum(fusion.window.area for fusion in self._fusions)

    @property
    def _proposal_sets(self) -> list[ProposalSet]:
        return [fusion.assessment.proposals for fusion in self._fusions]
