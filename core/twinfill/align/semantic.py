"""Matching photos from another day or camera, where SIFT finds too little.

DINOv2's features place the reference to within a patch. They also match things that are merely alike, so the result
counts only if the two photos' edges then line up.
"""

from typing import Protocol

import cv2
import numpy as np

from twinfill.align.homographies import fit_homography, is_plausible
from twinfill.align.matches import Matches, transfer_error
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur, gradients, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, pixel_grid
from twinfill.imaging.pixels import grey
from twinfill.networks.pretrained import ModelSpec

PATCHES = 900
PIXELS = 230_000
"""Of the pictures on which edges are matched. A patch is then 16 pixels a side."""
PATCH_SIDE = (PIXELS / PATCHES) ** 0.5
MIN_PATCH_MATCHES = 12
ORIENTATIONS = 4
TEMPLATE_RADIUS = 14
SEARCH_RADIUS = 18
TEMPLATES = 400
MIN_CORRELATION = 0.3
EDGE_TOLERANCE = 2.5
MIN_CONFIRMED, MIN_CONFIRMED_SHARE = 30, 0.11
"""Templates that must agree on one homography. Lower accepts harder pairs, and then look-alike places."""


class PatchDescriber(Protocol):
    def has(self, model: ModelSpec) -> bool: ...
    def patch_features(self, image: Image, patches: int) -> np.ndarray: ...


def match_semantically(target: Image, hole: Mask | None, reference: Image, describer: PatchDescriber) -> Matches | None:
    """In full-size pixels, or None if the two do not show one scene."""
    frame, other_frame = (_frame_of(photo) for photo in (target, reference))
    known = np.ones(frame.shape, bool) if hole is None else ~frame.mask(hole)
    if not known.any():
        return None
    own, other = _unit_range(frame.image(target) * known[..., None]), _unit_range(other_frame.image(reference))
    own[~known] = own[known].mean(0)
    features = describer.patch_features(own, PATCHES)
    homography, seen, shown = np.eye(3), other, np.ones(other_frame.shape, bool)
    # The second round sees the reference at the target's scale and angle, where the features are more alike.
    for tolerance in (1.5, 1.0):
        matches = _mutual_neighbours(features, known, describer.patch_features(seen, PATCHES), shown)
        if (step := _fit_affine(matches, tolerance * PATCH_SIDE)) is None:
            return None
        homography = homography @ step
        seen, shown = _warp(other, homography, frame)
    edges = _oriented_edges(own, known)
    for reach in (SEARCH_RADIUS, SEARCH_RADIUS):
        matches, tried = _match_templates(edges, known, _oriented_edges(seen, shown), shown, reach)
        if (step := fit_homography(matches, matches.target_points, EDGE_TOLERANCE)) is None:
            return None
        error, before = transfer_error(step, matches), homography
        homography = homography @ step
        seen, shown = _warp(other, homography, frame)
    confirmed = np.count_nonzero(error < EDGE_TOLERANCE)
    if confirmed < max(MIN_CONFIRMED, MIN_CONFIRMED_SHARE * tried):
        return None
    return matches[error < 3 * EDGE_TOLERANCE].transformed(frame.to_photo, other_frame.to_photo @ before)


def _frame_of(photo: Image) -> Frame:
    box = Box.of(photo)
    return Frame(box, box.scaled_size((PIXELS / box.area) ** 0.5))


def _unit_range(image: Image) -> Image:
    return np.clip(image / np.float32(np.percentile(image[::4, ::4], 99.5) + 1e-6), 0, 1)


def _warp(picture: Image, homography: Homography, frame: Frame) -> tuple[Image, Mask]:
    flags, mean = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.mean(picture)
    shown = cv2.warpPerspective(np.ones(picture.shape[:2], np.uint8), homography, frame.size, flags=flags) > 0
    return cv2.warpPerspective(picture, homography, frame.size, flags=flags, borderValue=mean), shown


def _mutual_neighbours(ours: np.ndarray, known: Mask, theirs: np.ndarray, shown: Mask) -> Matches:
    centres, vectors = [], []
    for features, usable in ((ours, known), (theirs, shown)):
        grid = Frame(Box.of(usable), features.shape[1::-1])
        kept = resize(usable.astype(np.float32), grid.size) > 0.8
        centres.append(grid.points[kept])
        vectors.append(features[kept])
    similarity = vectors[0] @ vectors[1].T
    if not similarity.size:
        return Matches(centres[0][:0], centres[1][:0])
    nearest = similarity.argmax(1)
    mutual = similarity.argmax(0)[nearest] == np.arange(len(nearest))
    return Matches(centres[0][mutual], centres[1][nearest[mutual]])


def _fit_affine(matches: Matches, tolerance: float) -> Homography | None:
    if len(matches) < MIN_PATCH_MATCHES:
        return None
    points = matches.target_points
    affine, inliers = cv2.estimateAffine2D(points, matches.reference_points, ransacReprojThreshold=tolerance)
    if affine is None or inliers.sum() < MIN_PATCH_MATCHES:
        return None
    homography = np.vstack([affine, [0, 0, 1]])
    return homography if is_plausible(homography, points) else None


def _oriented_edges(picture: Image, usable: Mask) -> np.ndarray:
    """(h, w, orientations), at an even contrast and without sign, since light can reverse an edge."""
    x, y = gradients(gaussian_blur(grey(picture), 0.8))
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    edges = np.dstack([np.abs(x * np.float32(np.cos(angle)) + y * np.float32(np.sin(angle))) for angle in angles])
    edges = gaussian_blur(edges * ~dilate(~usable, 3)[..., None], 1.0)
    strength = edges.mean(2)
    return (edges - 0.8 * strength[..., None]) / (gaussian_blur(strength, 4.0) + 0.004)[..., None]


def _match_templates(ours: np.ndarray, known: Mask, theirs: np.ndarray, shown: Mask, reach: int) -> tuple[Matches, int]:
    """The best place for each of a grid of textured squares, and how many were tried."""
    radius = TEMPLATE_RADIUS
    usable = (distance_to(~(known & shown)) > 0.6 * radius) & (gaussian_blur(ours.std(2), 6.0) > 0.12)
    spacing = max(round((np.count_nonzero(usable) / TEMPLATES) ** 0.5), 10)
    points = pixel_grid(known.shape)[::spacing, ::spacing][usable[::spacing, ::spacing]]
    margin = radius + reach
    ours, theirs = (cv2.copyMakeBorder(each, *[margin] * 4, cv2.BORDER_CONSTANT) for each in (ours, theirs))
    shifts, scores = np.zeros_like(points), np.zeros(len(points))
    for index, (x, y) in enumerate(points.astype(int).tolist()):
        centre = Box(x, y, x + 1, y + 1).shifted(margin, margin)
        area, template = theirs[centre.grown(margin).slices], ours[centre.grown(radius).slices]
        _, scores[index], _, best = cv2.minMaxLoc(cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED))
        shifts[index] = np.subtract(best, reach)
    found = (scores > MIN_CORRELATION) & (np.abs(shifts).max(1, initial=0) < reach)
    return Matches(points, points + shifts)[found], len(points)
