"""Proposals of one reference that nearly coincide become one, at their weighted mean position.

Mixing their colours would blur the detail that the working size does not show, and cost a reading for each.
"""

from dataclasses import replace

import numpy as np

from twinfill.imaging.geometry import norm, transform_points
from twinfill.proposals.spec import ProposalSpec

NEAR = (0.6, 1.0)
"""In working pixels: merged wholly within the first, and not at all past the second."""


def merge_coinciding(specs: list[ProposalSpec], weights: np.ndarray) -> tuple[list[ProposalSpec], np.ndarray]:
    """The heavier proposal takes the other's weight, and bends toward it."""
    specs, weights = list(specs), weights.copy()
    used = sorted(np.flatnonzero(weights[:-1].any((1, 2))), key=lambda index: -weights[index].sum())
    for place, first in enumerate(used):
        for second in used[place + 1 :]:
            host, guest = specs[first], specs[second]
            if guest.source is not host.source or guest.colour_strength != host.colour_strength:
                continue
            between, frame = np.linalg.inv(host.warp.homography) @ guest.warp.homography, host.warp.frame
            way = transform_points(between, frame.points + guest.warp.flow) - frame.points - host.warp.flow
            nearness = np.clip((NEAR[1] - norm(way) / frame.step) / (NEAR[1] - NEAR[0]), 0, 1)
            moved = weights[second] * nearness * (weights[first] > 0)
            weights[first] += moved
            weights[second] -= moved
            flow = host.warp.flow + way * (moved / (weights[first] + 1e-9))[..., None]
            specs[first] = replace(host, warp=replace(host.warp, flow=flow))
    return specs, weights
