"""Proposals of one reference that nearly coincide are read once, at their weighted mean position.

Mixing their colours would blur the detail that the working size does not show, and cost a reading for each.
"""

import numpy as np

from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import norm, transform_points
from twinfill.recipe import Recipe

NEAR = (0.6, 1.0)
"""In working pixels: joined wholly within the first, and not at all past the second."""


def join_neighbours(recipes: list[Recipe], weights: np.ndarray, frame: Frame) -> tuple[np.ndarray, list[np.ndarray]]:
    """The weights and flows to render by."""
    weights, flows = weights.copy(), [recipe.warp.flow for recipe in recipes]
    used = sorted(np.flatnonzero(weights[:-1].any((1, 2))), key=lambda index: -weights[index].sum())
    for place, first in enumerate(used):
        host = recipes[first]
        for second in used[place + 1 :]:
            guest = recipes[second]
            if guest.source is not host.source or guest.colour_strength != host.colour_strength:
                continue
            between = np.linalg.inv(host.warp.plane) @ guest.warp.plane
            way = transform_points(between, frame.points + flows[second]) - frame.points - flows[first]
            nearness = np.clip((NEAR[1] - norm(way) / frame.step) / (NEAR[1] - NEAR[0]), 0, 1)
            moved = weights[second] * nearness * (weights[first] > 0)
            weights[first] += moved
            weights[second] -= moved
            flows[first] = flows[first] + way * (moved / (weights[first] + 1e-9))[..., None]
    return weights, flows
