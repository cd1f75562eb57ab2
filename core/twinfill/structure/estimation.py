"""The E step: finding the transforms that the photo's own regularity suggests (Algorithm 2)."""

from collections.abc import Callable

import numpy as np

from twinfill.frames import Positions, project
from twinfill.inputs import Family, Guidance
from twinfill.regions import Segment
from twinfill.structure.effort import Effort
from twinfill.structure.level import Level, drawn_from
from twinfill.structure.offsets import PatchIndex, dominant_lines
from twinfill.structure.perspective import HIGHEST_POWER, perspective_shifts
from twinfill.structure.polish import Polisher
from twinfill.structure.pool import UNUSABLE, Pool, cover
from twinfill.structure.rim import Rim
from twinfill.structure.symmetry import symmetries
from twinfill.structure.transforms import NONE, Transforms, heading, mirror, powers, shifts
from twinfill.structure.translation import translations
from twinfill.structure.vanishing import slides, vanishing_points

GUIDED_TRUST = 2.0
ANCHORS = 12
SEEDS = 10
BREEDERS = 8
FEATURE_PIXELS = 50_000
LINE_PIXELS = 100_000


def estimate(level: Level, guidance: Guidance, effort: Effort, check: Callable[[], None]) -> tuple[Pool, list[float]]:
    """The candidates, and the angles of the structure lines."""
    index = PatchIndex(level.within(effort.search_pixels), effort.patches)
    offsets = index.offsets(np.eye(2))
    lines = [_angle_of(guidance.direction)] if guidance.direction else dominant_lines(offsets)
    (left, top), (right, bottom) = project(
        level.frame.to_photo, np.stack([level.inside.min(0) - 1, level.inside.max(0) + 1])
    )
    corners = np.array([[left, top], [right, top], [left, bottom], [right, bottom]])
    pool, found = Pool(Rim(level, effort.rim_points), guidance.families, corners), [NONE]
    wanted = guidance.families
    if not effort.thorough and Family.TRANSLATION in wanted:
        wanted = frozenset([Family.TRANSLATION])
    if wanted - {Family.SYMMETRY}:
        found.append(translations(index.level, offsets, lines))
    if Family.SYMMETRY in wanted:
        found.append(symmetries(index, lines))
    check()
    if Family.PERSPECTIVE in wanted:
        found.append(perspective_shifts(level.within(FEATURE_PIXELS), lines))
        edges = level.within(LINE_PIXELS)
        found.append(slides(edges, vanishing_points(edges)))
        found.append(_zooms(corners))
    pool.add(np.concatenate(found))
    check()
    if effort.thorough:
        _polish(pool, level, bend=Family.PERSPECTIVE in wanted)
    pool.add(_guided(guidance, level), GUIDED_TRUST)
    return pool, lines


def _polish(pool: Pool, level: Level, *, bend: bool) -> None:
    """Align the best near each part of the hole; then their powers and products, which reach where they do not."""
    half = level.shrunk(0.5)
    rough, fine = Polisher(half), Polisher(level)
    spots = drawn_from(level.hole, 16 * ANCHORS)
    anchors, groups = _spread(project(level.frame.to_photo, spots), ANCHORS)
    members = (groups[:, None] == np.arange(len(anchors))).astype(np.float32)
    span = np.array([[-1, -1], [1, 1], [1, -1]]) * level.depth.max() * level.frame.step / 2

    def align(first: int, polishers: list[Polisher], count: int) -> None:
        costs = pool.costs(level, spots, slice(first, None))
        usable = costs < UNUSABLE
        share = usable @ members / members.sum(0)
        mean = np.where(
            share > 0.2, (costs * usable) @ members / (usable @ members + 1e-6) * (1.2 - 0.2 * share), np.inf
        )
        found = [NONE]
        for anchor, cost in zip(anchors, mean.T, strict=True):
            order = np.argsort(cost)[: np.isfinite(cost).sum()] + first
            transforms = pool.transforms[pool.distinct(order, count, anchor + span)]
            for polisher in polishers:
                transforms = polisher.polished(transforms, anchor, bend=bend)
            found.append(transforms)
        pool.add(np.concatenate(found))

    align(0, [rough, fine], SEEDS)
    best, first = pool.transforms[cover(pool.costs(level, spots), BREEDERS)], len(pool.transforms)
    both_ways = powers(best, 1)
    pool.add(np.concatenate([powers(best, HIGHEST_POWER), (both_ways[:, None] @ both_ways).reshape(-1, 3, 3)]))
    align(first, [rough, fine], SEEDS // 2)


def _spread(points: Positions, count: int) -> tuple[Positions, np.ndarray]:
    """Centres of compact groups of the points, and each point's group."""
    apart, groups = np.full(len(points), np.inf), np.zeros(len(points), int)
    for group in range(min(count, len(points))):
        distance = np.square(points - points[apart.argmax()]).sum(1)
        groups[distance < apart], apart = group, np.minimum(apart, distance)
    return np.array([points[groups == group].mean(0) for group in range(groups.max() + 1)]), groups


def _zooms(corners: Positions) -> Transforms:
    """About the hole's middle and corners: a way into any hole, when nothing better was found."""
    centres = np.vstack([corners, corners.mean(0)])
    return np.concatenate([shifts(centres) @ np.diag([z, z, 1]) @ shifts(-centres) for z in (0.7, 1.4, 2)])


def _guided(guidance: Guidance, level: Level) -> Transforms:
    found = [NONE]
    if guidance.mirror_axis:
        found.append(mirror(np.array(guidance.mirror_axis[0]), _angle_of(guidance.mirror_axis))[None])
    if guidance.direction:
        lengths = np.linspace(-6, 6, 48)[:, None] * (level.depth.max() + 1) * level.frame.step
        found.append(shifts(lengths * heading(_angle_of(guidance.direction))))
    return np.concatenate(found)


def _angle_of(segment: Segment) -> float:
    (x0, y0), (x1, y1) = segment
    return float(np.arctan2(y1 - y0, x1 - x0) % np.pi)
