"""Matching photos from another day or camera, where SIFT finds too little.

DINOv2's features place the reference to within a patch. They also match things that are merely alike, so the result
counts only if the two photos' edges then line up.
"""

from typing import Protocol

import cv2
import numpy as np

from twinfill.align.edges import PIXELS, SmallPair, match_edges
from twinfill.align.homographies import is_plausible
from twinfill.align.matches import Matches
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography
from twinfill.networks.pretrained import ModelSpec

PATCHES = 900
PATCH_SIDE = (PIXELS / PATCHES) ** 0.5
MIN_PATCH_MATCHES = 12
MIN_CONFIRMED_SHARE = 0.11
"""Of the edges. Lower accepts harder pairs, and then look-alike places."""


class PatchDescriber(Protocol):
    def has(self, model: ModelSpec) -> bool: ...
    def patch_features(self, image: Image, patches: int) -> np.ndarray: ...


def match_semantically(target: Image, hole: Mask | None, reference: Image, describer: PatchDescriber) -> Matches | None:
    """In full-size pixels, or None if the two do not show one scene."""
    pair = SmallPair.of(target, hole, reference)
    if not pair.known.any():
        return None
    features, homography = describer.patch_features(pair.own, PATCHES), np.eye(3)
    seen, shown = pair.other, np.ones(pair.other_frame.shape, bool)
    # The second round sees the reference at the target's scale and angle, where the features are more alike.
    for tolerance in (1.5, 1.0):
        matches = _mutual_neighbours(features, pair.known, describer.patch_features(seen, PATCHES), shown)
        if (step := _fit_affine(matches, tolerance * PATCH_SIDE)) is None:
            return None
        homography = homography @ step
        seen, shown = pair.warped(homography)
    return match_edges(pair, homography, MIN_CONFIRMED_SHARE)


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
