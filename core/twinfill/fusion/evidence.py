"""What the known pixels, and the other proposals, say about each proposal."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from twinfill.frames import (
    blurred,
    distance_to,
    gradients,
    grey,
    grown,
    length,
    project,
    resized,
    sample,
    zoom_at,
)
from twinfill.fusion.intruders import find_intruders
from twinfill.membrane import membrane
from twinfill.networks.case import REDUCTION, Case
from twinfill.parallel import in_parallel
from twinfill.recipe import Kind, Recipe
from twinfill.regions import Image, Mask
from twinfill.window import Sight

MOST_STRETCH = 4.0
"""Past this the reference does not see the spot, and would be smeared over it."""
RIM_OUTLIER = 0.22
"""A difference at the rim, as a part of the contrast, that is more likely a shadow or a misfit than a tint."""
NOISE = 0.03
SLIP_REACH = 6.0
SLIP_DAMPING = 3e-4
PRIOR = {Kind.PARALLAX: 1.5, Kind.SMOOTH: 1.0, Kind.PLANE: 0.0, Kind.PINS: 0.0, Kind.SWAP: 0.0}
CHOOSINESS = 4.0


@dataclass(frozen=True, eq=False)
class Draft:
    """A proposal at the working size."""

    recipe: Recipe
    image: Image
    """With `offset` added."""
    offset: Image
    """The tint that makes it meet the rim."""
    valid: Mask
    intruder: Mask
    """At the networks' size: where its reference shows something that the others lack."""


class Judge:
    """Compares pictures with the known pixels of one window. Its maps are at the networks' size."""

    def __init__(self, sight: Sight) -> None:
        self.sight = sight
        self.size = tuple(max(round(side / REDUCTION), 2) for side in sight.frame.size)
        known = sight.image[~sight.hole]
        self.contrast = float(known.std()) + 0.1 * float(known.mean()) + 1e-4 if known.size else 0.25
        self.middle = float(known.mean()) if known.size else 0.5

    def small(self, picture: np.ndarray) -> np.ndarray:
        return resized(picture.astype(np.float32, copy=False), self.size)

    def continued(self, values: np.ndarray, trust: np.ndarray) -> np.ndarray:
        """(h, w, channels), from where they are trusted on into the rest."""
        firmness = self.small(trust)
        means = self.small(cv2.multiply(values, cv2.merge([trust] * values.shape[2]))).reshape(*firmness.shape, -1)
        return membrane(means / (firmness[..., None] + 1e-9), np.minimum(2 * firmness, 1), sweeps=3)

    def difference(self, first: Image, second: Image) -> np.ndarray:
        return grey(cv2.absdiff(first, second)) / self.contrast

    def slip(self, image: Image, known: np.ndarray) -> np.ndarray:
        """(h, w, 2): the smooth shift that would best align the image with the known pixels near by."""
        lightness = grey(image) / self.contrast
        (x, y), miss = gradients(lightness), grey(self.sight.image) / self.contrast - lightness
        trust = known / (1 + (miss / RIM_OUTLIER) ** 2)
        xx, xy, yy, right, down = (
            blurred(self.small(trust * product), SLIP_REACH) for product in (x * x, x * y, y * y, x * miss, y * miss)
        )
        xx, yy = xx + SLIP_DAMPING, yy + SLIP_DAMPING
        return np.dstack([yy * right - xy * down, xx * down - xy * right]) / (xx * yy - xy * xy)[..., None]

    def draft(self, recipe: Recipe, graded: Image, valid: Mask, intruder: Mask) -> Draft:
        left = self.sight.image - graded
        miss = blurred(self.difference(self.sight.image, graded) * ~self.sight.hole, 1.0)
        clear = 1 - resized(intruder.astype(np.float32), self.sight.frame.size)
        trust = (valid & ~self.sight.hole) * clear / (1 + (miss / RIM_OUTLIER) ** 2) ** 2
        offset = resized(self.continued(left, trust.astype(np.float32)), self.sight.frame.size)
        offset *= recipe.colour_strength
        return Draft(recipe, graded + offset, offset, valid, intruder)


def draft_proposals(judge: Judge, recipes: list[Recipe]) -> list[Draft]:
    def grade(recipe: Recipe) -> tuple[Image, Mask]:
        source, strength = recipe.source, recipe.colour_strength
        seen = source.copy.look(recipe.warp.there)[0]
        graded = source.colour.apply_to_array(seen, judge.sight.frame.points)
        return cv2.addWeighted(graded, strength, seen, 1 - strength, 0), _validity(recipe)

    graded = dict(zip(recipes, in_parallel(grade, recipes), strict=True))
    leads = {recipe.source: graded[recipe] for recipe in reversed(recipes) if recipe.kind is not Kind.SWAP}
    pictures = [judge.small(image) / judge.contrast for image, _ in leads.values()]
    valid = [judge.small(mask) > 0.9 for _, mask in leads.values()]
    hole = judge.small(judge.sight.hole) > 0
    intruders = dict(
        zip(leads, find_intruders(pictures, valid, judge.small(judge.sight.image) / judge.contrast, hole), strict=True)
    )
    return in_parallel(lambda r: judge.draft(r, *graded[r], intruders.get(r.source, np.zeros_like(hole))), recipes)


def _validity(recipe: Recipe) -> Mask:
    warp, copy = recipe.warp, recipe.source.copy
    slack = copy.frame.step
    box = copy.frame.box
    valid = cv2.inRange(warp.there, (box.left - slack, box.top - slack), (box.right + slack, box.bottom + slack)) > 0
    if not copy.usable.all():
        places = project(copy.frame.from_photo, warp.there)
        valid &= ~grown(sample(grown(~copy.usable, 1).view(np.uint8), places, cv2.INTER_NEAREST) > 0, 1)
    return valid if warp.stretch is None else valid & (warp.stretch < MOST_STRETCH)


def build_case(judge: Judge, drafts: list[Draft], single: Image) -> Case:
    """Everything that fusion weighs, and the solved confidence and score that the networks start from."""
    sight, leads = judge.sight, {}
    for draft in drafts:
        leads.setdefault(draft.recipe.source, draft)
    standing = {
        source: _standing(judge, lead, [other for other in leads.values() if other is not lead])
        for source, lead in leads.items()
    }
    depth = np.log1p(judge.small(distance_to(~sight.hole).clip(0, 1e3))) / 2

    def describe(draft: Draft) -> tuple[np.ndarray, ...]:
        lead, warp, kind = leads[draft.recipe.source], draft.recipe.warp, draft.recipe.kind
        known = (draft.valid & ~sight.hole) * (1 - resized(draft.intruder.astype(np.float32), sight.frame.size))
        miss = judge.difference(draft.image, sight.image) * known
        steepness = cv2.magnitude(*gradients(grey(draft.image))) / judge.contrast
        rim, rim_steepness = judge.continued(cv2.merge([miss, steepness]), known).transpose(2, 0, 1)
        rim = blurred(np.ascontiguousarray(rim), 1.5) + NOISE
        misfit = np.log(rim / (blurred(np.ascontiguousarray(rim_steepness), 1.5) + 3 * NOISE))
        stretch = np.zeros_like(rim) if warp.stretch is None else np.log(judge.small(warp.stretch).clip(0.2, 10))
        apart = (
            judge.small(project(np.linalg.inv(warp.plane), lead.recipe.warp.there) - warp.flow - sight.frame.points)
            / sight.frame.step
        ).clip(-1e3, 1e3)
        strays, suspicion, others = standing[draft.recipe.source]
        intruder = blurred(draft.intruder.astype(np.float32), 0.7)
        zoom = np.log(np.abs(zoom_at(warp.plane, sight.frame.points[:1, :1])).clip(0.05, 1)).item() / 2
        overall = np.log(miss.sum() / (known.sum() + 1) + NOISE)
        maps = [
            judge.small(draft.valid),
            judge.small(miss) * 3,
            np.log(rim) / 2 + 1,
            misfit,
            stretch,
            judge.small(steepness) * 4,
        ]
        maps += [judge.small(judge.difference(draft.image, other)) * 3 for other in (lead.image, single)]
        maps += [
            np.log1p(length(apart)),
            depth,
            np.log(strays + NOISE) / 2 * others + others,
            np.log(suspicion + NOISE) / 2 + 1,
            others,
            intruder,
        ]
        maps += [np.full_like(rim, value) for value in (kind is Kind.PARALLAX, kind is Kind.SMOOTH, zoom, overall + 2)]
        loose = judge.continued(sight.image - draft.image, known) / judge.contrast
        hints = np.dstack(
            [
                np.arcsinh(apart),
                4 * judge.slip(draft.image, known),
                4 * loose,
                4 * judge.small(draft.offset) / judge.contrast,
            ]
        )
        certainty = (
            4.5
            - 2 * np.maximum(misfit, 0)
            - 5 * np.maximum(suspicion - 0.5, 0)
            - 2 * np.maximum(stretch, 0)
            - 8 * intruder
        )
        score = PRIOR[kind] + zoom - CHOOSINESS * np.log(rim + 0.5 * suspicion + strays * others) - 0.3 * maps[8]
        return np.stack(maps), hints.transpose(2, 0, 1), certainty[None], score[None]

    def normalised(images: list[Image]) -> np.ndarray:
        return (
            np.stack([judge.small(image) for image in images]).transpose(0, 3, 1, 2) - judge.middle
        ) / judge.contrast

    hole = judge.small(sight.hole)[None, None]
    parts = [np.stack(part) for part in zip(*in_parallel(describe, drafts), strict=True)]
    arrays = normalised([draft.image for draft in drafts]), normalised([single]), hole, *parts
    return Case(*(torch.from_numpy(np.ascontiguousarray(array, np.float32)) for array in arrays))


def _standing(judge: Judge, lead: Draft, others: list[Draft]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Signs that something stands in this reference alone.

    How far it strays from the nearest other reference; how wrong the thing that shows there is where it crosses
    the rim; and where any other reference sees the spot at all.
    """
    sight = judge.sight
    known = lead.valid & ~sight.hole
    soft, strays, guide = (
        blurred(lead.image, 1.5),
        np.full(judge.size[::-1], np.inf, np.float32),
        judge.small(lead.image) / judge.contrast,
    )
    miss = judge.small(blurred(judge.difference(lead.image, sight.image) * known, 1.0))
    firmness = judge.small(known)
    for other in others:
        difference = judge.small(judge.difference(soft, blurred(other.image, 1.5)))
        strays = np.minimum(strays, np.where((judge.small(other.valid) > 0.9) & ~other.intruder, difference, np.inf))
    seen = np.isfinite(strays)
    strays = np.where(seen, strays, 0).astype(np.float32)
    if others:
        guide = cv2.merge([np.minimum(blurred(strays, 1.0), 0.5) * 2] * 3)
    smoother = cv2.ximgproc.createFastGlobalSmootherFilter(cv2.convertScaleAbs(guide - guide.min(), alpha=40), 300, 4)
    suspicion = smoother.filter(miss) / (smoother.filter(firmness) + 1e-6)
    return blurred(strays, 1.0), suspicion.clip(0, 3), seen.astype(np.float32)
