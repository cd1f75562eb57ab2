"""Two references see the hidden region together, so its depth can be measured between them instead of guessed."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from twinfill.align.dense import Dense, match_densely
from twinfill.align.matches import Matches
from twinfill.align.stereo import StereoPair
from twinfill.imaging.boxes import Mask
from twinfill.imaging.filters import dilate
from twinfill.imaging.geometry import Positions
from twinfill.imaging.sampling import sample_mask
from twinfill.imaging.threads import parallel_map
from twinfill.window import Sight

SAME_SPOT = 2.5
FEWEST_SHARED = 60
MOST_SHARED = 1500
LEAST_EXPLAINED = 0.5
"""The part of the relief around the hole that the two references' own parallax must explain."""
TOLERANCES = (4.0, 2.0, 1.0, 0.6, 0.6)
LEAST_CORRELATION = (0.87, 0.97)
"""Where the flow and the sweep agree on a match, and where they do not."""


def pool_depth(pairs: list[StereoPair], measured: list[Dense], searched: Mask) -> list[Dense]:
    """Each reference's measurements, with more inside the hole. Every two are matched, as any may be obstructed."""
    couples, views = list(combinations(range(len(pairs)), 2)), list(zip(pairs, measured, strict=True))
    found = parallel_map(lambda couple: _match_references(*views[couple[0]], *views[couple[1]], searched), couples)
    pooled = list(measured)
    for couple, between in zip(couples, found, strict=True):
        if between is not None:
            for index, places in zip(couple, (between.held.here, between.held.there), strict=True):
                pooled[index] = _extended(pooled[index], measured[index], between, places, pairs[index].sight.hole)
    return pooled


def _match_references(first: StereoPair, one: Dense, second: StereoPair, two: Dense, searched: Mask) -> Dense | None:
    ours, theirs = _same_spots(one.held.here, two.held.here)
    if len(ours) < FEWEST_SHARED:
        return None
    sight, cameras = (
        Sight(first.sight.frame, first.reference, ~first.usable),
        (first.to_cameras[1], second.to_cameras[1]),
    )
    pair = StereoPair(sight, first.reference, second.reference, second.usable, second.to_reference, cameras)
    seeds = Matches(one.held.there[ours], two.held.there[theirs] + one.held.here[ours] - two.held.here[theirs])
    return match_densely(pair, seeds.thinned(200), (searched | first.sight.hole) & first.usable)


def _extended(dense: Dense, measured: Dense, between: Dense, places: Positions, hole: Mask) -> Dense:
    """One depth gives both parallaxes, so their relation around the hole turns the one into the other inside it."""
    ours, theirs = _same_spots(measured.held.there, places)
    if len(ours) < FEWEST_SHARED:
        return dense
    (x, y), spread = (places / np.asarray(hole.shape[::-1], np.float32) - 0.5).T, between.parallax.std() + 1
    z = between.parallax / spread
    terms = np.stack([z, z * x, z * y, z * z / 30, np.ones_like(z), x, y, x * x / 3, x * y / 3, y * y / 3], 1)
    known, wanted = terms[theirs].astype(np.float64), measured.parallax[ours]
    trust = belief = 1 / (0.1 + 1 / measured.traits[ours, 0] + 1 / between.traits[theirs, 0])
    for tolerance in TOLERANCES:
        relation, left = _regress(known, wanted, belief)
        belief = trust / (1 + (left / tolerance) ** 2) ** 2
    noise, relief = (np.average(miss**2, weights=belief) for miss in (left, _regress(known[:, 4:], wanted, belief)[1]))
    if noise > (1 - LEAST_EXPLAINED) * relief:
        return dense
    parallax, traits = np.asarray(terms @ relation, np.float32), between.traits.copy()
    traits[:, 0] = 1 / ((relation[0] / spread) ** 2 / traits[:, 0] + noise)
    here = places - dense.epipolar.direction(places) * parallax[:, None]
    new = sample_mask(dilate(hole, 2), here) & (traits[:, 1] > np.where(traits[:, 2:].all(1), *LEAST_CORRELATION))
    more = {"parallax": np.r_[dense.parallax, parallax[new]], "traits": np.r_[dense.traits, traits[new]]}
    return replace(dense, held=dense.held + Matches(here, places)[new], **more)


def _regress(terms: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weighted = terms.T * weights
    factors = np.linalg.solve(weighted @ terms + 0.1 * np.eye(len(weighted)), weighted @ wanted)
    return factors, wanted - terms @ factors


def _same_spots(first: Positions, second: Positions) -> tuple[np.ndarray, np.ndarray]:
    """Indices into each, of points that nearly coincide."""
    some = np.arange(0, len(first) if len(second) else 0, len(first) // MOST_SHARED + 1)
    if not len(some):
        return some, some
    distance, nearest = KDTree(second).query(first[some], distance_upper_bound=SAME_SPOT)
    return some[distance < SAME_SPOT], nearest[distance < SAME_SPOT]
