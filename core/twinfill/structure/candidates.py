"""The transforms under trial: their error on the hole's rim, their cost inside it, and the few that become labels."""

import numpy as np

from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled, jitable
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import Family
from twinfill.structure.pyramid import PyramidLevel, at, stratified_sample
from twinfill.structure.transforms import (
    NO_TRANSFORMS,
    SYMMETRY,
    TRANSLATION,
    Transforms,
    apply_transforms,
    bilinear,
    families_of,
    mask_at,
    transform_point,
    translation_matrices,
    unit_vector,
)

POINTS_IN_CELL = 12
TONE_WEIGHT = 0.6
"""An even difference of colour matters less, since Poisson fusion removes it."""
TEXTURE_WEIGHT = 4.0
"""Without it a flat copy would beat one with the right texture in the wrong phase."""
NOISE = 0.01
UNSEEN_WEIGHT = 0.2
UNSEEN_ERROR = 1.0
FALLOFF = 1.7
BAND = 0.5
MIN_SHIFT = 0.5
"""In widths of the rim. Any point is like those next to it, which says nothing for a transform."""
MAX_ZOOM = 3.0
"""Past it a copy is a smear, or has lost its detail."""
ENLARGING = 0.4
SHRINKING = 0.05
"""An enlarged copy is soft, which shows more than a shrunk one's finer grain."""
TURNING = 3.0
UNTURNED = 0.05
"""The most that a copy is charged for missing the vanishing points, when it turns nothing."""
UNUSABLE = 1e3
CERTAIN, DOUBTFUL = 0.5, 0.8
"""A transform that the rim confirms may copy what stands out: it is a true repeat."""
RIGID, NEARLY_RIGID = 0.004, 0.03
"""When translation is left out, so is a perspective shift that is one in all but name."""
BATCH = 250
SHORTLIST = 14
GUIDED_COST = 0.35
MIRROR_COST = 1.08
"""A false symmetry catches the eye more than a false repeat."""
SAME_PLACE = 1.0
WORTHWHILE = 0.002


class RimSamples:
    """Known points near the hole, in small cells."""

    def __init__(self, level: PyramidLevel, count: int) -> None:
        self.level, self.width = level, max(BAND * float(level.depth.max()), 4.0)
        points = stratified_sample(rim_density(level, self.width), count)
        band = np.count_nonzero(level.distance < self.width) - len(level.inside)
        side = max((2 * band * POINTS_IN_CELL / count) ** 0.5, 3)
        cells = np.unique((points // side) @ np.array([1, 1 << 16]), return_inverse=True)[1]
        self._points, self._sizes = points[np.argsort(cells, kind="stable")], np.bincount(cells)
        self._starts = np.r_[0, np.cumsum(self._sizes)]
        sums = [np.bincount(cells, axis) for axis in points.T]
        self._centres = transform_points(level.to_photo, (np.stack(sums, 1) / self._sizes[:, None]).astype(np.float32))
        self._side = side * level.frame.step
        # Each cell's error under a shift picked at random is the scale on which its other errors are read.
        ways = unit_vector(np.arange(16) * 2.4) * np.linspace(1, 5, 16)[:, None] * self.width * level.frame.step
        error, seen = self.errors(translation_matrices(np.r_[ways, -ways])).transpose(1, 0, 2)
        self._typical = ((error * seen).sum(0) + NOISE) / (seen.sum(0) + 1)

    def errors(self, transforms: Transforms) -> np.ndarray:
        """(transforms, 2, cells): the error in each cell, and the part of it that has something to compare with."""
        level = self.level
        own = at(level.picture, self._points)
        return _errors(
            level.picture,
            level.known,
            level.local(transforms),
            self._points,
            own,
            self._starts,
            MIN_SHIFT * self.width,
        )

    def expected(self, errors: np.ndarray, hole_points: Positions) -> tuple[np.ndarray, np.ndarray]:
        """The error to expect at spots of the photo, from that in the cells near each.

        As (transforms, spots) parts of a random shift's error, and that error at each spot.
        """
        apart = sum(np.square(self._centres[:, axis, None] - hole_points[:, axis]) for axis in (0, 1))
        weights = (self._sizes[:, None] * (1 + apart / self._side**2) ** -FALLOFF).astype(np.float32)
        weights /= weights.sum(0) + 1e-30
        error, seen, typical = errors[:, 0], errors[:, 1], self._typical
        guessed = UNSEEN_WEIGHT * (1 - seen) * typical
        ratio = ((seen * error + UNSEEN_ERROR * guessed) @ weights + 1e-6) / (
            (seen * typical + guessed) @ weights + 1e-6
        )
        return ratio, typical @ weights + 1e-6


def rim_density(level: PyramidLevel, width: float) -> np.ndarray:
    return (level.known & (level.distance < 3 * width)) / np.square(level.distance + width / 2)


@compiled
def _errors(
    picture: np.ndarray,
    known: np.ndarray,
    transforms: Transforms,
    points: Positions,
    own: np.ndarray,
    starts: np.ndarray,
    least: float,
) -> np.ndarray:
    errors = np.zeros((len(transforms), 2, len(starts) - 1), np.float32)
    for label in range(len(transforms)):
        transform = transforms[label]
        for cell in range(len(starts) - 1):
            count = red = green = blue = edges = squares = np.float32(0)
            for n in range(starts[cell], starts[cell + 1]):
                x, y = transform_point(transform, points[n, 0], points[n, 1])
                if mask_at(known, x, y) and abs(x - points[n, 0]) + abs(y - points[n, 1]) > least:
                    r, g, b, e = bilinear(picture, x, y)
                    r, g, b, e = r - own[n, 0], g - own[n, 1], b - own[n, 2], e - own[n, 3]
                    count, red, green, blue = count + np.float32(1), red + r, green + g, blue + b
                    squares, edges = squares + r * r + g * g + b * b + e * e, edges + e
            if count:
                even = (1 - TONE_WEIGHT) * (red * red + green * green + blue * blue) / (count + 1)
                errors[label, 0, cell] = (
                    np.sqrt(abs(squares - even + TEXTURE_WEIGHT * edges * edges / count) / count) + NOISE
                )
                errors[label, 1, cell] = count / (starts[cell + 1] - starts[cell])
    return errors


@compiled
def distortion_costs(
    source: np.ndarray,
    saliency: np.ndarray,
    transforms: Transforms,
    points: Positions,
    vanishing: np.ndarray,
    doubt: np.ndarray,
) -> np.ndarray:
    """(transforms, points): a factor of 1 or more, or zero where the copy cannot be used."""
    factors = np.zeros((len(transforms), len(points)), np.float32)
    for label in range(len(transforms)):
        t = transforms[label]
        for n in range(len(points)):
            x, y = points[n, 0], points[n, 1]
            u, v = transform_point(t, x, y)
            if not mask_at(source, u, v):
                continue
            # The Jacobian, and its singular values.
            w = 1 / (t[2, 0] * x + t[2, 1] * y + t[2, 2])
            a, b = (t[0, 0] - u * t[2, 0]) * w, (t[0, 1] - u * t[2, 1]) * w
            c, d = (t[1, 0] - v * t[2, 0]) * w, (t[1, 1] - v * t[2, 1]) * w
            first, second = np.sqrt((a + d) ** 2 + (c - b) ** 2), np.sqrt((a - d) ** 2 + (c + b) ** 2)
            longest, shortest = (first + second) / 2, abs(first - second) / 2
            if longest > MAX_ZOOM or shortest < 1 / MAX_ZOOM:
                continue
            turn = (abs(c) / (abs(a) + abs(c)) + abs(b) / (abs(b) + abs(d))) / 2
            if len(vanishing):
                # Taking one vanishing point to another lays things on their side, so a large turn still counts.
                turn = min(turn + UNTURNED, _missed(vanishing, x, y, u, v, a, b, c, d) + turn**4 / 2)
            stretch = ENLARGING * max(1 / shortest - 1, 0) + SHRINKING * max(longest - 1, 0)
            factors[label, n] = 1 + stretch + TURNING * turn + doubt[label, n] * saliency[int(v + 0.5), int(u + 0.5)]
    return factors


@jitable
def _missed(
    vanishing: np.ndarray, x: float, y: float, u: float, v: float, a: float, b: float, c: float, d: float
) -> float:
    """The mean angle by which lines through the vanishing points at (x, y) miss them at (u, v), given the Jacobian."""
    total = 0.0
    for own in range(len(vanishing)):
        across, down = vanishing[own, 0] - vanishing[own, 2] * x, vanishing[own, 1] - vanishing[own, 2] * y
        across, down, least = a * across + b * down, c * across + d * down, 1.0
        for other in range(len(vanishing)):
            right, below = vanishing[other, 0] - vanishing[other, 2] * u, vanishing[other, 1] - vanishing[other, 2] * v
            sine = abs(across * below - down * right)
            least = min(least, sine / (sine + abs(across * right + down * below) + 1e-30))
        total += least
    return total / len(vanishing)


class CandidatePool:
    """`level` is the one that is cut. `vanishing` holds the vanishing points in its pixels, and `rarity` covers it."""

    def __init__(
        self,
        rim: RimSamples,
        level: PyramidLevel,
        allowed: frozenset[Family],
        vanishing: np.ndarray,
        saliency: np.ndarray,
    ) -> None:
        self.rim, self.saliency, self._level, self._allowed, self._vanishing = rim, saliency, level, allowed, vanishing
        self.transforms, self.families, self._errors = NO_TRANSFORMS, np.empty(0, np.int8), rim.errors(NO_TRANSFORMS)
        self._guided = np.empty(0, bool)

    def emptied(self, rim: RimSamples) -> "CandidatePool":
        return CandidatePool(rim, self._level, self._allowed, self._vanishing, self.saliency)

    def add(self, transforms: Transforms, *, guided: bool = False) -> None:
        """Those of an allowed family. `guided` ones are the user's, which are favoured and never charged strain."""
        corners = self._level.corners
        depths = np.append(corners.mean(0), 1) @ transforms[:, 2].T
        sound = np.isfinite(transforms).all((1, 2)) & (np.abs(depths) > 1e-9)
        transforms = transforms[sound] / np.abs(depths[sound, None, None])
        families = families_of(transforms, corners, RIGID if Family.TRANSLATION in self._allowed else NEARLY_RIGID)
        # By whole pixels, a translation copies the photo's grain untouched.
        plain = families == TRANSLATION
        transforms[plain] = translation_matrices(
            np.rint((apply_transforms(transforms[plain], corners) - corners).mean(1))
        )
        allowed = np.array([family in self._allowed for family in Family])[families]
        transforms, families = transforms[allowed], families[allowed]
        errors = parallel_map(self.rim.errors, np.array_split(transforms, len(transforms) // BATCH + 1))
        self.transforms, self.families = np.r_[self.transforms, transforms], np.r_[self.families, families]
        self._errors = np.concatenate([self._errors, *errors])
        self._guided = np.r_[self._guided, np.full(len(transforms), guided)]

    def costs(self, level: PyramidLevel, points: Positions, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(transforms, points of the level): the error to expect, or `UNUSABLE`."""
        ratio, typical = self.rim.expected(self._errors[chosen], transform_points(level.to_photo, points))
        doubt = np.clip((ratio - CERTAIN) / (DOUBTFUL - CERTAIN), 0, 1)
        distortion = distortion_costs(
            level.source, self.saliency, level.local(self.transforms[chosen]), points, self._vanishing, doubt
        )
        distortion[self.families[chosen] == SYMMETRY] *= MIRROR_COST
        distortion[self._guided[chosen]] = GUIDED_COST * (distortion[self._guided[chosen]] > 0)
        return np.where(distortion > 0, ratio * typical * distortion, np.float32(UNUSABLE))

    def shortlist(self, level: PyramidLevel, points: Positions) -> Transforms:
        """Those that are among the cheapest at any of the points."""
        return self.transforms[_cheapest(self.costs(level, points), SHORTLIST)]

    def distinct(self, order: np.ndarray, count: int, near: Positions) -> np.ndarray:
        """The first `count` of `order` that take these points of the photo to different places."""
        order = order[: 6 * count]
        places = (
            apply_transforms(self.transforms[order], near)
            .reshape(len(order), 2 * len(near))
            .astype(np.float32, order="F")
        )
        same = np.abs(places.T[:, :, None] - places.T[:, None]).max(0) < SAME_PLACE * self.rim.level.frame.step
        return order[~np.tril(same, -1).any(1)][:count]


def greedy_cover(costs: np.ndarray, count: int) -> np.ndarray:
    """Rows that between them are cheap in every column, and then runners-up, for the cut to choose among."""
    rows = _cheapest(costs, count)
    relative = np.where(costs[rows] < UNUSABLE, np.minimum(costs[rows] / costs.min(0, initial=UNUSABLE), 4), 6)
    chosen: list[int] = []
    best = np.full(costs.shape[1], 6, np.float32)
    while len(chosen) < min(count, len(rows)):
        gains = np.maximum(best - relative, 0).mean(1)
        if gains.max() < WORTHWHILE and best.min() < 6:
            best[:] = 6
            continue
        pick = int(gains.argmax())
        chosen.append(pick)
        best, relative[pick] = np.minimum(best, relative[pick]), 7
    return rows[chosen]


def _cheapest(costs: np.ndarray, count: int) -> np.ndarray:
    """The usable rows that are among the `count` cheapest of any column."""
    rows = np.argpartition(costs.T, count)[:, :count].T if len(costs) > count else np.indices(costs.shape)[0]
    return np.unique(rows[np.take_along_axis(costs, rows, 0) < UNUSABLE])
