"""Who is who in two shots of a group, even if they changed places."""

from collections.abc import Mapping, Sequence

import numpy as np

from twinfill.imaging.geometry import norm
from twinfill.objects.heads.figures import Figure

MAX_UNLIKENESS = 0.5
"""Past this, two figures are different people. Lower loses someone who turned away; higher accepts a stranger."""
MAX_UNLIKENESS_ELSEWHERE = 0.28
"""For a shot whose scene does not match, in which anyone is more likely a stranger."""
PLACE_COST = 0.08
"""What standing elsewhere costs at most. It settles twins in uniform, and must not outweigh different clothes."""
PLACE_REACH = 4
"""In head radii."""


def match_figures(own: Sequence[Figure], others: Sequence[Figure], *, same_scene: bool = True) -> dict[Figure, Figure]:
    """Each of `own` that is among `others`, and who they are there."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and only a swap needs it.

    if not own or not others:
        return {}
    limit = MAX_UNLIKENESS if same_scene else MAX_UNLIKENESS_ELSEWHERE
    looks = np.array([[_unlikeness(first, second) for second in others] for first in own])
    rows, columns = linear_sum_assignment(looks)
    old, new = (np.array([figure.skull for figure in side]) for side in (own, others))
    zoom = np.median(new[columns, 2] / old[rows, 2])
    shift = np.median(new[columns, :2] - zoom * old[rows, :2], axis=0)
    moved = norm((zoom * old[:, None, :2] + shift) - new[None, :, :2]) / (zoom * old[:, 2:])
    costs = np.where(looks < limit, looks + PLACE_COST * np.minimum(moved / PLACE_REACH, 1), limit + PLACE_COST)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {own[row]: others[column] for row, column in pairs if looks[row, column] < limit}


def group_zoom(matched: Mapping[Figure, Figure]) -> float:
    """How much larger the same people are in the other shot."""
    return float(np.median([new.skull.radius / old.skull.radius for old, new in matched.items()]))


def _unlikeness(first: Figure, second: Figure) -> float:
    colours = np.sqrt(max(1 - np.sqrt(first.colours * second.colours).sum(), 0))
    head, body = (
        _chamfer(first.head_features, second.head_features),
        _chamfer(first.body_features, second.body_features),
    )
    return float(colours + head + body) / 1.5


def _chamfer(first: np.ndarray, second: np.ndarray) -> float:
    cosines = first @ second.T
    return float(1 - (cosines.max(0).mean() + cosines.max(1).mean()) / 2)
