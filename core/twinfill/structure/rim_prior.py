"""What the rim says of each pixel in the hole: a likely colour, how sure that is, and bounds on any copy.

Rays from the pixel meet the rim. Each brings the colour there, and counts for more the less the photo changes along
its line, beyond the rim and between its two ends. So a horizon or a rail is carried across, and the rest is smooth.
"""

from typing import NamedTuple

import cv2
import numpy as np

from twinfill.imaging.expansion import number_pixels
from twinfill.imaging.filters import dilate, distance_to, gradients, resize
from twinfill.imaging.geometry import Positions, transform_points
from twinfill.imaging.jit import compiled
from twinfill.imaging.sampling import sample, sample_mask
from twinfill.structure.pyramid import CHANNELS, PyramidLevel, at, positions_of
from twinfill.structure.transforms import unit_vector

RAYS, PIXELS = 32, 1000
"""More of either follow thinner and more slanted lines, at a cost in proportion."""
PROBES = np.linspace(0.2, 1, 5, dtype=np.float32)
"""Where a ray is tested beyond the rim, in radii of the hole. Farther trusts only long lines."""
NOISE = 0.003
"""A squared change that counts as none. Lower lets one ray decide alone."""
UNSEEN = 0.05
"""The squared change that is assumed where a ray cannot be followed."""
SLACK, MIN_SLACK = 0.6, 0.07
"""Bounds are widened by a part of their width, and by a constant. Less bars shades that the rim merely lacks."""


class RimPrior(NamedTuple):
    """Over a level, or listed for some of its points. Each holds only within the hole."""

    mean: np.ndarray
    spread: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """All but `spread` have the level's channels."""

    def at(self, points: Positions) -> "RimPrior":
        return RimPrior(*(at(each, points) for each in self))


def rim_prior(level: PyramidLevel, fine: PyramidLevel, saliency: np.ndarray) -> RimPrior:
    """What stands out at the rim has little say, since it is unlikely to go on."""
    small = level.within(np.inf, PIXELS)
    rim = small.known & dilate(~small.known, 2)
    ways = unit_vector(np.arange(RAYS) * 2 * np.pi / RAYS).astype(np.float32)
    hits, lengths = np.full((RAYS, len(small.inside)), -1, np.int32), np.ones((RAYS, len(small.inside)), np.float32)
    _cast_rays(distance_to(small.known), number_pixels(rim), small.inside, ways, hits, lengths)
    mean, spread = small.picture.copy(), np.ones_like(small.depth)
    low, high = np.full_like(mean, -np.inf), np.full_like(mean, np.inf)
    sighted = np.flatnonzero((hits >= 0).mean(0) > 0.2)  # A few rays say too little to bound anything.
    if len(sighted):
        hits, lengths = hits[:, sighted], lengths[:, sighted]
        x, y = small.inside[sighted].astype(int).T
        changes = np.take_along_axis(_changes_beyond(small, rim, ways), hits, 1)
        # A ray that leaves the photo borrows another's colour, so that it widens no bound.
        met = np.where(hits >= 0, hits, hits.max(0))
        colours, margins = small.picture[rim].take(met, 0), _margin_colours(small, fine, rim).take(met, 0)
        trust = (hits >= 0) / (1 + resize(saliency, small.frame.size)[rim][hits]) ** 3
        mean[y, x], spread[y, x] = _weighted_mean(colours, changes, lengths, trust)
        least, most = margins.min(0), margins.max(0)
        low[y, x], high[y, x] = least - SLACK * (most - least) - MIN_SLACK, most + SLACK * (most - least) + MIN_SLACK
    low, high = (cv2.resize(bound, level.frame.size, interpolation=cv2.INTER_NEAREST_EXACT) for bound in (low, high))
    return RimPrior(resize(mean, level.frame.size), resize(spread, level.frame.size), low, high)


def _margin_colours(level: PyramidLevel, fine: PyramidLevel, rim: np.ndarray) -> np.ndarray:
    """For each rim pixel, what touches the hole there at the fine size: a sign's margin may be narrower than it."""
    points = transform_points(fine.frame.from_photo @ level.frame.to_photo, positions_of(rim))
    outwards = np.stack([at(slope, points) for slope in gradients(fine.distance)], 1)
    return sample(fine.picture, points - outwards * (at(fine.distance, points)[:, None] - 1.5))


def _changes_beyond(level: PyramidLevel, rim: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """(rays, rim pixels): the mean squared change of the photo, going on outwards from each pixel."""
    reaches = PROBES[:, None, None] * np.float32(max(level.radius, 4)) * ways
    probes = (positions_of(rim) + reaches[:, :, None]).reshape(len(PROBES) * RAYS, -1, 2)
    changes = _squared_norm(sample(level.picture, probes) - level.picture[rim])
    return (
        np.where(sample_mask(level.known, probes), changes, np.float32(UNSEEN)).reshape(len(PROBES), RAYS, -1).mean(0)
    )


def _weighted_mean(
    colours: np.ndarray, changes: np.ndarray, lengths: np.ndarray, trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of (rays, pixels, channels), and its spread. With no lines to follow it is mean value interpolation."""

    def opposite(values: np.ndarray) -> np.ndarray:
        return np.roll(values, RAYS // 2, 0)

    across = opposite(changes) + _squared_norm(colours - opposite(colours))
    changes = changes + np.where(opposite(trust) > 0, across * lengths / (lengths + opposite(lengths)), changes + NOISE)
    weights = trust / ((changes + NOISE) ** 2 * lengths)
    weights /= weights.sum(0)
    mean = np.einsum("rn,rnc->nc", weights, colours)
    return mean, np.sqrt((weights * (_squared_norm(colours - mean) + changes / 2)).sum(0))


def _squared_norm(values: np.ndarray) -> np.ndarray:
    return (np.square(values).reshape(-1, CHANNELS) @ np.ones(CHANNELS, np.float32)).reshape(values.shape[:-1])


@compiled
def _cast_rays(
    clearance: np.ndarray, rim: np.ndarray, points: Positions, ways: np.ndarray, hits: np.ndarray, lengths: np.ndarray
) -> None:
    """By sphere tracing: the number of the rim pixel that each ray meets, if any, and how far away."""
    for ray in range(len(ways)):
        for n in range(len(points)):
            x, y, length = points[n, 0] + 0.5, points[n, 1] + 0.5, 0.0
            while 0 <= x < rim.shape[1] and 0 <= y < rim.shape[0]:
                free = clearance[int(y), int(x)]
                if free == 0:
                    hits[ray, n], lengths[ray, n] = rim[int(y), int(x)], length
                    break
                stride = max(free - 0.7, 1.0)
                x, y, length = x + stride * ways[ray, 0], y + stride * ways[ray, 1], length + stride
