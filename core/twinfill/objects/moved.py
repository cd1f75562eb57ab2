"""Finding what stands in the target but in none of the references."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from twinfill.adjust.colour import fit_colour
from twinfill.align.homographies import fit_homography
from twinfill.align.matches import transfer_error
from twinfill.align.matching import PairMatches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.stereo.dense import optical_flow
from twinfill.align.stereo.pair import CONTRAST, StereoPair
from twinfill.align.window import TargetCrop
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm, pixel_grid
from twinfill.imaging.graph_cut import mismatch, outline
from twinfill.imaging.pixels import grey
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.imaging.threads import parallel_map

PIXELS = 300_000
MAX_REFERENCES = 6
SWATCH_SPACING = 53
ODD = (0.07, 0.2)
"""A mismatch, as a part of the contrast, that is as likely something new as not: from a tripod, and with parallax."""
MUCH_PARALLAX = 5.0
FLOW_PATCH = 24
"""Wide, so that the flow follows parallax but cannot mould the background into a person."""
STIFFNESS = 2.0
MIN_MERIT = 25.0
PARALLAX_REACH = 8
"""The ground at the camera's feet may shift this many times as far as the matched features do."""
FOUND_AGAIN = 0.2
MARGIN = 4


@dataclass(frozen=True, eq=False)
class _View:
    """The target and a reference aligned on it, both at unit contrast."""

    own: Image
    seen: Image
    usable: Mask
    parallax: float
    """How far the scene strays from one plane, in pixels."""


def find_moved(target: Image, pairings: list[PairMatches], check: Callable[[], None]) -> Mask:
    """Where the target differs from every reference while two of them agree, and parallax does not explain it."""
    crop = TargetCrop.of(Frame.fitting(Box.of(target), PIXELS), target, np.zeros(target.shape[:2], bool))
    best = sorted(pairings, key=lambda pair_matches: -len(pair_matches.matches))[:MAX_REFERENCES]
    views = [view for view in parallel_map(lambda pair_matches: _align(crop, pair_matches), best) if view is not None]
    if len(views) < 2:
        raise InputError("finding what moved needs two references that match the target")
    check()
    difference, parallax = _difference(views), min(view.parallax for view in views)
    odd, moved = np.interp(parallax, (1, MUCH_PARALLAX), ODD), np.zeros_like(crop.hole, np.uint8)
    compared = sum(view.usable for view in views) > 1
    evidence = np.where(compared, np.interp(difference, (0, odd, 3 * odd), (-0.25, 0, 1)), -0.01)
    for found in outline(views[0].own, evidence, STIFFNESS):
        region = found.region
        striking = min(found.merit, float(np.sum(difference[region] > 2 * ODD[1]))) > MIN_MERIT
        if striking and _stands_in_target(region, views) and not _is_parallax(region, views, parallax):
            contours = cv2.findContours(region.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.fillPoly(moved, contours, 255)
    for operation, radius in ((cv2.MORPH_CLOSE, 2 * MARGIN), (cv2.MORPH_DILATE, MARGIN)):
        moved = cv2.morphologyEx(moved, operation, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))
    return resize(moved, Box.of(target).size) > 127


def _align(crop: TargetCrop, pair_matches: PairMatches) -> _View | None:
    matches = pair_matches.matches[pair_matches.inliers]
    homography = fit_homography(matches, matches.target_points, 8 * pair_matches.tolerance)
    if homography is None:
        return None
    copy = ReferenceCrop.of(pair_matches.reference, crop.frame, homography)
    pair = StereoPair.of(crop, copy, homography, (crop.frame.box, Box.of(pair_matches.reference.image)))
    places = pixel_grid(crop.hole.shape) + optical_flow(grey(pair.target), grey(pair.reference), FLOW_PATCH)
    own, seen = (gaussian_blur(picture, 0.8) for picture in (pair.target, sample(pair.reference, places)))
    usable, target_points = sample_mask(pair.usable, places), crop.frame.points
    swatches = [values[usable][::SWATCH_SPACING] for values in (target_points, seen, own)]
    colour = fit_colour(crop.frame.box, swatches[0], swatches[1], swatches[2], np.ones(len(swatches[0])))
    own, seen = own / CONTRAST, colour.apply_to_array(seen, target_points) / CONTRAST
    return _View(own, seen, usable, float(np.percentile(transfer_error(homography, matches), 90)) / crop.frame.step)


def _difference(views: list[_View]) -> np.ndarray:
    """How far the target is from the nearest reference, where two references agree on something else."""
    differences = [mismatch(view.own, view.seen, 1) for view in views]
    agreed = np.zeros_like(differences[0])
    for (one, first), (other, second) in combinations(zip(differences, views, strict=True), 2):
        against = np.minimum(one, other) - 2 * mismatch(first.seen, second.seen, 1)
        agreed = np.maximum(agreed, against * (first.usable & second.usable))
    for difference, view in zip(differences, views, strict=True):
        np.minimum(agreed, 2 * difference, out=agreed, where=view.usable)
    return agreed


def _stands_in_target(region: Mask, views: list[_View]) -> bool:
    """Someone who stands in every reference leaves a difference too, but its outline shows only in those."""
    around = Box.around(region).grown(3 * MARGIN).clipped(Box.of(region)).slices
    inside = region[around]
    sides = [(dilate(~side, MARGIN) & side).astype(np.float32)[..., None] for side in (inside, ~inside)]

    def step_across(picture: Image) -> float:
        inner, outer = (
            gaussian_blur(picture[around] * s, MARGIN) / (gaussian_blur(s, MARGIN)[..., None] + 1e-6) for s in sides
        )
        return float((norm(inner - outer)[..., None] * sides[0]).sum())

    return step_across(views[0].own) > 1.4 * float(np.median([step_across(view.seen) for view in views]))


def _is_parallax(region: Mask, views: list[_View], parallax: float) -> bool:
    """Whether it is a sliver that only the target sees, or shows again in a reference, shifted by its nearness."""
    if distance_to(~region).max() < parallax / 2:
        return True
    if parallax < MUCH_PARALLAX / 2:
        return False
    box = Box.around(region)
    around, inside = box.grown(round(PARALLAX_REACH * parallax)).clipped(Box.of(region)), region[box.slices]

    def shows_again(view: _View) -> bool:
        misses = cv2.matchTemplate(
            view.seen[around.slices], view.own[box.slices], cv2.TM_SQDIFF, mask=np.asarray(inside, np.float32)
        )
        return misses.min() < FOUND_AGAIN * misses[box.top - around.top, box.left - around.left]

    return any(map(shows_again, views))
