"""The E step: finding the transforms that the photo's own regularity suggests (Algorithm 2)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from twinfill.imaging.geometry import Positions
from twinfill.imaging.threads import run_concurrently
from twinfill.inputs import Family, Guidance
from twinfill.structure.breeding import polished_pool
from twinfill.structure.effort import Effort
from twinfill.structure.guided import angle_of, guided_transforms
from twinfill.structure.level import Level
from twinfill.structure.offsets import PatchIndex, dominant_lines
from twinfill.structure.perspective import perspective_shifts, self_matches
from twinfill.structure.pool import Pool
from twinfill.structure.rarity import rarity
from twinfill.structure.rim import Rim
from twinfill.structure.symmetry import symmetries
from twinfill.structure.transforms import NONE, Transforms, shifts
from twinfill.structure.translation import translations
from twinfill.structure.vanishing import slides, vanishing_points

SCREENING_POINTS = 300
FEATURE_PIXELS = 50_000
LINE_PIXELS = 100_000


class Suggestions(NamedTuple):
    transforms: Transforms
    lines: list[float]
    vanishing: np.ndarray
    rarity: np.ndarray


def estimate(
    level: Level, coarse: Level, guidance: Guidance, effort: Effort, check: Callable[[], None]
) -> tuple[Pool, list[float]]:
    """The candidates for labelling `coarse`, judged on `level`, and the angles of the structure lines."""
    found, lines, vanishing, rare = _suggest(level, coarse, guidance, effort)
    check()
    pool = Pool(Rim(level, SCREENING_POINTS), coarse, guidance.families, vanishing, rare)
    pool.add(found)
    if effort.thorough:
        check()
        pool = polished_pool(pool, level, coarse, bend=Family.PERSPECTIVE in guidance.families)
    pool.add(guided_transforms(guidance, level), guided=True)
    return pool, lines


def _suggest(level: Level, coarse: Level, guidance: Guidance, effort: Effort) -> Suggestions:
    wanted, search, nothing = guidance.families, level.within(effort.search_pixels), np.empty((0, 3))
    if not effort.thorough:
        only = wanted & {Family.TRANSLATION} or wanted
        found, lines = _from_patches(search, guidance, only, effort.patches)
        zooms = _zooms(level.corners) if Family.PERSPECTIVE in only else NONE
        return Suggestions(np.r_[found, zooms], lines, nothing, np.zeros_like(coarse.depth))
    edges, features = level.within(LINE_PIXELS), level.within(FEATURE_PIXELS)
    (found, lines), points, rare, matches = run_concurrently(
        lambda: _from_patches(search, guidance, wanted, effort.patches),
        lambda: vanishing_points(edges),
        lambda: rarity(coarse),
        lambda: self_matches(features) if Family.PERSPECTIVE in wanted else None,
    )
    if matches is not None:
        found = np.r_[found, perspective_shifts(features, matches, lines), slides(edges, points), _zooms(level.corners)]
    return Suggestions(found, lines, points @ (coarse.from_photo @ edges.to_photo).T, rare)


def _from_patches(
    level: Level, guidance: Guidance, wanted: frozenset[Family], count: int
) -> tuple[Transforms, list[float]]:
    index = PatchIndex(level, count)
    offsets = index.offsets(np.eye(2))
    lines = dominant_lines(offsets) if guidance.direction is None else [angle_of(guidance.direction)]
    # Translations also seed perspective shifts, once they are polished.
    shifted = translations(level, offsets, lines) if wanted - {Family.SYMMETRY} else NONE
    return np.r_[shifted, symmetries(index, lines) if Family.SYMMETRY in wanted else NONE], lines


def _zooms(corners: Positions) -> Transforms:
    """About the hole's middle and corners: a way into any hole, when nothing better was found."""
    centres = np.vstack([corners, corners.mean(0)])
    return np.concatenate([shifts(centres) @ np.diag([z, z, 1]) @ shifts(-centres) for z in (0.7, 1.4, 2)])
