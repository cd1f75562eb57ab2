"""The pictures of one fused window: its fill, each proposal alone, and the maps."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from twinfill.align.warp import Warp
from twinfill.fusion.assessment import assess
from twinfill.fusion.weighing import Fusion, weigh
from twinfill.fusion.weights import Blend, mix
from twinfill.imaging.boxes import Box, Mask, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import as_float
from twinfill.imaging.sampling import sample
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.device import Runtime
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.render.tiles import Composite
from twinfill.reports import View


@dataclass(frozen=True, eq=False)
class FusedFill:
    """A `result.WindowFill`."""

    fusion: Fusion
    runtime: Runtime

    @property
    def box(self) -> Box:
        return self.fusion.window.box

    @property
    def area(self) -> int:
        return self.fusion.window.area

    @property
    def references(self) -> dict[str, int | None]:
        return {**{spec.name: spec.source.index for spec in self.fusion.specs}, SINGLE_PHOTO: None}

    def share_of(self, name: str) -> float:
        return float(self.fusion.blend.weights[self.fusion.names.index(name)][self.fusion.window.close.hole].mean())

    def steered(self, steering: Steering) -> Self:
        assessment = self.fusion.assessment
        if any(steering.nudges.get(name) != assessment.nudges.get(name) for name in self.fusion.names):
            assessment = assess(assessment.proposals, steering.nudges, self.runtime, NEVER_CANCELLED)
        return replace(self, fusion=weigh(assessment, steering, self.runtime, NEVER_CANCELLED))

    def tile(self, longest: int | None, token: CancelToken, reach: int = 0) -> Tile:
        fusion, scale = self.fusion, self.box.scale_to(longest)
        single = fusion.single_photo.render(scale) if self.share_of(SINGLE_PHOTO) else None
        return Composite(fusion.window, fusion.specs, fusion.blend, single).draw(scale, self.runtime, token)

    def sketch(self) -> Tile:
        """From the working-size pictures by which it was weighed. What is unfilled is grey."""
        fusion, close = self.fusion, self.fusion.window.close.frame
        images = [*(each.image - each.tint for each in fusion.assessment.images), fusion.single_photo.image]
        blended = mix(fusion.blend.weights, images) + fusion.blend.tone
        blended[fusion.blend.weights.sum(0) < 0.5] = 0.55
        frame = Frame(self.box, self.box.scaled_size(1 / close.step))
        return Tile(self.box, sample(blended, transform_points(close.from_photo, frame.points)).clip(0))

    def view(self, name: str, view: View, longest: int | None) -> Tile:
        fusion, window = self.fusion, self.fusion.window
        index, scale = fusion.names.index(name), self.box.scale_to(longest)
        nothing, no_tone = np.zeros(window.close.frame.shape, np.float32), np.zeros_like(fusion.blend.tone)
        if view is View.WEIGHT:
            return self._draw_map(fusion.blend.weights[index], scale)
        if view is View.CONFIDENCE:
            return self._draw_map([*fusion.assessment.confidence, nothing + 1][index], scale)
        if name == SINGLE_PHOTO:
            composite = Composite(window, [], Blend(nothing[None] + 1, no_tone), fusion.single_photo.render(scale))
        else:
            proposal = fusion.assessment.images[index]
            spec, weights = proposal.spec, np.stack([proposal.valid, nothing], dtype=np.float32)
            composite = Composite(window, [spec], Blend(weights, proposal.tint), None)
            if view is View.WARP:
                spec = replace(spec, warp=Warp.planar(spec.warp.homography, spec.warp.frame), colour_strength=0.0)
                composite = Composite(window, [spec], Blend(weights, no_tone), None, finished=False)
        return Tile(self.box, as_float(composite.draw(scale, self.runtime, NEVER_CANCELLED).pixels))

    def unfilled_part(self) -> Mask | None:
        missing = (self.fusion.blend.weights.sum(0) < 0.5).astype(np.float32)
        return self._draw_map(missing, 1.0).pixels > 0.001 if missing[self.fusion.window.close.hole].any() else None

    def _draw_map(self, values: np.ndarray, scale: float) -> Tile:
        """A map of the close frame, over the window's box; zero outside the hole."""
        window, frame = self.fusion.window, Frame(self.box, self.box.scaled_size(scale))
        enlarged = sample(values, transform_points(window.close.frame.from_photo, frame.points))
        return Tile(self.box, enlarged * frame.mask(window.hole))
