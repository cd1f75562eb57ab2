"""The pictures of one fused window: its fill, each proposal alone, and the maps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from twinfill.fusion.fusing import Fused
from twinfill.fusion.weights import Blend, mix
from twinfill.imaging.boxes import Box, Mask, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import as_float
from twinfill.imaging.sampling import sample
from twinfill.networks.device import Compute
from twinfill.recipe import Warp
from twinfill.render.drawing import Drawing
from twinfill.reports import View


def scale_for(box: Box, longest: int | None) -> float:
    return 1.0 if longest is None else min(longest / max(box.size), 1.0)


def draw_fill(fused: Fused, scale: float, compute: Compute, check: Callable[[], None]) -> Tile:
    recipes = [draft.recipe for draft in fused.drafts]
    used = fused.blend.weights[-1][fused.window.close.hole].any()
    single = fused.single.tile(scale, quick=fused.quick) if used else None
    return Drawing(fused.window, recipes, fused.blend, single).draw(scale, compute, check)


def sketch_fill(fused: Fused) -> Tile:
    """From the working-size pictures by which it was weighed. What is unfilled is grey."""
    window, weights = fused.window, fused.blend.weights
    single = fused.single.picture(quick=fused.quick) if weights[-1].any() else window.close.image
    blended = mix(weights, [*(draft.image - draft.offset for draft in fused.drafts), single]) + fused.blend.tone
    blended[weights.sum(0) < 0.5] = 0.55
    frame = Frame(window.box, window.box.scaled_size(1 / window.close_frame.step))
    return Tile(window.box, sample(blended, transform_points(window.close_frame.from_photo, frame.points)).clip(0, 1))


def draw_view(fused: Fused, index: int, view: View, scale: float, compute: Compute) -> Tile:
    window = fused.window
    if view in (View.CONFIDENCE, View.WEIGHT):
        return draw_map(fused, (fused.confidence if view is View.CONFIDENCE else fused.blend.weights)[index], scale)
    nothing, tone = np.zeros(window.close_frame.shape, np.float32), np.zeros_like(fused.blend.tone)
    if index == len(fused.drafts):
        drawing = Drawing(window, [], Blend(nothing[None] + 1, tone), fused.single.tile(scale, quick=fused.quick))
    else:
        draft = fused.drafts[index]
        recipe, weights = draft.recipe, np.stack([draft.valid, nothing], dtype=np.float32)
        if view is View.WARP:
            recipe = replace(recipe, warp=Warp.flat(recipe.warp.plane, recipe.warp.frame), colour_strength=0.0)
        adjusted = view is View.IMAGE
        drawing = Drawing(window, [recipe], Blend(weights, draft.offset if adjusted else tone), None, adjusted)
    return Tile(window.box, as_float(drawing.draw(scale, compute).pixels))


def draw_map(fused: Fused, values: np.ndarray, scale: float) -> Tile:
    """A map of the close frame, over the window's box; zero outside the hole."""
    window = fused.window
    frame = Frame(window.box, window.box.scaled_size(scale))
    enlarged = sample(values, transform_points(window.close_frame.from_photo, frame.points))
    return Tile(window.box, enlarged * frame.mask(window.hole))


def unfilled_part(fused: Fused) -> Mask | None:
    """Over the window's box."""
    missing = (fused.blend.weights.sum(0) < 0.5).astype(np.float32)
    return draw_map(fused, missing, 1.0).pixels > 0.001 if missing[fused.window.close.hole].any() else None
