"""Keeping straight lines straight, and parallel ones parallel, where their depth was completed and not measured.

Along a straight edge parallax is linear in position. Edges that are parallel in the scene also agree on the parallax
of their vanishing point.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from twinfill.align.stereo.epipolar import EpipolarGeometry
from twinfill.align.stereo.reprojection import node_frame
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, cross, norm, transform_points
from twinfill.imaging.pixels import grey
from twinfill.imaging.regression import cauchy, geman_mcclure, irls
from twinfill.imaging.sampling import sample, sample_mask, splat
from twinfill.imaging.segments import detect_segments, find_vanishing_points, label_collinear

SEGMENT_PIXELS, MAX_SCALE = 80_000, 0.6
"""What the detector looks at. More find fainter edges, break them more often, and take longer."""
MIN_SEGMENT, MIN_LINE = 10, 40
"""In the window's pixels. Shorter lines are often parts of curves."""
SPACING = 2
HIDDEN_TRUST = 0.1
"""The say of a completed point in its line's fit, where a measured one has 1."""
TOLERANCES = (3.0, 1.0, 1.0)
MAX_BEND = 10.0
"""A line whose parallax strays this far on average spans several things."""
MAX_TURN = 2.0
"""A line that would move this far to aim at a vanishing point does so in the reference only by chance."""
CELL, REACH = 3, 2.7
"""The correction's grid, and its blur in cells. Farther moves more of a thing with its edge, and of what is behind."""
RIM_WEIGHT, REST_WEIGHT = 1.0, 0.003
"""How firmly a known cell, and any other, stays put. A point of a line of `USUAL_LINE` pixels weighs 1."""
USUAL_LINE = 80


@dataclass(frozen=True, eq=False)
class Lines:
    """The reference's long lines, and points along them."""

    lengths: np.ndarray
    ways: np.ndarray
    """(lines, 2), of unit length."""
    points: Positions
    line: np.ndarray
    """Of each point."""

    @classmethod
    def find(cls, reference: Image) -> Self:
        scale = min((SEGMENT_PIXELS / Box.of(reference).area) ** 0.5, MAX_SCALE)
        segments = detect_segments(grey(reference), MIN_SEGMENT, scale)
        labels, spans = label_collinear(segments), segments[:, 1] - segments[:, 0]
        long = np.bincount(labels, norm(spans))[labels] > MIN_LINE
        starts, spans, labels = segments[long, 0], spans[long], np.unique(labels[long], return_inverse=True)[1]
        lengths, counts = norm(spans), (norm(spans) / SPACING).astype(int)
        order = np.argsort(-lengths)
        longest = order[np.unique(labels[order], return_index=True)[1]]
        owner = np.repeat(np.arange(len(spans)), counts)
        parts = (np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + 0.5) / counts[owner]
        points = (starts[owner] + spans[owner] * parts[:, None]).astype(np.float32)
        return cls(np.bincount(labels, lengths), spans[longest] / lengths[longest, None], points, labels[owner])

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.line, values * weights) / (np.bincount(self.line, weights) + 1e-12)


@dataclass(frozen=True, eq=False)
class _Fit:
    """Each line's parallax is `level + slope * along`, where `along` is measured from its `middle`."""

    middle: np.ndarray
    along: np.ndarray
    level: np.ndarray
    slope: np.ndarray
    firmness: np.ndarray
    """Of the slope: 1 for a line that was measured from end to end."""

    @classmethod
    def of(cls, lines: Lines, parallax: np.ndarray, weights: np.ndarray) -> Self:
        middle = np.stack([lines.mean(axis, weights) for axis in lines.points.T], 1)
        along = ((lines.points - middle[lines.line]) * lines.ways[lines.line]).sum(1)
        slope = lines.mean(along * parallax, weights) / (lines.mean(along**2, weights) + 1e-6)
        firmness = np.bincount(lines.line, weights * along**2) * 12 * SPACING / lines.lengths**3
        return cls(middle, along, lines.mean(parallax, weights), slope, firmness)

    def at_points(self, lines: Lines, slope: np.ndarray) -> np.ndarray:
        return self.level[lines.line] + slope[lines.line] * self.along


def straighten(
    lines: Lines, hole: Mask, epipolar: EpipolarGeometry, surface: np.ndarray, target_points: Positions
) -> np.ndarray:
    """What to add to the parallax that `surface` gives at those points of the window."""
    if not len(lines.line):
        return np.zeros(target_points.shape[:-1], np.float32)
    parallax = sample(surface, transform_points(node_frame(hole.shape).from_photo, lines.points))
    direction = epipolar.direction(lines.points)
    places = transform_points(np.linalg.inv(epipolar.homography), lines.points - direction * parallax[:, None])
    hidden = sample_mask(hole, places)
    trust = np.where(hidden, HIDDEN_TRUST, 1)
    # Parallax slides an edge along itself unseen.
    across = np.square(cross(direction, lines.ways[lines.line]) / (norm(direction) + 1e-6))
    fit = irls(
        lambda robust: _Fit.of(lines, parallax, trust * robust),
        lambda fit: np.square(fit.at_points(lines, fit.slope) - parallax),
        _Fit.of(lines, parallax, trust),
        TOLERANCES,
        cauchy,
    )
    change = fit.at_points(lines, _parallel_slopes(lines, fit, lines.mean(across, trust), max(hole.shape))) - parallax
    belief = (lines.lengths / USUAL_LINE) ** 2 * geman_mcclure((lines.mean(np.abs(change), hidden) / MAX_BEND) ** 2)
    return _spread(hole, places[hidden], change[hidden], (belief[lines.line] * across)[hidden], target_points)


def _parallel_slopes(lines: Lines, fit: _Fit, across: np.ndarray, side: int) -> np.ndarray:
    """Each line's slope, drawn towards that which the lines parallel to it agree on."""
    slopes, ends = fit.slope.copy(), np.stack([fit.middle, fit.middle + lines.ways], 1)
    for point, own in find_vanishing_points(ends, lines.lengths, side):
        # All of these are scaled by the point's last coordinate, so that it may lie at infinity.
        distance = ((point[:2] - point[2] * fit.middle[own]) * lines.ways[own]).sum(1) + 1e-9
        level, lengths, firmness = point[2] * fit.level[own], lines.lengths[own], fit.firmness[own]
        certainty = np.sqrt(firmness * lengths**3 * across[own]) / np.abs(distance) + 1e-12
        agreed = np.quantile(level + slopes[own] * distance, 0.5, weights=certainty, method="inverted_cdf")
        turn = (agreed - level) / distance - slopes[own]
        belief = cauchy((turn * lengths / 4 / MAX_TURN) ** 2)
        slopes[own] += turn * belief / (belief + firmness + 1e-9)
    return slopes


def _spread(
    hole: Mask, places: Positions, change: np.ndarray, weights: np.ndarray, target_points: Positions
) -> np.ndarray:
    """By normalised convolution, from the lines' places to what lies beside them."""
    cells = Frame(Box.of(hole), Box.of(hole).scaled_size(1 / CELL))
    sums = splat(np.stack([change * weights, weights]), transform_points(cells.from_photo, places), cells.shape)
    sums[..., 1] += RIM_WEIGHT * ~cells.mask(hole)
    sums = gaussian_blur(sums, REACH)
    return sample(sums[..., 0] / (sums[..., 1] + REST_WEIGHT), transform_points(cells.from_photo, target_points))
