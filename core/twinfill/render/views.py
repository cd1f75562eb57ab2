"""The pictures of one fused window: its fill, each proposal alone, and the maps."""

from dataclasses import replace

import numpy as np

from twinfill.frames import Frame, as_float, project, sample
from twinfill.fusion.fusing import Fused
from twinfill.fusion.weights import Blend
from twinfill.networks.device import Compute
from twinfill.recipe import Warp
from twinfill.regions import Box, Mask, Tile
from twinfill.render.drawing import Drawing
from twinfill.reports import View


def scale_for(box: Box, longest: int | None) -> float:
    return 1.0 if longest is None else min(longest / max(box.size), 1.0)


def draw_fill(fused: Fused, scale: float, compute: Compute) -> Tile:
    recipes = [draft.recipe for draft in fused.drafts]
    used = fused.blend.weights[-1][fused.window.close.hole].any()
    return Drawing(fused.window, recipes, fused.blend, _single(fused, scale) if used else None).draw(scale, compute)


def draw_view(fused: Fused, index: int, view: View, scale: float, compute: Compute) -> Tile:
    window = fused.window
    if view in (View.CONFIDENCE, View.WEIGHT):
        return draw_map(fused, (fused.confidence if view is View.CONFIDENCE else fused.blend.weights)[index], scale)
    nothing, tone = np.zeros(window.close_frame.shape, np.float32), np.zeros_like(fused.blend.tone)
    if index == len(fused.drafts):
        drawing = Drawing(window, [], Blend(nothing[None] + 1, tone), _single(fused, scale))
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
    enlarged = sample(values, project(window.close_frame.from_photo, frame.points))
    return Tile(window.box, enlarged * frame.mask(window.hole))


def unfilled_part(fused: Fused) -> Mask | None:
    """Over the window's box."""
    missing = (fused.blend.weights.sum(0) < 0.5).astype(np.float32)
    return draw_map(fused, missing, 1.0).pixels > 0.001 if missing[fused.window.close.hole].any() else None


def _single(fused: Fused, scale: float) -> Tile:
    single = fused.single
    return Tile(single.box, single.plan(quick=fused.quick).render(single.box.scaled_size(scale)))
