"""Drawing a donor's person over the target's background, at any size."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm
from twinfill.imaging.membrane import membrane
from twinfill.imaging.resampling import resample
from twinfill.objects.heads.outlining import Bust
from twinfill.objects.matting import estimate_matte, lerp, ramp
from twinfill.proposals.swap.site import Donor, Site

HAIR = 0.12
"""How far wisps reach beyond an outline, in radii. More keeps longer ones, and more of the wrong background."""
MIN_BAND = 2.5
"""In pixels: a sharp edge is about this wide."""
RING = 0.22
"""How far around the old person the plate is filled too, so that it can be checked there against the target."""
NOISE = 0.015
SAME_COLOUR = 0.08
BLUR_PENALTY = 2.0
"""How much better a smooth continuation must fit than a real picture, to be preferred to it."""


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What to show where the old person stood. Maps cover the site's frame.

    There are three candidates: the plate, the donor's own background, and a smooth continuation of the rim. Each is
    toned to meet the target, and counts by how well it agrees with the target just outside the person.
    """

    plate_share: np.ndarray
    """Of the plate against the smooth continuation."""
    base: Image
    """What is added to the plate's share."""
    donor_share: np.ndarray
    donor_tone: Image
    doubt: np.ndarray
    """How far the best candidate is off, as a difference of colour."""


def fit_backdrop(site: Site, donor: Donor, old: Bust, new: Bust) -> Backdrop:
    outside, gap = distance_to(old.person > 0), 0.6 * HAIR * site.radius
    ring = (outside > gap) & (outside < RING * site.radius) & ~dilate(old.in_front, round(gap))
    clear = donor.usable(site.frame) & ~dilate(new.other_faces, 2)
    bare = clear & (distance_to(new.person > 0) > gap)
    smooth, smooth_error = _meet(site, np.zeros_like(site.picture), ring, offset_counts=False)
    plate_tone, plate_error = _meet(site, _plate(site, site.frame), ring)
    colours = donor.colours(site.frame)
    # What looks just like the donor's background is background, even if it was outlined with the person.
    compared = bare & (ring | ((old.head < 0) & (gaussian_blur(norm(colours - site.picture), 1.5) < SAME_COLOUR)))
    donor_tone, donor_error = _meet(site, colours, compared & (outside < RING * site.radius))
    merits = np.array([1 / (BLUR_PENALTY * smooth_error), 1 / plate_error, 1 / donor_error]) ** 3
    # The donor's background can be vouched for only near where it was compared.
    merits[2] *= gaussian_blur(clear * ramp(distance_to(compared), 0.7 * site.radius, 0.4 * site.radius), 1) ** 4
    plate_share = merits[1] / merits[:2].sum(0)
    doubt = merits.sum(0) ** (-1 / 6)
    return Backdrop(plate_share, lerp(smooth, plate_tone, plate_share), merits[2] / merits.sum(0), donor_tone, doubt)


def overlay(site: Site, donor: Donor, backdrop: Backdrop | None, canvas: Image, frame: Frame) -> Image:
    """The canvas, which covers `frame`, with the donor's whole person in place of the target's."""
    colours = donor.colours(frame)

    def read(values: np.ndarray) -> np.ndarray:
        return site.frame.read(values, frame.points)

    if site.plate_share is not None:
        return lerp(colours, _plate(site, frame), read(site.plate_share))
    if not (site.bust and donor.bust and backdrop):
        return colours
    band = max(HAIR * site.radius * site.frame.step / frame.step, MIN_BAND)
    old_outline = read(site.bust.person) * np.float32(site.frame.step / frame.step)
    new_outline = donor.bust.frame.read(donor.bust.person, donor.places(frame))
    new_outline *= donor.bust.frame.step / (donor.zoom_in(frame) * frame.step)
    new = estimate_matte(colours, new_outline, band)
    wisps = gaussian_blur(estimate_matte(canvas, old_outline, band).alpha, 0.7)
    gone = np.maximum(ramp(wisps, 0.03, 0.25), ramp(old_outline, -0.6 * band, -0.2 * band))
    behind = _plate(site, frame) * read(backdrop.plate_share)[..., None] + read(backdrop.base)
    matted = new.over(lerp(canvas, behind, gone))
    # Where the donor's background is the target's, its own edge is better than any matte.
    whole = colours + read(backdrop.donor_tone) * (1 - new.alpha[..., None])
    reached = np.maximum(gone, ramp(new_outline, -1.2 * band, -0.6 * band))
    drawn = lerp(matted, whole, reached * read(backdrop.donor_share))
    return lerp(drawn, canvas, ramp(read(gaussian_blur(site.bust.in_front.astype(np.float32), 0.7)), 0.2, 0.7))


def _plate(site: Site, frame: Frame) -> Image:
    if site.plate is None:
        return np.zeros((*frame.shape, 3), np.float32)
    return resample(site.plate.pixels, frame.points - np.array(site.plate.box[:2], np.float32), frame.step)


def _meet(site: Site, candidate: Image, ring: Mask, *, offset_counts: bool = True) -> tuple[Image, np.ndarray]:
    """The smooth tone that makes a candidate meet the target in the ring, and its squared error near each pixel."""
    step, weights, sigma = site.picture - candidate, ring.astype(np.float32), 0.12 * site.radius
    total = gaussian_blur(weights, sigma) + 1e-6
    mean = gaussian_blur(step * weights[..., None], sigma) / total[..., None]
    squares = np.square(step - mean).mean(2) + 0.15 * offset_counts * np.square(mean).mean(2)
    error = gaussian_blur(squares * weights, sigma) / total
    spread = membrane(cv2.merge([*cv2.split(step), error]), ring)
    return spread[..., :3], spread[..., 3] + np.float32(NOISE**2)
