"""The pictures of one fused window: its fill, each proposal alone, and the maps."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.fusion.assessment import assess
from twinfill.fusion.images import ProposalImage
from twinfill.fusion.weighing import Fusion, weigh
from twinfill.fusion.weights import Blend, mix
from twinfill.imaging.boxes import Box, Mask, Segment, Tile
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import as_float
from twinfill.imaging.sampling import sample
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.device import Runtime
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.single_photo import SinglePhotoFill
from twinfill.render.tiles import Composite
from twinfill.reports import View


@dataclass(frozen=True, eq=False)
class FusedFill:
    """A `result.WindowFill`."""

    fusion: Fusion
    runtime: Runtime
    _remainder: list[SinglePhotoFill] = field(default_factory=list, init=False)

    @property
    def box(self) -> Box:
        return self.fusion.window.box

    @property
    def area(self) -> int:
        return self.fusion.window.area

    @property
    def references(self) -> dict[str, int | None]:
        return {**{spec.name: spec.source.index for spec in self.fusion.specs}, SINGLE_PHOTO: None}

    @property
    def proposal_sets(self) -> list[ProposalSet]:
        return [self.fusion.assessment.proposals]

    def share_of(self, name: str) -> float:
        return float(self.fusion.blend.weights[self.fusion.names.index(name)][self.fusion.window.close.filled].mean())

    def steered(self, steering: Steering) -> Self:
        assessment = self.fusion.assessment
        if any(steering.nudges.get(name) != assessment.nudges.get(name) for name in self.fusion.names):
            assessment = assess(assessment.proposals, steering.nudges, self.runtime, NEVER_CANCELLED)
        return replace(self, fusion=weigh(assessment, steering, self.runtime, NEVER_CANCELLED))

    def tiles(self, longest: int | None, token: CancelToken, reach: int = 0) -> list[Tile]:
        fusion = self.fusion
        single = self._single_photo(token) if fusion.blend.weights[-1].any() else None
        # A fringe differs from the fill as the removed object did, so meeting it would bring that back.
        composite = Composite(
            fusion.window, fusion.specs, fusion.blend, single, meets_rim=not fusion.assessment.maps.fringe
        )
        return composite.draw(self.box.scale_to(longest), self.runtime, token, reach)

    def sketches(self) -> list[Tile]:
        """From the working-size pictures by which it was weighed. What is unfilled is grey."""
        fusion, close, blend = self.fusion, self.fusion.window.close.frame, self.fusion.blend
        single = fusion.assessment.proposals.single_photo.image(NEVER_CANCELLED, quick=fusion.is_quick)
        images = [*(each.graded for each in fusion.assessment.images), single]
        blended = mix(blend.weights, images) * blend.gain + blend.tone
        blended[blend.weights.sum(0) < 0.5] = 0.55
        frame = Frame(self.box, self.box.scaled_size(1 / close.step))
        return [Tile(self.box, sample(blended, transform_points(close.from_photo, frame.points)).clip(0))]

    def views(self, name: str, view: View, longest: int | None) -> list[Tile]:
        fusion, window = self.fusion, self.fusion.window
        index, scale = fusion.names.index(name), self.box.scale_to(longest)
        everywhere = np.ones(window.close.frame.shape, np.float32)
        if view is View.WEIGHT:
            return [self._draw_map(fusion.blend.weights[index], scale)]
        if view is View.CONFIDENCE:
            return [self._draw_map(everywhere if name == SINGLE_PHOTO else fusion.assessment.confidence(index), scale)]
        if name == SINGLE_PHOTO:
            composite = Composite(window, [], Blend.plain(everywhere[None]), fusion.single_photo)
            if fusion.has_remainder and view is View.IMAGE:
                composite = Composite(window, fusion.specs, fusion.blend, self._single_photo(NEVER_CANCELLED))
        else:
            composite = alone(window, fusion.assessment.images[index], adjusted=view is View.IMAGE)
        return [Tile(tile.box, as_float(tile.pixels)) for tile in composite.draw(scale, self.runtime)]

    def unfilled(self) -> list[Tile]:
        missing = self.fusion.blend.weights.sum(0) < 0.5
        if not missing[self.fusion.window.close.filled].any():
            return []
        return [Tile(self.box, self._enlarge(missing))]

    def lines(self) -> list[Segment]:
        return self.fusion.single_photo.lines

    def families(self, longest: int | None) -> list[Tile]:
        return [self._single_photo(NEVER_CANCELLED).families(longest)]

    def _single_photo(self, token: CancelToken) -> SinglePhotoFill:
        """A remainder continues the references' full-size pixels, so it is filled when those are first drawn."""
        fusion, window, blend = self.fusion, self.fusion.window, self.fusion.blend
        if not fusion.has_remainder:
            return fusion.single_photo
        if not self._remainder:
            photographed = Composite(window, fusion.specs, blend, None, meets_rim=False)
            given = partial(photographed.draw, 1, self.runtime, token, 0)
            left = self._enlarge((blend.weights[-1] > 0) | (blend.weights.sum(0) < 0.5))
            box = Box.around(left)
            remainder, proposer = (
                Tile(box.shifted(*self.box[:2]), left[box.slices]),
                fusion.assessment.proposals.single_photo,
            )
            self._remainder.append(
                proposer.fill_remainder(given, remainder, token) if box.area else fusion.single_photo
            )
        return self._remainder[0]

    def _enlarge(self, mask: Mask) -> Mask:
        """Over the box: the hole's pixels that a mask of the close frame reaches at all."""
        close = self.fusion.window.close.frame
        enlarged = resize(mask * np.uint8(255), close.box.size)[self.box.within(close.box).slices]
        return (enlarged > 0) & self.fusion.window.hole[self.box.slices]

    def _draw_map(self, values: np.ndarray, scale: float) -> Tile:
        """A map of the close frame, over the window's box; zero outside the hole."""
        window, frame = self.fusion.window, Frame(self.box, self.box.scaled_size(scale))
        enlarged = sample(values, transform_points(window.close.frame.from_photo, frame.points))
        return Tile(self.box, enlarged * frame.mask(window.hole))


def alone(window: Window, proposal: ProposalImage, *, adjusted: bool = True) -> Composite:
    """One proposal, as it is adjusted or through its bare homography."""
    spec, weights = proposal.spec, np.stack([proposal.valid, np.zeros_like(proposal.valid)], dtype=np.float32)
    if adjusted:
        return Composite(window, [spec], Blend(weights, proposal.gain, proposal.tint), None)
    spec = replace(spec, warp=Warp.planar(spec.warp.homography, spec.warp.frame), colour_strength=0.0)
    return Composite(window, [spec], Blend.plain(weights), None, finished=False, meets_rim=False)
