"""Each proposal as a picture at the working size, tinted to meet the rim."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from twinfill.fusion.intruders import SURE, find_intruders
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur, gradients, resize
from twinfill.imaging.geometry import area_scale, transform_points
from twinfill.imaging.membrane import membrane
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.networks.case import REDUCTION
from twinfill.recipe import Kind, Recipe
from twinfill.window import Sight

MOST_STRETCH = 4.0
"""Past this the reference does not see the spot, and would be smeared over it."""
RIM_OUTLIER = 0.22
"""A difference at the rim, as a part of the contrast, that is more likely a shadow or a misfit than a tint."""
SHADOW = 0.8
SLIP_REACH = 6.0
SLIP_DAMPING = 3e-4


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
    """At the networks' size: where it seems to show something that the scene lacks."""
    obstructed: Mask
    """Where it surely does."""
    known: np.ndarray
    """From 0 to 1: where it can be compared with the target."""


class Judge:
    """Compares pictures with the known pixels of one window. Its maps are at the networks' size."""

    def __init__(self, sight: Sight) -> None:
        self.sight = sight
        width, height = (max(round(side / REDUCTION), 2) for side in sight.frame.size)
        self.size = width, height
        known = sight.image[~sight.hole]
        self.contrast = float(known.std()) + 0.1 * float(known.mean()) + 1e-4 if known.size else 0.25
        self.middle = float(known.mean()) if known.size else 0.5

    def small(self, picture: np.ndarray) -> np.ndarray:
        return resize(picture.astype(np.float32, copy=False), self.size)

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
            gaussian_blur(self.small(trust * product), SLIP_REACH)
            for product in (x * x, x * y, y * y, x * miss, y * miss)
        )
        xx, yy = xx + SLIP_DAMPING, yy + SLIP_DAMPING
        return np.dstack([yy * right - xy * down, xx * down - xy * right]) / (xx * yy - xy * xy)[..., None]

    def draft(self, recipe: Recipe, graded: Image, valid: Mask, marks: np.ndarray) -> Draft:
        intruder, obstructed = marks > 0, resize((marks == SURE).astype(np.float32), self.sight.frame.size) > 0.5
        left = self.sight.image - graded
        miss = gaussian_blur(self.difference(self.sight.image, graded) * ~self.sight.hole, 1.0)
        known = valid & ~self.sight.hole
        known = known * (1 - resize(self._shadow(graded, known), self.sight.frame.size))
        trust = (
            known
            * (1 - resize(intruder.astype(np.float32), self.sight.frame.size))
            / (1 + (miss / RIM_OUTLIER) ** 2) ** 2
        )
        offset = resize(self.continued(left, trust.astype(np.float32)), self.sight.frame.size)
        offset *= recipe.colour_strength
        return Draft(recipe, graded + offset, offset, valid, intruder, obstructed, known)

    def _shadow(self, image: Image, known: Mask) -> np.ndarray:
        """Where the target shows the same thing, only darker. By the rim that is the removed subject's shadow."""
        whole = (self.small(known) > 0.99)[..., None]
        wanted, seen = self.small(self.sight.image) * whole, self.small(image) * whole
        ratio = grey(wanted) / (grey(seen) + 1e-6)
        dimming = gaussian_blur(ratio, 1.0) / (gaussian_blur(whole[..., 0].astype(np.float32), 1.0) + 1e-6)
        left, before = (gaussian_blur(self.difference(wanted, seen * gain), 1.0) for gain in (dimming[..., None], 1))
        return dilate((dimming < SHADOW) & (left < 0.3 * before) & (before > RIM_OUTLIER), 2).astype(np.float32)


def draft_proposals(judge: Judge, recipes: list[Recipe]) -> list[Draft]:
    def grade(recipe: Recipe) -> tuple[Image, Mask]:
        source, strength = recipe.source, recipe.colour_strength
        seen = source.copy.look(recipe.warp.there)[0]
        graded = source.colour.apply_to_array(seen, judge.sight.frame.points)
        return cv2.addWeighted(graded, strength, seen, 1 - strength, 0), _validity(recipe)

    graded = dict(zip(recipes, parallel_map(grade, recipes), strict=True))
    leads = {recipe.source: recipe for recipe in reversed(recipes) if recipe.kind is not Kind.SWAP}
    pictures = [judge.small(graded[lead][0]) / judge.contrast for lead in leads.values()]
    valid = [judge.small(graded[lead][1]) > 0.9 for lead in leads.values()]
    target, hole = judge.small(judge.sight.image) / judge.contrast, judge.small(judge.sight.hole) > 0
    intruders = dict(zip(leads, find_intruders(pictures, valid, target, hole), strict=True))

    def draft(recipe: Recipe) -> Draft:
        marks = intruders.get(recipe.source, np.zeros(hole.shape, np.uint8))
        if marks.any() and recipe is not (lead := leads[recipe.source]):
            marks = _carried(judge, marks, lead, recipe)
        return judge.draft(recipe, *graded[recipe], marks)

    return parallel_map(draft, recipes)


def _carried(judge: Judge, marks: np.ndarray, lead: Recipe, recipe: Recipe) -> np.ndarray:
    """Marks on one proposal, where the same part of the reference shows in another."""
    marked, there = (judge.small(each.warp.there).reshape(-1, 2) for each in (lead, recipe))
    marked = marked[marks.ravel() > 0]
    zoom = abs(area_scale(lead.warp.plane, judge.sight.frame.points[0, 0])) ** 0.5
    distance, nearest = KDTree(marked).query(there, distance_upper_bound=REDUCTION * judge.sight.frame.step * zoom)
    return np.where(np.isfinite(distance), marks[marks > 0].take(nearest, mode="clip"), 0).reshape(marks.shape)


def _validity(recipe: Recipe) -> Mask:
    warp, copy = recipe.warp, recipe.source.copy
    slack = copy.frame.step
    box = copy.frame.box
    valid = cv2.inRange(warp.there, (box.left - slack, box.top - slack), (box.right + slack, box.bottom + slack)) > 0
    if not copy.usable.all():
        places = transform_points(copy.frame.from_photo, warp.there)
        valid &= ~dilate(sample(dilate(~copy.usable, 1).view(np.uint8), places, cv2.INTER_NEAREST) > 0, 1)
    return valid if warp.stretch is None else valid & (warp.stretch < MOST_STRETCH)
