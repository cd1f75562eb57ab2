"""The blank borders that turning, aligning or letterboxing leaves on a photo."""

import cv2
import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.matching import PairMatches
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import as_float
from twinfill.imaging.sampling import sample_mask
from twinfill.objects.regions import grown, opened, regions, union
from twinfill.objects.stack.marks import excluding

PIXELS = 250_000
BLANK = 3 / 255
"""How far from pure black or white a border may be, after lossy compression."""
MIN_EDGE_SHARE = 0.04
"""Of the photo's outline. Less is not worth a look."""
MIN_OUTSIDE = 0.9
"""The part of a border that must lie outside the convex hull of the picture. A night sky dips between the roofs."""
MIN_SHARED = 0.7
MIN_STEP = 12 / 255
"""A border ends at a step. The dark of a vignette fades."""


def without_borders(target: Image, pair: PairMatches) -> tuple[PairMatches, tuple[Tile, ...]]:
    """The pair with its reference's border excluded, and that border."""
    border = find_border(pair.reference.image)
    return (pair, ()) if border is None or _is_scenery(border, target, pair) else excluding(pair, border)


def _is_scenery(border: Tile, target: Image, pair: PairMatches) -> bool:
    """A blown sky over the sea looks like a border, but then the target has it in the same place."""
    homography = fit_homography(pair.matches, pair.matches.target_points, 6 * pair.tolerance)
    if homography is None:
        return False
    points = Frame(border.box, Box.of(border.pixels).size).points[~grown(~border.pixels, 3)][::7]
    landed = transform_points(np.linalg.inv(homography), points)
    shared = ((landed >= 0) & (landed < Box.of(target).size)).all(1)
    if not shared.any():
        return False
    (x, y), (own_x, own_y) = (each[shared].astype(int).T for each in (points, landed))
    apart = np.abs(as_float(pair.reference.image[y, x]) - as_float(target[own_y, own_x])).max(1)
    return bool(np.mean(apart < 2 * MIN_STEP) > MIN_SHARED)


def border_within(photo: Image, frame: Frame) -> Mask:
    if (border := find_border(photo)) is None:
        return np.zeros(frame.shape, bool)
    grid = Frame(border.box, Box.of(border.pixels).size)
    return sample_mask(border.pixels, transform_points(grid.from_photo, frame.points))


def find_border(photo: Image) -> Tile | None:
    """A mask that stretches over the photo, or None if it has no such border."""
    whole = Box.of(photo)
    edges = as_float(np.concatenate([photo[0], photo[-1], photo[:, 0], photo[:, -1]]))
    colours = [colour for colour in (0.0, 1.0) if np.mean(_distance(edges, colour) <= BLANK) > MIN_EDGE_SHARE]
    if not colours:
        return None
    picture = Frame.fitting(whole, PIXELS).image(photo)
    border = np.any([_border(_distance(picture, colour)) for colour in colours], axis=0)
    return Tile(whole, grown(border, 2)) if border.any() else None


def _distance(colours: np.ndarray, blank: float) -> np.ndarray:
    away = np.abs(colours - np.float32(blank))
    return np.maximum(np.maximum(away[..., 0], away[..., 1]), away[..., 2])


def _border(distance: np.ndarray) -> Mask:
    blank = distance <= BLANK
    content = opened(~blank, 3)
    outside = np.ones(blank.shape, np.uint8)
    if content.any():
        outlines = cv2.findContours(content.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.fillConvexPoly(outside, cv2.convexHull(np.concatenate(outlines)), 0)
    beyond = grown(outside > 0, 2)
    border = union([each for each in regions(blank, 20) if each.values(beyond).mean() > MIN_OUTSIDE], blank.shape)
    beside = grown(border, 4) & ~grown(border, 2)
    return border if beside.any() and np.median(distance[beside]) > MIN_STEP else np.zeros_like(border)
