"""Matching two roughly aligned photos by their edges, which last through changes of light and focus."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from twinfill.align.homographies import fit_homography
from twinfill.align.matches import Matches, transfer_error
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, distance_to, gaussian_blur, gradients
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, pixel_grid
from twinfill.imaging.pixels import grey

PIXELS = 230_000
ROUNDS = 2
ORIENTATIONS = 4
TEMPLATE_RADIUS = 14
SEARCH_RADIUS = 18
TEMPLATES = 400
MIN_CORRELATION = 0.3
EDGE_TOLERANCE = 2.5
MIN_CONFIRMED = 30
"""Templates that must agree on one homography."""


@dataclass(frozen=True, eq=False)
class SmallPair:
    """Copies of the target and a reference, of `PIXELS` each. Homographies go from the first copy to the second."""

    frame: Frame
    other_frame: Frame
    own: Image
    other: Image
    known: Mask

    @classmethod
    def of(cls, target: Image, hole: Mask | None, reference: Image) -> Self:
        frame, other_frame = (_frame_of(photo) for photo in (target, reference))
        known = np.ones(frame.shape, bool) if hole is None else ~frame.mask(hole)
        own, other = _unit_range(frame.image(target) * known[..., None]), _unit_range(other_frame.image(reference))
        own[~known] = cv2.mean(own, known.view(np.uint8))[:3]
        return cls(frame, other_frame, own, other, known)

    def reduced(self, homography: Homography) -> Homography:
        """From one between the full-size photos."""
        return self.other_frame.from_photo @ homography @ self.frame.to_photo

    def warped(self, homography: Homography) -> tuple[Image, Mask]:
        """The reference as the target sees it, and where it is shown."""
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, self.frame.size
        shown = cv2.warpPerspective(np.ones(self.other.shape[:2], np.uint8), homography, size, flags=flags) > 0
        return cv2.warpPerspective(self.other, homography, size, flags=flags, borderValue=cv2.mean(self.other)), shown


def match_edges(pair: SmallPair, homography: Homography, min_share: float = 0.0) -> Matches | None:
    """In full-size pixels, or None if less than that share of the edges line up near the homography."""
    edges = _oriented_edges(pair.own, pair.known)
    for _ in range(ROUNDS):
        seen, shown = pair.warped(homography)
        matches, tried = _match_templates(edges, pair.known, _oriented_edges(seen, shown), shown)
        if (step := fit_homography(matches, matches.target_points, EDGE_TOLERANCE)) is None:
            return None
        error, before, homography = transfer_error(step, matches), homography, homography @ step
    if np.count_nonzero(error < EDGE_TOLERANCE) < max(MIN_CONFIRMED, min_share * tried):
        return None
    return matches[error < 3 * EDGE_TOLERANCE].transformed(pair.frame.to_photo, pair.other_frame.to_photo @ before)


def _frame_of(photo: Image) -> Frame:
    box = Box.of(photo)
    return Frame(box, box.scaled_size((PIXELS / box.area) ** 0.5))


def _unit_range(image: Image) -> Image:
    return np.clip(image / np.float32(np.percentile(image[::4, ::4], 99.5) + 1e-6), 0, 1)


def _oriented_edges(picture: Image, usable: Mask) -> np.ndarray:
    """(h, w, orientations), at an even contrast and without sign, since light can reverse an edge."""
    x, y = gradients(gaussian_blur(grey(picture), 0.8))
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    edges = np.dstack([np.abs(x * np.float32(np.cos(angle)) + y * np.float32(np.sin(angle))) for angle in angles])
    edges = gaussian_blur(edges * ~dilate(~usable, 3)[..., None], 1.0)
    strength = edges.mean(2)
    return (edges - 0.8 * strength[..., None]) / (gaussian_blur(strength, 4.0) + 0.004)[..., None]


def _match_templates(ours: np.ndarray, known: Mask, theirs: np.ndarray, shown: Mask) -> tuple[Matches, int]:
    """The best place for each of a grid of textured squares, and how many were tried."""
    radius, reach = TEMPLATE_RADIUS, SEARCH_RADIUS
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
