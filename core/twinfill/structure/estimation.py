"""The E step: finding the transforms that the photo's own regularity suggests (Algorithm 2)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from twinfill.imaging.filters import dilate, resize
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.segments import NO_SEGMENTS
from twinfill.imaging.threads import run_concurrently
from twinfill.inputs import Family, Guidance
from twinfill.progress import CancelToken
from twinfill.structure import perspective
from twinfill.structure.budget import Budget
from twinfill.structure.candidates import UNUSABLE, Candidates, CostModel, cheapest, greedy_cover
from twinfill.structure.direct_alignment import align, rim_templates
from twinfill.structure.grain import grain_of
from twinfill.structure.guidance import angle_of, guided_transforms
from twinfill.structure.lines import crossing_lines, line_segments, no_lines
from twinfill.structure.pyramid import PyramidLevel
from twinfill.structure.rim_error import rim_cells
from twinfill.structure.rim_prior import RimPrior, rim_prior
from twinfill.structure.saliency import Saliency, find_saliency
from twinfill.structure.symmetry import symmetries
from twinfill.structure.transforms import NO_TRANSFORMS, Transforms, apply_each, powers
from twinfill.structure.translation import dominant_lines, index_patches, translations

LINE_PIXELS, FEATURE_PIXELS = 4.5, 2.5
"""The sizes at which they are detected, as multiples of the patch search's. Larger finds finer ones, and is slower."""
SCREENING_SHARE, SHORTLIST = 0.18, 10
"""Every transform is tested on a share of the rim, and the best at each place on all. Less loses some to chance."""
SEEDS, POINTS_PER_ANCHOR = 10, 8
"""Transforms aligned near each part of the hole, and points they are picked at. More miss less, and are slower."""
STEPS = (3, 2)
"""Of alignment, at half size and then at full size. Fewer leave lines a pixel apart."""
GENERATORS = 8
"""So many have their powers and products tried, at a cost in their square."""
LINE_REACH = 2
"""In the cut's pixels, each side of a crossing edge. More carries thicker posts on, and lets clutter in beside."""
ONE_OFF_SAY = 0.1
"""In the test on the rim. Higher fetches look-alikes to continue lettering, and lower overlooks its true repeats."""
MIN_SHARE = 0.2
"""Of the hole around an anchor, which a seed must be able to fill. Lower admits shifts too short to matter."""


def estimate_transforms(
    level: PyramidLevel, coarse: PyramidLevel, guidance: Guidance, budget: Budget, token: CancelToken
) -> tuple[Candidates, CostModel, list[float]]:
    """The candidates for labelling `coarse`, tested on `level`, and the angles of the dominant structure lines."""
    half, thorough, wanted = level.downsampled(0.5), budget.thorough, guidance.families
    wanted = wanted if thorough else wanted & {Family.TRANSLATION} or wanted
    features = max(half, coarse, key=lambda each: each.hole.size).within(FEATURE_PIXELS * budget.search_pixels)

    def from_segments() -> tuple[np.ndarray, np.ndarray]:
        segments = line_segments(level.within(LINE_PIXELS * budget.search_pixels)) if thorough else NO_SEGMENTS
        return segments, perspective.vanishing_points(half, segments)

    def from_rim() -> tuple[Saliency, RimPrior]:
        saliency = find_saliency(coarse)
        return saliency, rim_prior(coarse, level, saliency.total)

    jobs: list[Callable[[], Any]] = [
        lambda: _from_patches(features.within(budget.search_pixels), guidance, wanted, budget.patches),
        from_segments,
        from_rim,
        lambda: perspective.self_matches(features) if thorough else perspective.NO_MATCHES,
        lambda: rim_cells(level, grain_of(half), int(SCREENING_SHARE * budget.rim_points)),
    ]
    # A quick fill's jobs are too small for threads, which would only take turns at the interpreter's lock.
    answers = run_concurrently(*jobs) if thorough else [job() for job in jobs]
    (found, lines), (segments, vanishing), (saliency, prior), matches, rim = answers
    crossing = crossing_lines(coarse, segments, saliency.total) if thorough else no_lines(coarse)
    if Family.PERSPECTIVE in wanted:
        shifts = perspective.perspective_shifts(features, matches, lines)
        found = np.r_[found, shifts, perspective.slides(half, vanishing), perspective.zooms(level)]
    found = np.r_[found, crossing.slides]
    # Few rays meet a thin line, so the prior would be sure that it is not there.
    prior = prior._replace(spread=np.maximum(prior.spread, dilate(crossing.steps[..., 0] > 0, LINE_REACH)))
    model = CostModel(rim, guidance.families, prior, vanishing, saliency, crossing.steps, coarse.radius)
    token.check()
    candidates, model = _search(model, found, half, coarse, budget) if thorough else (model.tested(found), model)
    if len(guided := guided_transforms(guidance, level)):
        candidates += model.tested(guided, guided=True)
    return candidates, model, lines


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
    screening: CostModel, transforms: Transforms, half: PyramidLevel, coarse: PyramidLevel, budget: Budget
) -> tuple[Candidates, CostModel]:
    """From thousands of rough transforms to a few hundred exact ones.

    The best near each part of the hole are aligned; then their powers and products, which reach where they do not.
    """
    level, projective = screening.rim.level, Family.PERSPECTIVE in screening.allowed
    points = screening.sample_points(coarse, budget.anchors * POINTS_PER_ANCHOR)
    anchors, members = _farthest_point_clusters(transform_points(coarse.frame.to_photo, points), budget.anchors)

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

    say = 1 - (1 - ONE_OFF_SAY) * resize(screening.saliency.one_offs, level.frame.size)
    transforms, (rim, *templates) = run_concurrently(
        lambda: shortlist(transforms),
        lambda: (
            rim_cells(level, screening.rim.grain, budget.rim_points, say),
            *(rim_templates(each, anchors, projective=projective) for each in (half, level)),
        ),
    )
    model = replace(screening, rim=rim)
    found = with_best_aligned(transforms, SEEDS)
    best = found.transforms[greedy_cover(model.costs(found, coarse, points), GENERATORS)]
    both_ways = powers(best, 1)
    products = np.r_[powers(best, perspective.HIGHEST_POWER), (both_ways[:, None] @ both_ways).reshape(-1, 3, 3)]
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
