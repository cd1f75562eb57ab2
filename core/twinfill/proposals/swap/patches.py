"""A painted patch that is not known to be a person: some other thing, or anything at all without the models."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.align.coarse import align_coarsely
from twinfill.align.matching import PairMatches
from twinfill.align.window import Window
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, area_scale, transform_points
from twinfill.imaging.resampling import resample
from twinfill.objects.heads.faces import Face, FaceFinder
from twinfill.objects.heads.figures import Disc, covered_by, depth_in
from twinfill.proposals.pins import fit_pins
from twinfill.proposals.swap.alignment import align
from twinfill.proposals.swap.exposure import match_exposure
from twinfill.proposals.swap.joining import PATCH_FEATHER
from twinfill.proposals.swap.site import Donor, Site

PIXELS = 100_000
SEARCH = 8.0
"""How far the thing may have moved against its background, in radii."""
SEARCH_RADIUS = 16
"""The patch's radius in the pictures of that search."""
CORE_DEPTH = 0.4
"""What lies deeper in a patch than this part of its depth is always taken. The rest is left to the seam."""
GROUPS, MIN_GROUP = 2, 4
HEAD_SHARE = 0.65
"""Of a patch's radius, between that of a head painted with room and that of a face painted tightly."""
OUT_OF_FRAME = "does not show what the hole hides"
NO_FACE = "does not show this face from the front"


@dataclass(frozen=True, eq=False)
class PaintedPatch:
    window: Window
    site: Site
    face: Face | None
    """If it was painted over one."""


def open_patch(window: Window) -> PaintedPatch:
    target, hole, box = window.target, window.hole, window.box
    size = (np.count_nonzero(hole[box.slices]) / np.pi) ** 0.5
    frame = Frame.fitting(box.grown(round(0.7 * size) + 8).clipped(Box.of(target)), PIXELS)
    painted = frame.mask(hole) & covered_by(box.grown(round(2 * frame.step)), frame)
    depth, (count, labels) = depth_in(painted), cv2.connectedComponents(painted.view(np.uint8))
    deepest = np.zeros(count)
    np.maximum.at(deepest, labels, depth)
    core = painted & (depth >= CORE_DEPTH * deepest[labels])
    x, y = frame.points.reshape(-1, 2)[depth.argmax()].tolist()
    # The seam may lie just outside, so that what fills the patch to its rim is replaced whole.
    allowed = dilate(painted, round(2 * PATCH_FEATHER))
    site = Site((x, y), frame, resample(target, frame.points, frame.step), max(size / frame.step, 6), allowed, core)
    return PaintedPatch(window, site, FaceFinder().find(target, site.point, HEAD_SHARE * size))


def patch_donor(patch: PaintedPatch, pair: PairMatches) -> Donor | str:
    """The reference laid over the patch, or why it cannot be."""
    site, window, reference = patch.site, patch.window, pair.reference
    coarse = align_coarsely(pair, window)
    if reference.pins:
        scale = (reference.image[..., 0].size / window.hole.size) ** 0.5
        guess = coarse.homography if coarse else np.diag([scale, scale, 1.0])
        return match_exposure(site, Donor(reference, None, fit_pins(reference.pins, guess, window.hole_points)))
    if coarse is None:
        return pair.problem or OUT_OF_FRAME
    # The scene's homography undoes the change of viewpoint, but would bend a face.
    scene = Donor(reference, None, _unbent(coarse.homography, site) if patch.face else coarse.homography)
    moves = [np.eye(3), _by_likeness(site, window.target, scene), *_by_matches(site, window, pair, scene.homography)]
    fits = [align(site, replace(scene, homography=scene.homography @ move), 0.3) for move in _distinct(moves, site)]
    donors = [fit.donor for fit in sorted(fits, key=lambda fit: fit.cost)]
    if patch.face:
        return _aligned_on_face(site, patch.face, donors)
    return donors[0] if donors[0].usable(site.frame)[site.core].any() else OUT_OF_FRAME


def _unbent(homography: Homography, site: Site) -> Homography:
    """The upright similarity that agrees with it at the site."""
    point = np.array(site.point, np.float32)
    zoom = float(abs(area_scale(homography, point))) ** 0.5
    x, y = transform_points(homography, point[None])[0]
    return Disc(*site.point, 1).onto(Disc(x, y, zoom))


def _distinct(moves: list[Homography], site: Site) -> list[Homography]:
    places = np.array([transform_points(move, np.array([site.point], np.float32))[0] for move in moves])
    near = np.abs(places[:, None] - places).max(2) < 0.1 * site.radius * site.frame.step
    return [move for index, move in enumerate(moves) if not near[index, :index].any()]


def _aligned_on_face(site: Site, face: Face, donors: list[Donor]) -> Donor | str:
    """From the first donor that shows one. Bare background can meet the rim better than a head does."""
    finder, own = FaceFinder(), Disc(*face.centre, face.radius)
    for donor in donors:
        x, y, radius = own.through(donor.homography)
        if found := finder.find(donor.reference.image, (x, y), radius):
            start = own.onto(Disc(*found.centre, found.radius))
            return align(site, replace(donor, homography=start, appeal=found.appeal), 0.3).donor
    return NO_FACE


def _by_likeness(site: Site, target: Image, scene: Donor) -> Homography:
    """The shift to what looks most like the patch."""
    size = site.radius * site.frame.step
    boxes = (Disc(*site.point, radii * size).box for radii in (1, 1 + SEARCH))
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
