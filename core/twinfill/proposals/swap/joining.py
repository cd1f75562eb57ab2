"""Where a donor ends and the target goes on, and whether that can be seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy, grid_edges
from twinfill.imaging.filters import dilate, gaussian_blur, gradient_magnitude
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm
from twinfill.imaging.pixels import grey
from twinfill.imaging.rim import rim_correction
from twinfill.objects.heads.outlining import Bust
from twinfill.objects.matting import lerp, ramp, signed_distance
from twinfill.proposals.swap.compositing import Backdrop, fit_backdrop, overlay
from twinfill.proposals.swap.flaws import Flaws, patch_flaws, person_flaws
from twinfill.proposals.swap.site import Donor, Site, busts_of, scaled_box

FEATHER = 0.06
"""Half the seam's width, in radii. Wider hides a step of tone, and shows both sides of an edge that does not meet."""
PATCH_FEATHER = 1.5
"""In the frame's pixels. A patch may hold many things, far smaller than its radius."""
MARGIN = 0.15
"""Around the old head, in radii, where its outline may have missed an ear or the shadow of the chin."""
SEAM_LENGTH = 0.004
"""What a seam costs where the two pictures agree, which keeps it short."""
PATCH_REWARD = 0.1
"""For each pixel taken of a patch or a new head, over the radius. More changes more, at a worse seam."""
JAW_REWARD = 0.5
"""The same for the jaw and the neck. It draws the seam down to the collar, past the shadow of the old chin."""
GUESS_COST = 30.0
"""For each pixel of doubtful background that is uncovered, times its doubt and over the radius."""
TONE_REACH = 0.25
"""In radii. Farther hides a step in the neck better, and tints the face."""


class SeamTerms(NamedTuple):
    core: Mask
    """What must be taken."""
    allowed: Mask
    costs: np.ndarray
    """Of taking each pixel, times the radius."""
    toned: Mask
    """Where a step at the seam is evened out."""
    feather: float


@dataclass(frozen=True, eq=False)
class Graft:
    """A donor with its seam. Maps cover the site's frame."""

    site: Site
    donor: Donor
    backdrop: Backdrop | None
    weights: np.ndarray
    tone: Image
    """Evens out what step is left at the seam, and dies away from it."""
    change: Image
    """What it adds to the site's picture: enough for a thumbnail or a sketch."""
    flaws: Flaws

    @property
    def box(self) -> Box:
        """Of all that it changes and what the mattes need around that, in full-size pixels."""
        box = Box.around(self.weights > 0).grown(round(0.25 * self.site.radius))
        return scaled_box(self.site.frame.to_photo, box).clipped(self.site.frame.box)

    @property
    def merit(self) -> float:
        return self.donor.appeal - self.flaws.severity

    @cached_property
    def thumbnail(self) -> Image:
        return self.site.thumbnail(self.site.picture + self.change)

    def draw(self, canvas: Image, frame: Frame) -> Image:
        weights, tone = (self.site.frame.read(each, frame.points) for each in (self.weights, self.tone))
        return lerp(canvas, overlay(self.site, self.donor, self.backdrop, canvas, frame) + tone, weights)


def join(site: Site, donor: Donor, forced: Mask | None = None) -> Graft:
    """`forced` is taken whatever the seam."""
    busts, usable = busts_of(site, donor), donor.usable(site.frame)
    backdrop = fit_backdrop(site, donor, *busts) if busts else None
    terms = _person_terms(site, donor, *busts, backdrop) if busts and backdrop else _patch_terms(site, usable)
    picture = overlay(site, donor, backdrop, site.picture, site.frame)
    core = (terms.core if forced is None else terms.core | forced) & terms.allowed
    inside = signed_distance(_cut(_visible_step(site.picture, picture), terms.costs / site.radius, core, terms.allowed))
    weights = ramp(inside, -terms.feather, terms.feather) * ramp(signed_distance(terms.allowed), -0.5, 1.5)
    tone = _tone(site.picture - picture, inside, terms.toned, site.radius)
    step = _visible_step(site.picture, picture + tone)
    if busts and backdrop:
        flaws = person_flaws(site, *busts, usable, backdrop.doubt, inside, step)
    else:
        flaws = patch_flaws(site, usable, inside, step)
    return Graft(site, donor, backdrop, weights, tone, (picture + tone - site.picture) * weights[..., None], flaws)


def _patch_terms(site: Site, usable: Mask) -> SeamTerms:
    costs = np.full(usable.shape, -PATCH_REWARD)
    return SeamTerms(site.core, site.allowed & usable, costs, np.ones_like(usable), PATCH_FEATHER)


def _person_terms(site: Site, donor: Donor, old: Bust, new: Bust, backdrop: Backdrop) -> SeamTerms:
    person, head, shape = new.person > 0, new.head > 0, site.frame.shape
    clear_of_rim = ~dilate(~site.allowed & ~old.other_faces, round(0.15 * site.radius))
    core = site.core | ((head | (old.head > -MARGIN * site.radius)) & clear_of_rim)
    # What the reference hides of the neck and body stays as it is. The top of the old head must go all the same.
    top = dilate(old.head > 0, 2) & (np.arange(shape[0])[:, None] < new.skull.y + new.skull.radius)
    allowed = site.allowed & donor.shown(site.frame) & (~new.in_front | old.in_front | top)
    jaws = np.minimum(old.skull.distances(shape, 1.3), new.skull.distances(shape, 1.3)) < 0.95
    costs = GUESS_COST * backdrop.doubt * ((old.person > 0) & ~person) - PATCH_REWARD * head
    costs -= JAW_REWARD * (jaws & person)
    return SeamTerms(core, allowed, costs, person & ~old.in_front, max(FEATHER * site.radius, 1))


def _tone(step: Image, inside: np.ndarray, toned: Mask, radius: float) -> Image:
    """A large step is an edge that does not meet, and no change of tone would mend it."""
    gentle = (np.abs(inside) < 1.5) * toned * np.exp(-((norm(step) / 0.15) ** 2))
    return rim_correction(step, 3 * gentle, TONE_REACH * radius) * gaussian_blur(toned.astype(np.float32), 1)[..., None]


def _visible_step(first: Image, second: Image) -> np.ndarray:
    """In roots, as the eye sees a step in the dark. Where both pictures have an edge, a seam hides in it."""
    first, second = (gaussian_blur(np.sqrt(np.maximum(each, 0) + 0.02), 0.8) for each in (first, second))
    edge = np.minimum(gradient_magnitude(grey(first)), gradient_magnitude(grey(second)))
    return norm(first - second) / (1 + edge / 0.05)


def _cut(step: np.ndarray, unary: np.ndarray, core: Mask, allowed: Mask) -> Mask:
    """What to take: all of the core and nothing that is not allowed, with the cheapest seam (Kwatra et al., 2003)."""
    nodes = dilate(allowed, 1)
    data = np.stack([np.where(core, FORBIDDEN, 0), np.where(allowed, unary, FORBIDDEN)])[:, nodes]
    values = np.stack([np.zeros_like(step), step + 6 * step**2 + SEAM_LENGTH])[:, nodes, None]
    taken = np.zeros_like(allowed)
    if core.any():
        energy = LabelEnergy(np.ascontiguousarray(data, np.float32), np.ascontiguousarray(values), grid_edges(nodes))
        taken[nodes] = energy.expanded(core[nodes].astype(np.int64), 1) == 1
    return taken
