"""The E step: finding the transforms that the photo's own regularity suggests (Algorithm 2)."""

from typing import NamedTuple

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.inputs import Family, Guidance
from twinfill.progress import CancelToken
from twinfill.structure.budget import Budget
from twinfill.structure.candidates import UNUSABLE, CandidatePool, RimSamples, greedy_cover
from twinfill.structure.direct_alignment import DirectAligner
from twinfill.structure.guidance import angle_of, guided_transforms
from twinfill.structure.perspective import HIGHEST_POWER, perspective_shifts, self_matches, slides, vanishing_points
from twinfill.structure.pyramid import PyramidLevel, stratified_sample
from twinfill.structure.saliency import saliency, uniqueness
from twinfill.structure.symmetry import symmetries
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, powers, translation_matrices
from twinfill.structure.translation import PatchIndex, dominant_lines, translations

SCREENING_POINTS = 300
FEATURE_PIXELS = 50_000
LINE_PIXELS = 100_000
RIM_POINTS = 1200
ANCHORS = 12
HOLE_POINTS = 16 * ANCHORS
SEEDS = 10
GENERATORS = 8
MIN_SHARE = 0.2
"""Of the part of the hole around an anchor, which a seed must be able to fill."""


class Hypotheses(NamedTuple):
    transforms: Transforms
    lines: list[float]
    vanishing: np.ndarray
    saliency: np.ndarray


def estimate_transforms(
    level: PyramidLevel, coarse: PyramidLevel, guidance: Guidance, budget: Budget, token: CancelToken
) -> tuple[CandidatePool, list[float]]:
    """The candidates for labelling `coarse`, judged on `level`, and the angles of the structure lines."""
    found, lines, vanishing, rare = _suggest(level, coarse, guidance, budget)
    token.check()
    pool = CandidatePool(RimSamples(level, SCREENING_POINTS), coarse, guidance.families, vanishing, rare)
    pool.add(found)
    if budget.thorough:
        token.check()
        pool = search_candidates(pool, level, coarse, projective=Family.PERSPECTIVE in guidance.families)
    pool.add(guided_transforms(guidance, level), guided=True)
    return pool, lines


def _suggest(level: PyramidLevel, coarse: PyramidLevel, guidance: Guidance, budget: Budget) -> Hypotheses:
    wanted, search, nothing = guidance.families, level.within(budget.search_pixels), np.empty((0, 3))
    if not budget.thorough:
        only = wanted & {Family.TRANSLATION} or wanted
        found, lines = _from_patches(search, guidance, only, budget.patches)
        zooms = _zooms(level.corners) if Family.PERSPECTIVE in only else NO_TRANSFORMS
        return Hypotheses(np.r_[found, zooms], lines, nothing, np.zeros_like(coarse.depth))
    edges, features = level.within(LINE_PIXELS), level.within(FEATURE_PIXELS)
    (found, lines), points, rare, matches = run_concurrently(
        lambda: _from_patches(search, guidance, wanted, budget.patches),
        lambda: vanishing_points(edges),
        lambda: saliency(coarse),
        lambda: self_matches(features) if Family.PERSPECTIVE in wanted else None,
    )
    if matches is not None:
        found = np.r_[found, perspective_shifts(features, matches, lines), slides(edges, points), _zooms(level.corners)]
    return Hypotheses(found, lines, points @ (coarse.from_photo @ edges.to_photo).T, rare)


def _from_patches(
    level: PyramidLevel, guidance: Guidance, wanted: frozenset[Family], count: int
) -> tuple[Transforms, list[float]]:
    index = PatchIndex(level, count)
    offsets = index.offsets(np.eye(2))
    lines = dominant_lines(offsets) if guidance.direction is None else [angle_of(guidance.direction)]
    # Translations also seed perspective shifts, once they are polished.
    shifted = translations(level, offsets, lines) if wanted - {Family.SYMMETRY} else NO_TRANSFORMS
    return np.r_[shifted, symmetries(index, lines) if Family.SYMMETRY in wanted else NO_TRANSFORMS], lines


def _zooms(corners: Positions) -> Transforms:
    """About the hole's middle and corners: a way into any hole, when nothing better was found."""
    centres = np.vstack([corners, corners.mean(0)])
    return np.concatenate(
        [translation_matrices(centres) @ np.diag([z, z, 1]) @ translation_matrices(-centres) for z in (0.7, 1.4, 2)]
    )


def search_candidates(
    screening: CandidatePool, level: PyramidLevel, coarse: PyramidLevel, *, projective: bool
) -> CandidatePool:
    """Align the best near each part of the hole; then their powers and products, which reach where they do not."""
    pool, aligners = (
        screening.emptied(RimSamples(level, RIM_POINTS)),
        [DirectAligner(level.downsampled(0.5)), DirectAligner(level)],
    )
    hole_points = stratified_sample(coarse.hole, HOLE_POINTS)
    anchors, members = _groups(transform_points(coarse.to_photo, hole_points), ANCHORS)
    span = np.array([[-1, -1], [1, 1], [1, -1]]) * coarse.depth.max() * coarse.frame.step / 2

    def admit(candidates: CandidatePool, seeds: int) -> None:
        first = len(pool.transforms)
        pool.add(candidates.shortlist(coarse, hole_points))
        costs = _by_group(pool.costs(coarse, hole_points, slice(first, None)), members)

        def polish(group: int) -> Transforms:
            order = np.argsort(costs[:, group])[: np.isfinite(costs[:, group]).sum()] + first
            transforms = pool.transforms[pool.distinct(order, seeds, anchors[group] + span)]
            for aligner in aligners:
                transforms = aligner.align(transforms, anchors[group], projective=projective)
            return transforms

        pool.add(np.concatenate(parallel_map(polish, range(len(anchors)))))

    admit(screening, SEEDS)
    best = pool.transforms[greedy_cover(pool.costs(coarse, hole_points), GENERATORS)]
    both_ways, products = powers(best, 1), screening.emptied(screening.rim)
    pool.saliency = products.saliency = pool.saliency * uniqueness(coarse, both_ways)
    products.add(np.r_[powers(best, HIGHEST_POWER), (both_ways[:, None] @ both_ways).reshape(-1, 3, 3)])
    admit(products, SEEDS // 2)
    return pool


def _by_group(costs: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(transforms, groups): the mean cost where each is usable, a little raised if that is not everywhere."""
    usable = costs < UNUSABLE
    count = usable @ members
    share = count / members.sum(0)
    return np.where(share > MIN_SHARE, (costs * usable) @ members / (count + 1e-6) * (6 - share), np.inf)


def _groups(points: Positions, count: int) -> tuple[Positions, np.ndarray]:
    """The centres of compact groups of the points, and (points, groups) of 1 where a point is in a group."""
    apart, groups = np.full(len(points), np.inf), np.zeros(len(points), int)
    for group in range(min(count, len(points))):
        distance = np.square(points - points[apart.argmax()]).sum(1)
        groups[distance < apart], apart = group, np.minimum(apart, distance)
    members = (groups[:, None] == np.arange(groups.max() + 1)).astype(np.float32)
    return members.T @ points / members.sum(0)[:, None], members
