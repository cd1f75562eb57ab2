"""Two references see the hidden region together, so its depth can be measured between them instead of guessed."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from twinfill.align.matches import Matches
from twinfill.align.stereo.dense import DenseMatches, MatchQuality, match_densely
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.window import TargetCrop
from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate, distance_to
from twinfill.imaging.geometry import Positions
from twinfill.imaging.regression import geman_mcclure, ridge_regression, robust_regression
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.imaging.threads import parallel_map

SAME_POINT = 2.5
MIN_SHARED = 60
MAX_SHARED = 1500
MIN_EXPLAINED = 0.5
"""The part of the relief around the hole that the two references' own parallax must explain."""
TOLERANCES = (4.0, 2.0, 1.0, 0.6)
RIDGE = 0.1
MAX_OBSTRUCTED = 0.03
"""Of the hole. If the best reference lacks no more, the others need not be matched with each other."""
RING = 0.6
"""The part of the window's context that is matched. Wider costs time, and fits the geometry less well at the hole."""
EDGE_MARGIN = 12
"""Nearer than this to where a reference ends, a match's true partner may be out of sight."""
MIN_CORRELATION = (0.87, 0.97)
"""Where flow and semi-global matching agree on a match, and where they do not. Lower lets passers-by set the depth."""


def add_multi_view_depth(pairs: list[StereoPair], measured: list[DenseMatches], searched: Mask) -> list[DenseMatches]:
    """Each reference's measurements, with more inside the hole. The best reference comes first."""
    couples, views = list(combinations(range(len(pairs)), 2)), list(zip(pairs, measured, strict=True))
    if pairs and (pairs[0].crop.hole & ~pairs[0].usable).sum() <= MAX_OBSTRUCTED * pairs[0].crop.hole.sum():
        couples = [couple for couple in couples if 0 in couple]
    found = parallel_map(lambda couple: _match_references(*views[couple[0]], *views[couple[1]], searched), couples)
    pooled = list(measured)
    for couple, between in zip(couples, found, strict=True):
        if between is not None:
            sides = between.epipolar_matches.target_points, between.epipolar_matches.reference_points
            for index, points in zip(couple, sides, strict=True):
                pooled[index] = _transfer_depth(pooled[index], measured[index], between, points, pairs[index].crop.hole)
    return pooled


def _match_references(
    first: StereoPair, of_first: DenseMatches, second: StereoPair, of_second: DenseMatches, searched: Mask
) -> DenseMatches | None:
    one, two = of_first.epipolar_matches, of_second.epipolar_matches
    ours, theirs = _same_points(one.target_points, two.target_points)
    if len(ours) < MIN_SHARED:
        return None
    crop = TargetCrop(first.crop.frame, first.reference, ~first.usable, distance_to(~first.usable), first.crop.filled)
    cameras = first.to_cameras[1], second.to_cameras[1]
    pair = StereoPair(crop, first.reference, second.reference, second.usable, second.to_reference, cameras)
    one, two = one[ours], two[theirs]
    seeds = Matches(one.reference_points, two.reference_points + one.target_points - two.target_points)
    near = first.crop.hole | (searched & (first.crop.distance < RING * first.crop.distance[searched].max()))
    found = match_densely(pair, seeds.thinned(200), near & first.usable, rough=True)
    matches = found.epipolar_matches
    clear = sample(crop.distance, matches.target_points) > EDGE_MARGIN
    clear &= sample(distance_to(~second.usable), matches.reference_points) > EDGE_MARGIN
    return replace(
        found, epipolar_matches=matches[clear], parallax=found.parallax[clear], quality=found.quality.of(clear)
    )


def _transfer_depth(
    dense: DenseMatches, measured: DenseMatches, between: DenseMatches, points: Positions, hole: Mask
) -> DenseMatches:
    """One depth gives both parallaxes, so their relation around the hole turns the one into the other inside it."""
    ours, theirs = _same_points(measured.epipolar_matches.reference_points, points)
    if len(ours) < MIN_SHARED:
        return dense
    x, y = (points / np.asarray(hole.shape[::-1], np.float32) - 0.5).T
    spread = between.parallax.std() + 1
    z = between.parallax / spread
    depth_terms = [z, z * x, z * y, z * z / 30]
    terms = np.stack([*depth_terms, np.ones_like(z), x, y, x * x / 3, x * y / 3, y * y / 3], 1)
    known, wanted = terms[theirs].astype(np.float64), measured.parallax[ours]
    trust = 1 / (0.1 + 1 / measured.quality.precision[ours] + 1 / between.quality.precision[theirs])
    relation = robust_regression(known, wanted, TOLERANCES, ridge=RIDGE, weights=trust)
    residual = wanted - known @ relation
    weights, flat = trust * geman_mcclure((residual / TOLERANCES[-1]) ** 2), known[:, len(depth_terms) :]
    relief = wanted - flat @ ridge_regression(flat, wanted, weights, RIDGE)
    noise = np.average(residual**2, weights=weights)
    if noise > (1 - MIN_EXPLAINED) * np.average(relief**2, weights=weights):
        return dense
    parallax = np.asarray(terms @ relation, np.float32)
    precision = np.asarray(1 / ((relation[0] / spread) ** 2 / between.quality.precision + noise), np.float32)
    quality = between.quality._replace(precision=precision)
    target_points = points - dense.epipolar.direction(points) * parallax[:, None]
    new = sample_mask(dilate(hole, 2), target_points)
    new &= quality.correlation > np.where(quality.agreed & quality.unique, *MIN_CORRELATION)
    return replace(
        dense,
        epipolar_matches=dense.epipolar_matches + Matches(target_points, points)[new],
        parallax=np.r_[dense.parallax, parallax[new]],
        quality=MatchQuality(*map(np.concatenate, zip(dense.quality, quality.of(new), strict=True))),
    )


def _same_points(first: Positions, second: Positions) -> tuple[np.ndarray, np.ndarray]:
    """Indices into each, of points that nearly coincide."""
    some = np.arange(0, len(first) if len(second) else 0, len(first) // MAX_SHARED + 1)
    if not len(some):
        return some, some
    distance, nearest = KDTree(second).query(first[some], distance_upper_bound=SAME_POINT)
    return some[distance < SAME_POINT], nearest[distance < SAME_POINT]
