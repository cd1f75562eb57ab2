"""Straight edges near the hole, and those of them that run through it and so must go on in the fill."""

from typing import NamedTuple

import numpy as np

from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.imaging.segments import detect_segments
from twinfill.structure.pyramid import PyramidLevel, at, positions_of
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, shift_by

MIN_LENGTH = 8
"""In the detector's pixels. Shorter segments find fainter structure, and aim worse."""
MAX_GAP = 2
"""From a segment to the hole, in its own lengths. Farther bridges a broken edge, and aims worse."""
PROBE = 14
"""An edge is sought for so many pixels each side of the hole. Fewer take texture for an edge, and more miss curves."""
ASIDE = np.linspace(-1.5, 1.5, 7, dtype=np.float32)
"""And so far beside where it is expected."""
MIN_STEP, MIN_STEADINESS = 0.04, 1.0
"""Its step in grey, and that over the step's deviation along it. Lower joins edges that merely happen to line up."""
LONG_CHORD = 80
"""Each so many pixels in the hole ask for one more of steadiness, since a long line is likelier to be chance."""
LONE_STEADINESS, LONE_SHARE = 2.5, 0.8
"""An edge that goes in and is not seen to come out must be so many times steadier, and goes a part of the way. Laxer
carries more posts and rails on, and also what ends just inside the rim."""
MAX_SLIDES = 12
"""The strongest lines get slides of their own, each of which must be judged."""


class CrossingLines(NamedTuple):
    steps: np.ndarray
    """(h, w, 4) over the level: for a pixel on a line, its place on it and the step in grey across it, as a vector."""
    slides: Transforms
    """Along each line, by enough to bring it across."""


def no_lines(level: PyramidLevel) -> CrossingLines:
    return CrossingLines(np.zeros((*level.hole.shape, 4), np.float32), NO_TRANSFORMS)


def line_segments(level: PyramidLevel) -> np.ndarray:
    """(n, 2, 2): their ends, in the photo."""
    ends = detect_segments(level.grey, MIN_LENGTH)
    return transform_points(level.frame.to_photo, ends[~at(dilate(~level.known, 1), ends.mean(1))])


def crossing_lines(level: PyramidLevel, segments: np.ndarray, saliency: np.ndarray) -> CrossingLines:
    """Edges that go into the hole, and come out on its other side, leave the photo under it, or are very steady."""
    entries, ways, lengths = _chords(level, segments)
    needed = MIN_STEADINESS + lengths / LONG_CHORD
    entries, near, steadiness = _edge_beyond(level, saliency, entries, -ways, needed)
    exits, far, _ = _edge_beyond(level, saliency, entries + ways * lengths[:, None], ways, needed)
    near = -near
    far = np.where(np.isnan(far), near * (lengths < 4 * PROBE), far)
    strengths = np.where(near * far > 0, np.minimum(np.abs(near), np.abs(far)), 0)
    ending = (strengths == 0) & (steadiness > LONE_STEADINESS * needed)
    strengths[ending], lengths[ending] = np.abs(near[ending]), LONE_SHARE * lengths[ending]
    exits[ending] = (entries + ways * lengths[:, None])[ending]
    lines = np.argsort(strengths)[np.count_nonzero(strengths == 0) :]
    steps = no_lines(level).steps
    for line in lines:
        points = np.linspace(entries[line], exits[line], int(lengths[line]) + 1)
        x, y = np.rint(points).clip(0, np.subtract(level.frame.size, 1)).astype(int).T
        steps[y, x, :2], steps[y, x, 2:] = points, _normals(ways[line]) * np.copysign(strengths[line], near[line])
    spans = (exits - entries)[lines[-MAX_SLIDES:]]
    return CrossingLines(
        steps, level.in_photo(shift_by(np.concatenate([spans * times for times in (-1.2, -0.6, 0.6, 1.2)])))
    )


def _chords(level: PyramidLevel, segments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where lines first go into the hole, their direction, and their length in it.

    They are the segments, carried on; and upright lines, since poles are common and often too thin to be segments.
    """
    ends = transform_points(level.frame.from_photo, np.r_[segments, segments[:, ::-1]])
    lengths = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
    near = at(level.distance, ends[:, 1]) < MAX_GAP * lengths
    tops = positions_of(np.roll(level.hole, -1, 0) & level.known)
    starts = np.r_[ends[near, 1], tops]
    ways = np.r_[
        (ends[near, 1] - ends[near, 0]) / lengths[near, None], np.tile(np.array([0, 1], np.float32), (len(tops), 1))
    ]
    reach = np.arange(max(Box.around(level.hole).size) + PROBE, dtype=np.float32)
    inside = sample_mask(level.hole, starts[:, None] + ways[:, None] * reach[:, None])
    first = inside.argmax(1)
    last = (~inside & (reach > first[:, None])).argmax(1)
    met = inside.any(1) & (last - first > 3) & (first <= np.r_[MAX_GAP * lengths[near], np.ones(len(tops))])
    return (starts + ways * reach[first - 1, None])[met], ways[met], (last - first + 1)[met].astype(np.float32)


def _edge_beyond(
    level: PyramidLevel, saliency: np.ndarray, starts: np.ndarray, ways: np.ndarray, needed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each start, moved aside onto the edge that goes on from it, its step, and how steady that is.

    The step is 0 where there is no edge as steady as `needed`, and NaN outside the photo.
    """
    normals = _normals(ways)[:, None, None]
    along = starts[:, None] + ways[:, None] * np.arange(1, PROBE + 1, dtype=np.float32)[:, None]
    probes = along[:, None] + normals * ASIDE[:, None, None]
    high, low = (sample(level.grey, (probes + side * normals).reshape(-1, PROBE, 2)) for side in (1, -1))
    known = sample_mask(level.known, along)[:, None]
    steps, count = (high - low).reshape(probes.shape[:3]) * known, np.maximum(known.sum(2), PROBE / 2)
    means = steps.sum(2) / count
    deviations = np.sqrt(np.abs(np.square(steps).sum(2) / count - means**2))
    # The tops of a row of letters line up too, so the edge of a figure must be far steadier.
    steady = np.abs(means) / ((deviations + 1e-6) * (1 + sample(saliency, along).mean(1, keepdims=True)))
    means *= (steady > needed[:, None]) & (np.abs(means) > MIN_STEP)
    best = (np.abs(means) * (1 - np.abs(ASIDE) / 4) - 1e-6 * np.abs(ASIDE)).argmax(1)
    outside = ~sample_mask(np.ones_like(level.known), along[:, 1])
    each = np.arange(len(best)), best
    moved = starts + normals[:, 0, 0] * ASIDE[best, None]
    return moved, np.where(outside, np.nan, means[each]), steady[each] * (means[each] != 0) * ~outside


def _normals(ways: np.ndarray) -> np.ndarray:
    return ways[..., ::-1] * np.array([-1, 1], np.float32)
