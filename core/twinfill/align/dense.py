"""Dense correspondence on the known pixels around the hole, held to the epipolar geometry."""

from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.align.epipolar import Epipolar
from twinfill.align.matches import Matches
from twinfill.align.patches import Patches, PatchMatcher, strongest_edges
from twinfill.align.stereo import StereoPair
from twinfill.align.sweep import sweep
from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.filters import gaussian_blur
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, norm, pixel_grid, transform_points
from twinfill.imaging.pixels import as_bytes, grey
from twinfill.imaging.sampling import sample, sample_mask

CELL = 4
SWEEP_SCALE = 0.66
MOST_LABELS = 64
FLAT = 0.7
"""Parallax within this many pixels needs no sweep."""
LEAST_CORRELATION = 0.6
LEAST_PRECISION = 0.3


@dataclass(frozen=True, eq=False)
class Dense:
    """Everything is in the window's pixels."""

    epipolar: Epipolar
    free: Patches
    """Matched in any direction, so they also hold on what moved."""
    held: Matches
    """Matched along epipolar lines."""
    parallax: np.ndarray
    traits: np.ndarray
    """(held, 4): the parallax's precision, the correlation, whether flow and sweep agree, whether the sweep is sure."""


def match_densely(pair: StereoPair, seeds: Matches, searched: Mask) -> Dense:
    """Match the `searched` pixels. Optical flow finds the geometry; a sweep along its lines finds what flow misses."""
    target, reference = grey(pair.target), grey(pair.reference)
    matcher = PatchMatcher(target, ~pair.sight.hole, reference, pair.usable)
    here = strongest_edges(target, searched & (pair.sight.distance > 1.5), CELL)
    free = matcher.refine(here, here + sample(optical_flow(target, reference), here))
    epipolar, span = _find_geometry(pair, seeds, free)
    direction = epipolar.direction(transform_points(epipolar.plane, here))
    held = matcher.refine(here, epipolar.to_reference(here, epipolar.split(free.matches)[0]), direction)
    agree = sure = np.ones(len(here), bool)
    if span[1] - span[0] > FLAT:
        parallax, sure = _sweep_parallax(pair, searched, epipolar, span, here)
        swept = matcher.refine(here, epipolar.to_reference(here, parallax), direction)
        agree = norm(swept.matches.there - held.matches.there) < 1
        flow_wins = 1 - held.correlation < 0.6 * (1 - swept.correlation)
        held, sure = swept.replaced(flow_wins, held), sure & ~flow_wins
    precision = held.precision_along(direction)
    kept = (held.correlation > LEAST_CORRELATION) & (sure | agree | (held.correlation > 0.9))
    kept &= (precision > LEAST_PRECISION) & sample_mask(pair.usable, held.matches.there)
    traits = np.stack([precision, held.correlation, agree, sure], 1, dtype=np.float32)
    free = free.replaced(kept & (1 - held.correlation < 1.2 * (1 - free.correlation)), held)
    free = free[free.correlation > LEAST_CORRELATION]
    return Dense(epipolar, free, held.matches[kept], epipolar.split(held.matches[kept])[0], traits[kept])


def optical_flow(first: np.ndarray, second: np.ndarray, patch: int = 8) -> np.ndarray:
    """From one grey picture to another of its size."""
    height, width = first.shape
    # The solver crashes on slivers, so they are padded.
    padded = [
        cv2.copyMakeBorder(
            as_bytes(p), 0, max(12 * patch - height, 0), 0, max(12 * patch - width, 0), cv2.BORDER_REPLICATE
        )
        for p in (first, second)
    ]
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setPatchSize(patch)
    solver.setPatchStride(patch * 3 // 8)
    flow = solver.calc(*padded, None)
    return np.ascontiguousarray(flow[:height, :width])


def _find_geometry(pair: StereoPair, seeds: Matches, free: Patches) -> tuple[Epipolar, tuple[float, float]]:
    """The epipolar geometry, and the least and most parallax in the window."""
    size = pair.sight.frame.size
    inside = np.asarray(((seeds.here >= 0) & (seeds.here < size)).all(1))
    near = free.corners().thinned(600) + seeds[inside]
    epipolar = Epipolar.fit(near + seeds[~inside].thinned(300), near, size).facing(seeds, pair.to_cameras)
    parallax, across = epipolar.split(near)
    parallax = parallax[np.abs(across) < 1]
    least, most = np.percentile(parallax, (0.5, 99.5)) if len(parallax) > 10 else (-20, 20)
    return epipolar, (max(least, -max(size) / 3), min(most, max(size) / 3))


def _sweep_parallax(
    pair: StereoPair, searched: Mask, epipolar: Epipolar, span: tuple[float, float], here: Positions
) -> tuple[np.ndarray, np.ndarray]:
    spare = 0.25 * (span[1] - span[0]) + 3
    least, most = span[0] - spare, span[1] + spare
    box = Box.of(searched)
    frame = Frame(box, box.scaled_size(SWEEP_SCALE))
    count = int(np.clip(np.ceil((most - least) / frame.step / 16) * 16, 16, MOST_LABELS))
    grid = transform_points(frame.to_photo, pixel_grid(frame.shape))
    start, end = (
        transform_points(frame.from_photo, epipolar.to_reference(grid, parallax)) for parallax in (least, most)
    )
    known, usable = ~frame.mask(~searched), ~frame.mask(~pair.usable)
    pictures = frame.image(grey(pair.target)), frame.image(grey(pair.reference))
    labels, sure = sweep(pictures[0], known, pictures[1], usable, start, (end - start) / (count - 1), count)
    # The rim is wider at this size, so the pixels on it take their neighbours' labels.
    spread = gaussian_blur(labels * known, 1.5) / (gaussian_blur(known.astype(np.float32), 1.5) + 1e-9)
    labels, places = cv2.medianBlur(np.where(known, labels, spread), 3), transform_points(frame.from_photo, here)
    parallax = least + sample(labels, places, cv2.INTER_NEAREST) * (most - least) / (count - 1)
    return parallax, sample_mask(sure | ~known, places)
