"""A sharp subject before a soft backdrop takes nearly all the matches, and would misalign a hole behind it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from twinfill.align.edges import SmallPair, match_edges
from twinfill.align.homographies import fit_homography, is_plausible
from twinfill.align.image_features import ImageFeatures
from twinfill.align.matches import Matches, filter_by_neighbours, match_keypoints, transfer_error
from twinfill.align.sift import Keypoints
from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import distance_to, gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, norm, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.regression import correlation
from twinfill.imaging.sampling import sample_mask

OUTLINE_PIXELS = 10_000
HUDDLED = 90
"""The percentile of the matches, by distance from their middle, that makes up the huddle."""
MAX_HUDDLE = 0.15
"""As a part of the photo. More asks for a second search more often, mostly in vain."""
MAX_HOLE_INSIDE = 0.25
TOLERANCE, OWN_MOTION = 0.015, 0.05
"""How far a match may stray from its homography, and must from the huddle's, as parts of the photo's length."""
MIN_MATCHES = 8
RING = 0.08
"""The width of the hole's surroundings, as a part of the photo's length."""
BLUR = 3.0
"""So that parallax does not hide how well a homography fits them."""
MIN_SHOWN = 0.25
MIN_FIT, MIN_BETTER = 0.5, 0.2
"""The backdrop's correlation there, and its lead over the huddle's. Less takes a look-alike part of the scene."""


@dataclass(frozen=True, eq=False)
class Huddle:
    """The convex outline of most of a pair's matches in each photo, and how they move."""

    in_target: Positions
    in_reference: Positions
    motion: Homography

    @classmethod
    def beside(cls, hole: Mask, matches: Matches) -> Self | None:
        """None if the matches are spread out, or lie around the hole."""
        distance = norm(matches.target_points - np.median(matches.target_points, 0))
        most = matches[distance <= np.percentile(distance, HUDDLED)]
        ours, theirs = (cv2.convexHull(points)[:, 0] for points in (most.target_points, most.reference_points))
        if cv2.contourArea(ours) > MAX_HUDDLE * hole.size:
            return None
        frame = Frame.fitting(Box.of(hole), OUTLINE_PIXELS)
        inside = _drawn(ours, frame)[frame.mask(hole)]
        if not inside.size or inside.mean() > MAX_HOLE_INSIDE:
            return None
        motion = fit_homography(matches, ours, 2 * TOLERANCE * max(hole.shape))
        return None if motion is None else cls(ours, theirs, motion)


def match_backdrop(huddle: Huddle, pair: SmallPair, describe: Callable[[], list[ImageFeatures]]) -> Matches | None:
    """Of what moves otherwise than the huddle, if that fits the hole's surroundings clearly better."""
    to_beat = max(_fit_at_rim(pair, pair.reduced(huddle.motion)) + MIN_BETTER, MIN_FIT)
    if to_beat > 1:
        return None
    (target, reference), length = describe(), max(pair.frame.box.size)
    ours, theirs = _outside(target, huddle.in_target), _outside(reference, huddle.in_reference)
    found = filter_by_neighbours(match_keypoints(ours, theirs, target.frame.step))
    found = found[transfer_error(huddle.motion, found) > OWN_MOTION * length]
    if len(found) < MIN_MATCHES:
        return None
    # A soft backdrop has too few corners to hold a homography steady, but it still has edges.
    similarity = cv2.estimateAffinePartial2D(
        found.target_points, found.reference_points, ransacReprojThreshold=2 * TOLERANCE * length
    )[0]
    if similarity is None or not is_plausible(start := np.vstack([similarity, [0, 0, 1]]), found.target_points):
        return None
    matches = match_edges(replace(pair, known=pair.known & ~_drawn(huddle.in_target, pair.frame)), pair.reduced(start))
    if not matches or (motion := fit_homography(matches, matches.target_points, TOLERANCE * length)) is None:
        return None
    return matches if _fit_at_rim(pair, pair.reduced(motion)) > to_beat else None


def _fit_at_rim(pair: SmallPair, homography: Homography) -> float:
    """The correlation of the two photos around the hole."""
    seen, shown = pair.warped(homography)
    ring = pair.known & (distance_to(~pair.known) < RING * max(pair.frame.size))
    if np.count_nonzero(ring & shown) <= MIN_SHOWN * np.count_nonzero(ring):
        return 0.0
    cover = gaussian_blur(pair.known.astype(np.float32), BLUR)[ring & shown]
    ours, theirs = (gaussian_blur(grey(each) * pair.known, BLUR)[ring & shown] / cover for each in (pair.own, seen))
    return correlation(ours, theirs)


def _outside(features: ImageFeatures, outline: Positions) -> Keypoints:
    found, frame = features.keypoints, features.frame
    kept = ~sample_mask(_drawn(outline, frame), transform_points(frame.from_photo, found.points))
    return Keypoints(found.points[kept], found.descriptors[kept])


def _drawn(outline: Positions, frame: Frame) -> Mask:
    corners = np.rint(transform_points(frame.from_photo, outline)).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(frame.shape, np.uint8), corners, 1) > 0
