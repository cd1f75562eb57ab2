"""The pictures of one fused window: its fill, each proposal alone, and the maps."""

from dataclasses import replace

import numpy as np

from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.fusion.weighing import Fusion
from twinfill.fusion.weights import Blend, mix
from twinfill.imaging.boxes import Box, Mask, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import as_float
from twinfill.imaging.sampling import sample
from twinfill.networks.device import Runtime
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.render.tiles import Composite
from twinfill.reports import View


def scale_for(box: Box, longest: int | None) -> float:
    return 1.0 if longest is None else min(longest / max(box.size), 1.0)


def draw_fill(fusion: Fusion, longest: int | None, runtime: Runtime, token: CancelToken) -> Tile:
    window, scale = fusion.window, scale_for(fusion.window.box, longest)
    single = fusion.single_photo.render(scale) if fusion.blend.weights[-1][window.close.hole].any() else None
    return Composite(window, fusion.specs, fusion.blend, single).draw(scale, runtime, token)


def sketch_fill(fusion: Fusion) -> Tile:
    """From the working-size pictures by which it was weighed. What is unfilled is grey."""
    window, weights = fusion.window, fusion.blend.weights
    images = [*(each.image - each.tint for each in fusion.assessment.images), fusion.single_photo.image]
    blended = mix(weights, images) + fusion.blend.tone
    blended[weights.sum(0) < 0.5] = 0.55
    frame = Frame(window.box, window.box.scaled_size(1 / window.close.frame.step))
    return Tile(window.box, sample(blended, transform_points(window.close.frame.from_photo, frame.points)).clip(0, 1))


def draw_view(fusion: Fusion, name: str, view: View, longest: int | None, runtime: Runtime) -> Tile:
    window, index, scale = fusion.window, fusion.names.index(name), scale_for(fusion.window.box, longest)
    nothing, no_tone = np.zeros(window.close.frame.shape, np.float32), np.zeros_like(fusion.blend.tone)
    if view is View.WEIGHT:
        return _draw_map(window, fusion.blend.weights[index], scale)
    if view is View.CONFIDENCE:
        return _draw_map(window, [*fusion.assessment.confidence, nothing + 1][index], scale)
    if index == len(fusion.specs):
        composite = Composite(window, [], Blend(nothing[None] + 1, no_tone), fusion.single_photo.render(scale))
    else:
        proposal = fusion.assessment.images[index]
        spec, weights = proposal.spec, np.stack([proposal.valid, nothing], dtype=np.float32)
        composite = Composite(window, [spec], Blend(weights, proposal.tint), None)
        if view is View.WARP:
            spec = replace(spec, warp=Warp.planar(spec.warp.homography, spec.warp.frame), colour_strength=0.0)
            composite = Composite(window, [spec], Blend(weights, no_tone), None, finished=False)
    return Tile(window.box, as_float(composite.draw(scale, runtime, NEVER_CANCELLED).pixels))


def unfilled_part(fusion: Fusion) -> Mask | None:
    """Over the window's box."""
    missing = (fusion.blend.weights.sum(0) < 0.5).astype(np.float32)
    return _draw_map(fusion.window, missing, 1.0).pixels > 0.001 if missing[fusion.window.close.hole].any() else None


def _draw_map(window: Window, values: np.ndarray, scale: float) -> Tile:
    """A map of the close frame, over the window's box; zero outside the hole."""
    frame = Frame(window.box, window.box.scaled_size(scale))
    enlarged = sample(values, transform_points(window.close.frame.from_photo, frame.points))
    return Tile(window.box, enlarged * frame.mask(window.hole))
