"""A painted patch that is not known to be a head: some other thing, or anything at all without the models."""

import cv2
import numpy as np

from twinfill.align.coarse import align_coarsely
from twinfill.align.matching import PairMatches
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, transform_points
from twinfill.imaging.resampling import resample
from twinfill.proposals.pins import fit_pins
from twinfill.proposals.swap.alignment import align
from twinfill.proposals.swap.exposure import match_exposure
from twinfill.proposals.swap.joining import PATCH_FEATHER
from twinfill.proposals.swap.site import Donor, Site

PIXELS = 100_000
SEARCH = 6.0
"""How far the thing may have moved against its background, in radii."""
SEARCH_RADIUS = 16
"""The patch's radius in the pictures of that search."""
CORE_DEPTH = 0.4
"""What lies deeper in a patch than this part of its depth is always taken. The rest is left to the seam."""
GROUPS, MIN_GROUP = 2, 4


def patch_site(target: Image, hole: Mask, box: Box) -> Site:
    size = (np.count_nonzero(hole[box.slices]) / np.pi) ** 0.5
    frame = Frame.fitting(box.grown(round(0.7 * size) + 8).clipped(Box.of(target)), PIXELS)
    inside = ((frame.points > np.subtract(box[:2], 2 * frame.step)) & (frame.points < np.add(box[2:], frame.step))).all(
        2
    )
    painted, radius = frame.mask(hole) & inside, max(size / frame.step, 6)
    depth, (count, labels) = (
        distance_to(~np.pad(painted, 1))[1:-1, 1:-1],
        cv2.connectedComponents(painted.view(np.uint8)),
    )
    deepest = np.zeros(count)
    np.maximum.at(deepest, labels, depth)
    x, y = frame.points.reshape(-1, 2)[depth.argmax()].tolist()
    # The seam may lie just outside, so that what fills the patch to its rim is replaced whole.
    allowed = dilate(painted, round(2 * PATCH_FEATHER))
    picture = resample(target, frame.points, frame.step)
    return Site((x, y), frame, picture, radius, allowed, painted & (depth >= CORE_DEPTH * deepest[labels]))


def patch_donor(site: Site, window: Window, pair: PairMatches) -> Donor | None:
    """The scene's homography undoes the change of viewpoint. The thing may then have moved rigidly within it."""
    reference, coarse = pair.reference, align_coarsely(pair, window)
    if reference.pins:
        scale = (reference.image[..., 0].size / window.hole.size) ** 0.5
        guess = coarse.homography if coarse else np.diag([scale, scale, 1.0])
        return match_exposure(site, Donor(reference, None, fit_pins(reference.pins, guess, window.hole_points)))
    if coarse is None:
        return None
    scene = Donor(reference, None, coarse.homography)
    moves = [np.eye(3), _by_likeness(site, window.target, scene), *_by_matches(site, window, pair, coarse.homography)]
    middle, starts = np.array([site.point], np.float32), list[Homography]()
    for move in moves:
        apart = (np.abs(transform_points(move, middle) - transform_points(other, middle)).max() for other in starts)
        if all(distance > 0.1 * site.radius * site.frame.step for distance in apart):
            starts.append(move)
    fits = [align(site, Donor(reference, None, coarse.homography @ move), spread=0.3) for move in starts]
    donor = min(fits, key=lambda fit: fit.cost).donor
    return donor if donor.usable(site.frame)[site.core].any() else None


def _by_likeness(site: Site, target: Image, scene: Donor) -> Homography:
    """The shift to what looks most like the patch."""
    size = site.radius * site.frame.step
    x, y = map(round, site.point)
    boxes = (Box(x, y, x, y).grown(round(radii * size)) for radii in (1, 1 + SEARCH))
    own, wide = (Frame(box, box.scaled_size(min(SEARCH_RADIUS / size, 1))) for box in boxes)
    likeness = cv2.matchTemplate(scene.colours(wide), resample(target, own.points, own.step), cv2.TM_CCOEFF_NORMED)
    row, column = np.unravel_index(likeness.argmax(), likeness.shape)
    right, down = wide.points[row, column] - own.points[0, 0]
    return np.array([[1, 0, right], [0, 1, down], [0, 0, 1]], float)


def _by_matches(site: Site, window: Window, pair: PairMatches, scene: Homography) -> list[Homography]:
    """The similarities that groups of matches in and around the patch share."""
    left = pair.matches[pair.matches.near(window.hole_points, 0.3 * site.radius * site.frame.step, 4 * MIN_GROUP)]
    moves: list[Homography] = []
    while len(left) >= MIN_GROUP and len(moves) < GROUPS:
        seen = transform_points(np.linalg.inv(scene), left.reference_points)
        move, inliers = cv2.estimateAffinePartial2D(left.target_points, seen, ransacReprojThreshold=3 * pair.tolerance)
        if move is None or not 0.25 < np.linalg.det(move[:, :2]) < 4:
            break
        moves.append(np.vstack([move, [0, 0, 1]]))
        left = left[inliers.ravel() == 0]
    return moves
