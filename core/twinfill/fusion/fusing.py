"""Fusing the proposals of one window."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from twinfill.fusion.drafts import Draft, Judge, draft_proposals
from twinfill.fusion.evidence import build_case
from twinfill.fusion.steering import allowed_where
from twinfill.fusion.weights import Blend, follow_edges, mix, normalised, settle
from twinfill.imaging.boxes import Image
from twinfill.imaging.filters import resize
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.membrane import membrane
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map, run_concurrently, unlocked_property
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.bundle import Verdict, assess
from twinfill.networks.device import Compute
from twinfill.networks.mpf import weigh
from twinfill.recipe import Kind, Recipe
from twinfill.single_photo import SinglePhoto
from twinfill.window import Window

BY_HAND = (Kind.PINS, Kind.SWAP)
"""These stay exactly where they were put, and take all of the hole that they can."""
WORTH_FULL_FILL = 0.02
"""The share of the hole from which the single-photo fill is made with care."""


@dataclass(frozen=True, eq=False)
class Fused:
    """A window's fill, decided. Maps cover its close frame; the single-photo fill comes last in each."""

    window: Window
    drafts: list[Draft]
    confidence: np.ndarray
    blend: Blend
    single: SinglePhoto
    quick: bool
    """Whether so little of the single-photo fill is used that its quick form will do."""

    @property
    def names(self) -> list[str]:
        return [*(draft.recipe.name for draft in self.drafts), SINGLE_PHOTO]


@dataclass(frozen=True, eq=False)
class Fusion:
    """A window's proposals, judged once and ready to be weighed under any steering."""

    window: Window
    recipes: list[Recipe]
    single: SinglePhoto
    compute: Compute

    def nudged(self, steering: Steering) -> Self:
        box, recipes = self.window.box, []
        for recipe in self.recipes:
            if nudge := steering.nudges.get(recipe.name):
                warp = recipe.warp.nudged(nudge, ((box.left + box.right - 1) / 2, (box.top + box.bottom - 1) / 2))
                recipe = replace(recipe, warp=warp, colour_strength=nudge.colour)
            recipes.append(recipe)
        return replace(self, recipes=recipes) if any(r.name in steering.nudges for r in recipes) else self

    def fuse(self, steering: Steering) -> Fused:
        sight = self.window.close
        drafts, everywhere = self._judged[0] if self.recipes else [], np.ones(sight.hole.shape, bool)
        names = [*(draft.recipe.name for draft in drafts), SINGLE_PHOTO]
        valid = [*(draft.valid for draft in drafts), everywhere]
        advised = [*(everywhere if d.recipe.kind in BY_HAND else ~d.obstructed for d in drafts), everywhere]
        allowed = allowed_where(names, valid, advised, steering, sight.frame)
        allowed = self._put_by_hand_first(drafts, allowed)
        confidence = np.concatenate([self._confidence, everywhere[None]], dtype=np.float32)
        if not allowed[:-1].any():
            blend = Blend(allowed.astype(np.float32), np.zeros_like(sight.image))
            if allowed.any():
                self.single.plan(quick=False)
            return Fused(self.window, drafts, confidence, blend, self.single, quick=False)
        images = [*(draft.image for draft in drafts), self.single.picture(quick=True)]
        small = self.compute.run(lambda: self._weigh(allowed[:-1]))
        soft = follow_edges(small, images[int(small[:-1].sum((1, 2)).argmax())], self._judge.contrast)
        blend = settle(soft, allowed, images, self._judge.contrast)
        quick = blend.weights[-1][sight.hole].mean() < WORTH_FULL_FILL
        tone = blend.tone + mix(blend.weights[:-1], [draft.offset for draft in drafts])
        if blend.weights[-1].any():
            tone += self._meet_references(blend, images[:-1], self.single.picture(quick=quick))
        if any(draft.recipe.colour_strength < 1 for draft in drafts):
            tone -= blend.tone * mix(
                blend.weights[:-1], [np.full_like(tone, 1 - d.recipe.colour_strength) for d in drafts]
            )
        return Fused(self.window, drafts, confidence, Blend(blend.weights, tone), self.single, quick)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.window.close)

    @unlocked_property
    def _judged(self) -> tuple[list[Draft], Verdict]:
        drafts = draft_proposals(self._judge, self.recipes)
        compute = self.compute

        def judge() -> Verdict:
            case = build_case(self._judge, drafts, self.single.picture(quick=True))
            return compute.run(lambda: assess(case.changed(lambda maps: maps.to(compute.device)), compute.networks))

        # Rendering will need the finish, and a core is free for it now.
        verdict, _ = run_concurrently(judge, lambda: self.recipes[0].source.finish)
        if verdict.remainder is not None:
            flows, tints = (
                part.permute(0, 2, 3, 1).cpu().numpy() for part in (verdict.remainder.flow, verdict.remainder.tint)
            )
            drafts = parallel_map(lambda parts: self._with_remainder(*parts), zip(drafts, flows, tints, strict=True))
        return drafts, verdict

    @cached_property
    def _confidence(self) -> np.ndarray:
        frame = self.window.close_frame
        if not self.recipes:
            return np.zeros((0, *frame.shape), np.float32)
        drafts, verdict = self._judged
        maps = verdict.confidence[:, 0].cpu().numpy()
        usable = np.stack([draft.valid & ~draft.obstructed for draft in drafts])
        return np.stack([resize(small, frame.size) for small in maps]) * usable

    def _with_remainder(self, draft: Draft, flow: np.ndarray, tint: Image) -> Draft:
        recipe, frame = draft.recipe, self.window.close_frame
        if recipe.kind in BY_HAND:
            return draft
        shift = resize(np.ascontiguousarray(flow), frame.size) * np.asarray(frame.size, np.float32) / 2
        places = pixel_grid(frame.shape) + shift
        tint = resize(tint * (self._judge.contrast * recipe.colour_strength), frame.size)
        flow = shift * np.asarray(np.diag(frame.to_photo)[:2], np.float32) + sample(recipe.warp.flow, places)
        recipe = replace(recipe, warp=replace(recipe.warp, flow=flow))
        valid = draft.valid & (sample(draft.valid.view(np.uint8), places, cv2.INTER_NEAREST) > 0)
        image = sample(draft.image, places, cv2.INTER_CUBIC) + tint
        return replace(draft, recipe=recipe, image=image, offset=draft.offset + tint, valid=valid)

    def _put_by_hand_first(self, drafts: list[Draft], allowed: np.ndarray) -> np.ndarray:
        """The best pinned or swapped proposal is used alone, wherever it is allowed."""
        placed = [index for index, draft in enumerate(drafts) if draft.recipe.kind in BY_HAND and allowed[index].any()]
        if not placed:
            return allowed
        hole, scores = self.window.close.hole, self._judged[1].case.score.mean((1, 2, 3)).tolist()
        best = max(
            placed, key=lambda i: (drafts[i].recipe.kind is Kind.PINS, round(allowed[i][hole].mean(), 1), scores[i])
        )
        first = allowed & ~allowed[best]
        first[[index for index in placed if drafts[index].recipe.kind is Kind.SWAP]] = False
        first[best] = allowed[best]
        return first

    def _weigh(self, allowed: np.ndarray) -> np.ndarray:
        """Small weight maps. A zeroed confidence goes through MPF, so that the rest take over as it has learnt."""
        verdict = self._judged[1]
        kept = np.flatnonzero(allowed.any((1, 2))).tolist()
        case = verdict.case.only(kept).changed(lambda maps: maps.to(self.compute.device))
        masks = case.hole.new_tensor(np.stack([self._judge.small(allowed[index]) for index in kept]))[:, None]
        confidence, packed = (part[kept].to(self.compute.device) for part in (verdict.confidence, verdict.packed))
        weights = np.zeros((len(allowed) + 1, *masks.shape[2:]), np.float32)
        weights[[*kept, -1]] = weigh(case, confidence * masks, packed, self.compute.mpf)[:, 0].cpu().numpy()
        return weights

    def _meet_references(self, blend: Blend, images: list[Image], single: Image) -> Image:
        """The tint that lets the single-photo fill join what the references gave, as it already joins the rim."""
        hole, own = self.window.close.hole, blend.weights[-1]
        step = (mix(normalised(blend.weights[:-1]), images) + blend.tone - single) * hole[..., None]
        smooth = membrane(self._judge.small(step), self._judge.small((own < 0.5) | ~hole) > 0.99)
        return (resize(smooth, self.window.close_frame.size) - blend.tone) * own[..., None]
