"""The E step: finding the transforms that the photo's own regularity suggests (Algorithm 2)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.threads import run_concurrently
from twinfill.inputs import Family, Guidance
from twinfill.progress import CancelToken
from twinfill.structure.budget import Budget
from twinfill.structure.candidates import UNUSABLE, Candidates, CostModel, cheapest, greedy_cover
from twinfill.structure.direct_alignment import align, rim_templates
from twinfill.structure.guidance import angle_of, guided_transforms
from twinfill.structure.lines import CrossingLines, crossing_lines, line_segments
from twinfill.structure.perspective import (
    HIGHEST_POWER,
    perspective_shifts,
    self_matches,
    slides,
    vanishing_points,
    zooms,
)
from twinfill.structure.pyramid import PyramidLevel
from twinfill.structure.rim_error import rim_cells
from twinfill.structure.rim_prior import rim_prior
from twinfill.structure.saliency import Saliency, find_saliency
from twinfill.structure.symmetry import symmetries
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, apply_each, powers
from twinfill.structure.translation import dominant_lines, index_patches, translations

LINE_PIXELS, FEATURE_PIXELS = 50_000, 25_000
"""The sizes at which segments and features are detected. Larger finds finer ones, at a cost in proportion."""
SCREENING_POINTS, RIM_POINTS, SHORTLIST = 170, 700, 12
"""Every transform is tested on a few points, and the best at each place on many. Fewer lose good ones to chance."""
ANCHORS, SEEDS = 10, 10
"""Parts of the hole, and transforms aligned near each. More serve more planes, at a cost in proportion."""
POINTS_PER_ANCHOR = 13
STEPS = (3, 2)
"""Of alignment, at half size and then at full size."""
GENERATORS = 8
"""So many have their powers and products tried, at a cost in their square."""
MIN_SHARE = 0.2
"""Of the hole around an anchor, which a seed must be able to fill. Lower admits shifts too short to matter."""


class TransformEstimate(NamedTuple):
    candidates: Candidates
    model: CostModel
    lines: list[float]
    """The angles of the dominant structure lines."""


def estimate_transforms(
    level: PyramidLevel, coarse: PyramidLevel, guidance: Guidance, budget: Budget, token: CancelToken
) -> TransformEstimate:
    """The candidates for labelling `coarse`, tested on `level`."""
    half = level.downsampled(0.5)
    if budget.thorough:
        transforms, lines, model = _propose_all(level, half, coarse, guidance, budget)
        token.check()
        candidates, model = _search(model, transforms, half, coarse)
    else:
        transforms, lines, model = _propose_few(level, coarse, guidance, budget)
        candidates = model.tested(transforms)
    if len(guided := guided_transforms(guidance, level)):
        candidates += model.tested(guided, guided=True)
    return TransformEstimate(candidates, model, lines)


def _propose_all(
    level: PyramidLevel, half: PyramidLevel, coarse: PyramidLevel, guidance: Guidance, budget: Budget
) -> tuple[Transforms, list[float], CostModel]:
    wanted, features = guidance.families, max(half, coarse, key=lambda each: each.hole.size).within(FEATURE_PIXELS)
    saliency = find_saliency(coarse)
    salient = saliency.figures + 2 * saliency.one_offs
    (found, lines), (vanishing, crossing), matches, prior, rim = run_concurrently(
        lambda: _from_patches(features.within(budget.search_pixels), guidance, wanted, budget.patches),
        lambda: _from_segments(level.within(LINE_PIXELS), coarse, salient),
        lambda: self_matches(features),
        lambda: rim_prior(coarse, salient),
        lambda: rim_cells(level, SCREENING_POINTS),
    )
    if Family.PERSPECTIVE in wanted:
        found = np.r_[found, perspective_shifts(features, matches, lines), slides(half, vanishing), zooms(level)]
    return (
        np.r_[found, crossing.slides],
        lines,
        CostModel(rim, wanted, prior, vanishing, saliency, crossing.steps, coarse.radius),
    )


def _propose_few(
    level: PyramidLevel, coarse: PyramidLevel, guidance: Guidance, budget: Budget
) -> tuple[Transforms, list[float], CostModel]:
    only = guidance.families & {Family.TRANSLATION} or guidance.families
    found, lines = _from_patches(coarse.within(budget.search_pixels), guidance, only, budget.patches)
    rim, no_points, nothing_salient = rim_cells(level, SCREENING_POINTS), np.empty((0, 3)), np.zeros_like(coarse.depth)
    model = CostModel(
        rim,
        guidance.families,
        rim_prior(coarse, nothing_salient),
        no_points,
        Saliency(nothing_salient, nothing_salient),
        np.zeros_like(coarse.picture),
        coarse.radius,
    )
    return np.r_[found, zooms(level) if Family.PERSPECTIVE in only else NO_TRANSFORMS], lines, model


def _from_segments(level: PyramidLevel, coarse: PyramidLevel, salient: np.ndarray) -> tuple[np.ndarray, CrossingLines]:
    segments = line_segments(level)
    return vanishing_points(level, segments), crossing_lines(coarse, segments, salient)


def _from_patches(
    level: PyramidLevel, guidance: Guidance, wanted: frozenset[Family], count: int
) -> tuple[Transforms, list[float]]:
    index = index_patches(level, count)
    offsets = index.offsets(np.eye(2))
    lines = dominant_lines(offsets) if guidance.direction is None else [angle_of(guidance.direction)]
    # Translations also seed perspective shifts, once they are aligned.
    shifted = translations(level, offsets, lines) if wanted - {Family.SYMMETRY} else NO_TRANSFORMS
    return np.r_[shifted, symmetries(index, lines) if Family.SYMMETRY in wanted else NO_TRANSFORMS], lines


def _search(
    screening: CostModel, transforms: Transforms, half: PyramidLevel, coarse: PyramidLevel
) -> tuple[Candidates, CostModel]:
    """From thousands of rough transforms to a few hundred exact ones.

    The best near each part of the hole are aligned; then their powers and products, which reach where they do not.
    """
    level, projective = screening.rim.level, Family.PERSPECTIVE in screening.allowed
    points = screening.sample_points(coarse, ANCHORS * POINTS_PER_ANCHOR)
    anchors, members = _farthest_point_clusters(transform_points(coarse.frame.to_photo, points), ANCHORS)

    def shortlist(transforms: Transforms) -> Transforms:
        rough = screening.tested(transforms)
        return rough.transforms[cheapest(screening.costs(rough, coarse, points), SHORTLIST)]

    def with_best_aligned(transforms: Transforms, count: int) -> Candidates:
        rough = model.tested(transforms)
        if not len(rough.transforms):
            return rough
        costs = _cluster_costs(model.costs(rough, coarse, points), members)
        seeds = np.stack([_seeds(rough.transforms, *each, count, level) for each in zip(costs.T, anchors, strict=True)])
        for template, steps in zip(templates, STEPS, strict=True):
            seeds = align(template, seeds, steps)
        return rough + model.tested(seeds.reshape(-1, 3, 3))

    transforms, (rim, *templates) = run_concurrently(
        lambda: shortlist(transforms),
        lambda: (
            rim_cells(level, RIM_POINTS),
            *(rim_templates(each, anchors, projective=projective) for each in (half, level)),
        ),
    )
    model = replace(screening, rim=rim)
    found = with_best_aligned(transforms, SEEDS)
    best = found.transforms[greedy_cover(model.costs(found, coarse, points), GENERATORS)]
    both_ways = powers(best, 1)
    products = np.r_[powers(best, HIGHEST_POWER), (both_ways[:, None] @ both_ways).reshape(-1, 3, 3)]
    return found + with_best_aligned(shortlist(products), SEEDS // 2), model


def _seeds(transforms: Transforms, costs: np.ndarray, anchor: Positions, count: int, level: PyramidLevel) -> Transforms:
    """The `count` cheapest that differ near the anchor by a pixel of the level, repeated if there are too few."""
    cheap, step = transforms[np.argsort(costs)[: 4 * count]], level.frame.step
    near = anchor + np.array([[-1, -1], [1, 1], [1, -1]]) * level.radius * step / 2
    places = apply_each(cheap, near).reshape(len(cheap), -1).T.copy()
    same = np.abs(places[:, :, None] - places[:, None]).max(0) < step
    return np.resize(cheap[~np.tril(same, -1).any(1)], (count, 3, 3))


def _cluster_costs(costs: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(transforms, clusters): the mean cost where each is usable, a little raised if that is not everywhere."""
    usable = costs < UNUSABLE
    count = usable @ members
    share = count / members.sum(0)
    return np.where(share > MIN_SHARE, (costs * usable) @ members / (count + 1e-6) * (6 - share), np.inf)


def _farthest_point_clusters(points: Positions, count: int) -> tuple[Positions, np.ndarray]:
    """Their centres, and (points, clusters) of 1 for a member. Importing scikit-learn takes longer than a fill."""
    apart, clusters = np.full(len(points), np.inf), np.zeros(len(points), int)
    for cluster in range(min(count, len(points))):
        distance = np.square(points - points[apart.argmax()]).sum(1)
        clusters[distance < apart] = cluster
        apart = np.minimum(apart, distance)
    members = np.eye(clusters.max() + 1, dtype=np.float32)[clusters]
    return members.T @ points / members.sum(0)[:, None], members
