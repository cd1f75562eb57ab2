"""From thousands of rough transforms to a few hundred exact ones."""

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.threads import parallel_map
from twinfill.structure.level import Level, drawn_from
from twinfill.structure.perspective import HIGHEST_POWER
from twinfill.structure.polish import Polisher
from twinfill.structure.pool import UNUSABLE, Pool, cover
from twinfill.structure.rarity import singularity
from twinfill.structure.rim import Rim
from twinfill.structure.transforms import Transforms, powers

RIM_POINTS = 1200
ANCHORS = 12
SPOTS = 16 * ANCHORS
SEEDS = 10
BREEDERS = 8
LEAST_SHARE = 0.2
"""Of the part of the hole around an anchor, which a seed must be able to fill."""


def polished_pool(screening: Pool, level: Level, coarse: Level, *, bend: bool) -> Pool:
    """Align the best near each part of the hole; then their powers and products, which reach where they do not."""
    pool, polishers = screening.emptied(Rim(level, RIM_POINTS)), [Polisher(level.shrunk(0.5)), Polisher(level)]
    spots = drawn_from(coarse.hole, SPOTS)
    anchors, members = _groups(transform_points(coarse.to_photo, spots), ANCHORS)
    span = np.array([[-1, -1], [1, 1], [1, -1]]) * coarse.depth.max() * coarse.frame.step / 2

    def admit(candidates: Pool, seeds: int) -> None:
        first = len(pool.transforms)
        pool.add(candidates.shortlist(coarse, spots))
        costs = _by_group(pool.costs(coarse, spots, slice(first, None)), members)

        def polish(group: int) -> Transforms:
            order = np.argsort(costs[:, group])[: np.isfinite(costs[:, group]).sum()] + first
            transforms = pool.transforms[pool.distinct(order, seeds, anchors[group] + span)]
            for polisher in polishers:
                transforms = polisher.polished(transforms, anchors[group], bend=bend)
            return transforms

        pool.add(np.concatenate(parallel_map(polish, range(len(anchors)))))

    admit(screening, SEEDS)
    best = pool.transforms[cover(pool.costs(coarse, spots), BREEDERS)]
    both_ways, offspring = powers(best, 1), screening.emptied(screening.rim)
    pool.rarity = offspring.rarity = pool.rarity * singularity(coarse, both_ways)
    offspring.add(np.r_[powers(best, HIGHEST_POWER), (both_ways[:, None] @ both_ways).reshape(-1, 3, 3)])
    admit(offspring, SEEDS // 2)
    return pool


def _by_group(costs: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(transforms, groups): the mean cost where each is usable, a little raised if that is not everywhere."""
    usable = costs < UNUSABLE
    count = usable @ members
    share = count / members.sum(0)
    return np.where(share > LEAST_SHARE, (costs * usable) @ members / (count + 1e-6) * (6 - share), np.inf)


def _groups(points: Positions, count: int) -> tuple[Positions, np.ndarray]:
    """The centres of compact groups of the points, and (points, groups) of 1 where a point is in a group."""
    apart, groups = np.full(len(points), np.inf), np.zeros(len(points), int)
    for group in range(min(count, len(points))):
        distance = np.square(points - points[apart.argmax()]).sum(1)
        groups[distance < apart], apart = group, np.minimum(apart, distance)
    members = (groups[:, None] == np.arange(groups.max() + 1)).astype(np.float32)
    return members.T @ points / members.sum(0)[:, None], members
