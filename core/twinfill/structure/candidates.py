"""The transforms under trial, what each would cost inside the hole, and the few that become labels."""

from dataclasses import dataclass

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled, jitable
from twinfill.imaging.sampling import sample
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import Family
from twinfill.structure.pyramid import CHANNELS, TEXTURE, PyramidLevel, at, mask_at, stratified_sample
from twinfill.structure.rim_error import RimCells
from twinfill.structure.rim_prior import RimPrior
from twinfill.structure.saliency import Saliency
from twinfill.structure.transforms import (
    SYMMETRY,
    TRANSLATION,
    Transforms,
    apply_each,
    families_of,
    jacobian_at,
    shift_by,
    transform_point,
)

UNUSABLE = 1e3
CERTAIN, DOUBTFUL = 0.45, 0.95
"""Parts of a random shift's error. A transform that the rim confirms may copy what stands out: it is a true repeat."""
PROVEN, PLAIN = 0.25, 0.25
"""Below that error a copy may break the rim's bounds, if they allow so much texture: a plain rim proves nothing."""
NEAR, ACROSS, UPWARDS = 0.6, 0.4, 0.9
"""A cost grows with the root of the distance to the source, in radii of the hole, plus `NEAR`. Less of that repeats
what lies at the rim. Scenes are layered, so height matters more."""
LINE_WEIGHT, LINE_DENSITY = 3.0, 3
"""Of an edge that is missing from a crossing line, and extra sample points there. Higher forces false lines too."""
ONE_OFF_COST = 6.0
"""Of copying a figure that has no twin, unless the transform is proven. Lower repeats lettering."""
PRIOR_WEIGHT, CERTAINTY_WEIGHT, MIN_SPREAD = 0.07, 0.06, 0.05
"""Of a colour's distance from the rim's prior, plainly and in its spreads. Higher prefers bland copies."""
FLAT_WEIGHT = 1.0
"""Of having less texture than the rim, since every other term favours what is flat. Higher brings clutter."""
GRAIN_WEIGHT = 4.0
"""Of grain that differs on the rim. Higher keeps lines and texture going, and minds colour less."""
GRAIN_DOUBT = 0.8
"""Higher asks a closer match of grain before a one-off is copied, and so loses more true repeats."""
GUIDED_COST = 0.35
"""Lower follows the user's guidance even where the rim speaks against it."""
MIRROR_COST = 1.16
"""A false symmetry catches the eye more than a false repeat."""
MAX_ZOOM = 3.0
"""Past it a copy is a smear, or has lost its detail."""
ENLARGING, SHRINKING = 0.22, 0.15
"""An enlarged copy is soft, which shows more than a shrunk one's finer grain."""
TURNING = 3.0
"""Higher keeps windows upright, and gives up on arches."""
UNTURNED = 0.05
"""The most that a copy is charged for missing the vanishing points, when it turns nothing."""
RIGID, NEARLY_RIGID = 0.004, 0.04
"""When translation is left out, so is a perspective shift that is one in all but name."""
BATCH = 300
"""Transforms at a time: enough to be worth a thread, and few enough to stay in the processor's cache."""
MIN_GAIN = 0.002
"""Once no row lowers the mean relative cost by this, covering starts afresh. Higher gives the cut more rivals."""


@dataclass(frozen=True, eq=False)
class Candidates:
    transforms: Transforms
    families: np.ndarray
    errors: np.ndarray
    """On the rim, as `RimCells.errors` gives them."""
    guided: np.ndarray
    """Which are the user's. They are favoured, and charged for nothing but their error."""

    def __getitem__(self, chosen: np.ndarray) -> "Candidates":
        return Candidates(*(column[chosen] for column in vars(self).values()))

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True, eq=False)
class CostModel:
    """All that a copy is judged by. `prior` and `saliency` cover the level that is cut."""

    rim: RimCells
    allowed: frozenset[Family]
    prior: RimPrior
    vanishing: np.ndarray
    saliency: Saliency
    line_steps: np.ndarray
    """As in `CrossingLines`."""
    radius: float

    def sample_points(self, level: PyramidLevel, count: int) -> Positions:
        """Spread over the hole, and more densely along the lines that cross it."""
        on_line = self.line_steps[..., 0] > 0
        return stratified_sample(level.hole * (1 + np.float32(LINE_DENSITY) * on_line), count)

    def tested(self, transforms: Transforms, *, guided: bool = False) -> Candidates:
        """Those of an allowed family, with their errors on the rim."""
        corners = self.rim.level.corners
        depths = np.append(corners.mean(0), 1) @ transforms[:, 2].T
        sound = np.isfinite(transforms).all((1, 2)) & (np.abs(depths) > 1e-9)
        transforms = transforms[sound] / np.abs(depths[sound, None, None])
        families = families_of(transforms, corners, RIGID if Family.TRANSLATION in self.allowed else NEARLY_RIGID)
        # By whole pixels, a translation copies the photo's grain untouched.
        plain = families == TRANSLATION
        transforms[plain] = shift_by(np.rint((apply_each(transforms[plain], corners) - corners).mean(1)))
        allowed = np.array([family in self.allowed for family in Family])[families]
        transforms, families = transforms[allowed], families[allowed]
        errors = parallel_map(self.rim.errors, np.array_split(transforms, len(transforms) // BATCH + 1))
        return Candidates(transforms, families, np.concatenate(errors), np.full(len(transforms), guided))

    def costs(self, candidates: Candidates, level: PyramidLevel, points: Positions) -> np.ndarray:
        """(candidates, points of the level): the error to expect, or `UNUSABLE`."""
        ratio, typical, grain = self.rim.expected(candidates.errors, transform_points(level.frame.to_photo, points))
        guided, mirrors = candidates.guided, candidates.families == SYMMETRY
        costs = ratio * typical * np.select([guided, mirrors], [GUIDED_COST, MIRROR_COST], 1)[:, None].astype("f4")
        local, vanishing = level.local(candidates.transforms), self.vanishing @ level.frame.from_photo.T
        prior, looks, radius = self.prior.at(points), level.blurred, self.radius
        evidence = ratio, np.exp(GRAIN_WEIGHT * grain)
        _charge(level.source, looks, self.saliency, local, guided, evidence, points, prior, vanishing, radius, costs)
        lines = at(self.line_steps, points)
        on_line = np.flatnonzero(lines[:, 0] > 0)
        # A line is only a guess, which a true repeat overrules.
        weights = np.interp(ratio[:, on_line], (PROVEN, CERTAIN), (0, LINE_WEIGHT))
        costs[:, on_line] += weights * self._broken_lines(level, local, lines[on_line, :2], lines[on_line, 2:])
        return costs

    def _broken_lines(self, level: PyramidLevel, local: Transforms, points: Positions, steps: np.ndarray) -> np.ndarray:
        """(transforms, points): how much of the step across a line each copy lacks. A figure's edge does not count."""
        heights = np.hypot(*steps.T)
        sides = [apply_each(local, points + side * steps / heights[:, None]) for side in (1, -1)]
        high, low = (sample(level.grey, side) for side in sides)
        ground = np.maximum(1 - sample(self.saliency.total, sides[0]), 0)
        return heights - np.clip(high - low, 0, heights) * ground


def cheapest(costs: np.ndarray, count: int) -> np.ndarray:
    """The usable rows that are among the `count` cheapest of any column."""
    rows = np.argpartition(costs.T, count)[:, :count].T if len(costs) > count else np.indices(costs.shape)[0]
    return np.flatnonzero(np.bincount(rows[np.take_along_axis(costs, rows, 0) < UNUSABLE]))


def greedy_cover(costs: np.ndarray, count: int) -> np.ndarray:
    """Rows that between them are cheap in every column, and then runners-up, for the cut to choose among."""
    worst_usable, uncovered = 4, 6
    rows = cheapest(costs, count // 2 + 1)
    relative = np.minimum(costs[rows] / costs.min(0, initial=UNUSABLE), worst_usable)
    relative[costs[rows] >= UNUSABLE] = uncovered
    chosen: list[int] = []
    best = np.full(costs.shape[1], uncovered, np.float32)
    while len(chosen) < min(count, len(rows)):
        gains = np.maximum(best - relative, 0).mean(1)
        if gains.max() < MIN_GAIN and best.min() < uncovered:
            best[:] = uncovered
            continue
        chosen.append(int(gains.argmax()))
        best = np.minimum(best, relative[chosen[-1]])
        relative[chosen[-1]] = uncovered
    return rows[chosen]


@compiled
def _charge(
    source: np.ndarray,
    looks: np.ndarray,
    saliency: Saliency,
    transforms: Transforms,
    guided: np.ndarray,
    evidence: tuple[np.ndarray, np.ndarray],
    points: Positions,
    prior: RimPrior,
    vanishing: np.ndarray,
    radius: float,
    costs: np.ndarray,
) -> None:
    """Raise each cost by what the copy brings, and by how it distorts that."""
    (figures, one_offs), (mean, spread, low, high), (ratios, grains) = saliency, prior, evidence
    for label in range(len(transforms)):
        for n in range(len(points)):
            x, y, ratio = points[n, 0], points[n, 1], ratios[label, n]
            u, v = transform_point(transforms, label, x, y)
            if not mask_at(source, u, v):
                costs[label, n] = UNUSABLE
            elif guided[label]:
                costs[label, n] *= min(grains[label, n], 1)
            else:
                row, column, bounded = np.uint32(v + 0.5), np.uint32(u + 0.5), True
                surprise, certainty = 0.0, PRIOR_WEIGHT + CERTAINTY_WEIGHT / (spread[n] + MIN_SPREAD)
                for channel in range(CHANNELS):
                    value = looks[row, column, channel]
                    bounded &= (low[n, channel] <= value) & (value <= high[n, channel])
                    lack = mean[n, channel] - value
                    surprise += FLAT_WEIGHT * max(lack, 0) if channel == TEXTURE else certainty * abs(lack)
                allowed = bounded or (ratio < PROVEN and high[n, TEXTURE] > PLAIN)
                distortion = _distortion(transforms, label, x, y, u, v, vanishing) if allowed else UNUSABLE
                far = np.sqrt(NEAR + np.sqrt((ACROSS * (u - x)) ** 2 + (UPWARDS * (v - y)) ** 2) / radius)
                # One letter can match another exactly, so proof takes the grain of the wider rim too.
                doubt = max(ratio, GRAIN_DOUBT * grains[label, n])
                figure = _ramp(ratio, CERTAIN, DOUBTFUL) * figures[row, column]
                figure += _ramp(doubt, PROVEN, CERTAIN) * ONE_OFF_COST * one_offs[row, column]
                cost = costs[label, n] * (far * grains[label, n] * (1 + distortion) + figure)
                cost += _ramp(ratio, PROVEN, DOUBTFUL) * surprise
                costs[label, n] = cost if distortion < UNUSABLE else UNUSABLE


@jitable
def _ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)


@jitable
def _distortion(h: Transforms, label: int, x: float, y: float, u: float, v: float, vanishing: np.ndarray) -> float:
    """The cost of stretching and turning what (x, y) copies from (u, v), or `UNUSABLE`."""
    a, b, c, d = jacobian_at(h, label, x, y, u, v)
    first, second = np.sqrt((a + d) ** 2 + (c - b) ** 2), np.sqrt((a - d) ** 2 + (c + b) ** 2)
    longest, shortest = (first + second) / 2, abs(first - second) / 2  # Its singular values.
    if longest > MAX_ZOOM or shortest < 1 / MAX_ZOOM:
        return UNUSABLE
    turn = (abs(c) / (abs(a) + abs(c)) + abs(b) / (abs(b) + abs(d))) / 2
    # The mean angle by which lines through the vanishing points at (x, y) miss them at (u, v).
    missed = 0.0
    for own in range(len(vanishing)):
        across, down = vanishing[own, 0] - vanishing[own, 2] * x, vanishing[own, 1] - vanishing[own, 2] * y
        across, down, least = a * across + b * down, c * across + d * down, 1.0
        for other in range(len(vanishing)):
            right, below = vanishing[other, 0] - vanishing[other, 2] * u, vanishing[other, 1] - vanishing[other, 2] * v
            sine = abs(across * below - down * right)
            least = min(least, sine / (sine + abs(across * right + down * below) + 1e-30))
        missed += least
    if len(vanishing):
        # Taking one vanishing point to another lays things on their side, so a large turn still counts.
        turn = min(turn + UNTURNED, missed / len(vanishing) + turn**4 / 2)
    return TURNING * turn + ENLARGING * max(1 / shortest - 1, 0.0) + SHRINKING * max(longest - 1, 0.0)
