"""Dense correspondence on the known pixels around the hole, held to the epipolar geometry."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from twinfill.align.matches import Matches
from twinfill.align.stereo.epipolar import EpipolarGeometry
from twinfill.align.stereo.lucas_kanade import PatchMatcher, PatchMatches, strongest_edges
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.stereo.semi_global import match_semi_globally
from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, norm, transform_points
from twinfill.imaging.pixels import as_bytes, grey
from twinfill.imaging.sampling import sample, sample_mask

CELL = 4
"""One patch is matched in each square of this side. Smaller finds thinner things, at the square of the cost."""
SGM_SCALE = 0.66
"""Semi-global matching costs the cube of this, and only has to land within the patches' reach."""
MAX_LABELS = 64
FLAT = 0.7
"""Parallax within this many pixels needs no semi-global matching."""
MIN_CORRELATION = 0.6
"""Lower keeps more matches on faint texture, and more wrong ones."""
MIN_PRECISION = 0.3
PATCH = 8
MIN_ROUGH_SIDE = 200
"""A smaller window is quick anyway, and has too few patches for a rough flow."""
FLOW_SMOOTHNESS = 8.0
"""Below OpenCV's 20, so that the flow breaks at depth edges. The patches reject what noise it then follows."""
MAX_CORNERS = 2000
"""That the epipolar geometry is fitted to. With fewer it hangs more on chance."""


class MatchQuality(NamedTuple):
    """One value for each match."""

    precision: np.ndarray
    """Of the parallax."""
    correlation: np.ndarray
    agreed: np.ndarray
    """Whether optical flow and semi-global matching found the same."""
    unique: np.ndarray
    """Whether it passed semi-global matching's uniqueness check."""

    def of(self, chosen: np.ndarray) -> "MatchQuality":
        return MatchQuality(*(values[chosen] for values in self))


@dataclass(frozen=True, eq=False)
class DenseMatches:
    """Everything is in the window's pixels."""

    epipolar: EpipolarGeometry
    patches: PatchMatches
    """Matched in any direction, so they also hold on what moved."""
    epipolar_matches: Matches
    """Matched along epipolar lines. `parallax` and `quality` are theirs."""
    parallax: np.ndarray
    quality: MatchQuality


def match_densely(pair: StereoPair, seeds: Matches, searched: Mask, *, rough: bool = False) -> DenseMatches:
    """Optical flow finds the geometry; semi-global matching along its lines finds what flow misses.

    A `rough` flow is found at half the size, in a quarter of the time.
    """
    target, reference = grey(pair.target), grey(pair.reference)
    matcher = PatchMatcher(target, ~pair.crop.hole, reference, pair.usable)
    points = strongest_edges(target, searched & (pair.crop.distance > 1.5), CELL)
    free = matcher.refine(points, points + sample(optical_flow(target, reference, rough=rough), points))
    epipolar, span = _find_geometry(pair, seeds, free)
    direction = epipolar.direction(transform_points(epipolar.homography, points))
    on_line = matcher.refine(points, epipolar.to_reference(points, epipolar.split(free.matches)[0]), direction)
    agreed = unique = np.ones(len(points), bool)
    if span[1] - span[0] > FLAT:
        parallax, unique = _semi_global_parallax(pair, searched, epipolar, span, points)
        semi_global = matcher.refine(points, epipolar.to_reference(points, parallax), direction)
        agreed = norm(semi_global.matches.reference_points - on_line.matches.reference_points) < 1
        flow_wins = 1 - on_line.correlation < 0.6 * (1 - semi_global.correlation)
        on_line, unique = semi_global.replaced(flow_wins, on_line), unique & ~flow_wins
    quality = MatchQuality(on_line.precision_along(direction), on_line.correlation, agreed, unique)
    kept = (on_line.correlation > MIN_CORRELATION) & (unique | agreed | (on_line.correlation > 0.9))
    kept &= (quality.precision > MIN_PRECISION) & sample_mask(pair.usable, on_line.matches.reference_points)
    free = free.replaced(kept & (1 - on_line.correlation < 1.2 * (1 - free.correlation)), on_line)
    matches = on_line.matches[kept]
    patches = free[free.correlation > MIN_CORRELATION]
    return DenseMatches(epipolar, patches, matches, epipolar.split(matches)[0], quality.of(kept))


def optical_flow(first: np.ndarray, second: np.ndarray, *, rough: bool = False) -> np.ndarray:
    """Dense inverse search, from one grey picture to another of its size."""
    height, width = first.shape
    # The solver crashes on slivers, so they are padded.
    padding = 0, max(12 * PATCH - height, 0), 0, max(12 * PATCH - width, 0)
    padded = [cv2.copyMakeBorder(as_bytes(picture), *padding, cv2.BORDER_REPLICATE) for picture in (first, second)]
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(2 if rough and min(height, width) >= MIN_ROUGH_SIDE else 1)
    solver.setPatchSize(PATCH)
    solver.setPatchStride(PATCH * 3 // 8)
    solver.setVariationalRefinementAlpha(FLOW_SMOOTHNESS)
    return np.ascontiguousarray(solver.calc(*padded, None)[:height, :width])


def _find_geometry(
    pair: StereoPair, seeds: Matches, patches: PatchMatches
) -> tuple[EpipolarGeometry, tuple[float, float]]:
    """The epipolar geometry, and the least and most parallax in the window."""
    size = pair.crop.frame.size
    inside = np.asarray(((seeds.target_points >= 0) & (seeds.target_points < size)).all(1))
    near = patches.corners().thinned(MAX_CORNERS) + seeds[inside]
    epipolar = EpipolarGeometry.fit(near + seeds[~inside].thinned(300), near, size).facing(seeds, pair.to_cameras)
    parallax, across = epipolar.split(near)
    parallax = parallax[np.abs(across) < 1]
    least, most = np.percentile(parallax, (0.5, 99.5)) if len(parallax) > 10 else (-20, 20)
    return epipolar, (max(least, -max(size) / 3), min(most, max(size) / 3))


def _semi_global_parallax(
    pair: StereoPair, searched: Mask, epipolar: EpipolarGeometry, span: tuple[float, float], points: Positions
) -> tuple[np.ndarray, np.ndarray]:
    spare = 0.25 * (span[1] - span[0]) + 3
    least, most = span[0] - spare, span[1] + spare
    box = Box.of(searched)
    frame = Frame(box, box.scaled_size(SGM_SCALE))
    count = int(np.clip(np.ceil((most - least) / frame.step / 16) * 16, 16, MAX_LABELS))
    start, end = (transform_points(frame.from_photo, epipolar.to_reference(frame.points, at)) for at in (least, most))
    known, usable = ~frame.mask(~searched), ~frame.mask(~pair.usable)
    target, reference = frame.image(grey(pair.target)), frame.image(grey(pair.reference))
    labels, unique = match_semi_globally(target, known, reference, usable, start, (end - start) / (count - 1), count)
    # The rim is wider at this size, so the pixels on it take their neighbours' labels.
    spread = gaussian_blur(labels * known, 1.5) / (gaussian_blur(known.astype(np.float32), 1.5) + 1e-9)
    labels, places = cv2.medianBlur(np.where(known, labels, spread), 3), transform_points(frame.from_photo, points)
    parallax = least + sample(labels, places, cv2.INTER_NEAREST) * (most - least) / (count - 1)
    return parallax, sample_mask(unique | ~known, places)
