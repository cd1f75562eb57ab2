"""Carrying steering over to the next fill, whose homographies may be numbered differently."""

from collections.abc import Mapping
from typing import TypeVar

from twinfill.imaging.geometry import Positions, norm
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.spec import Kind, ProposalSpec

Value = TypeVar("Value")

SAME_PLACE = 0.004
"""Two proposals are one if they put the reference within this part of the photo's length of each other."""


def carry_steering(steering: Steering, old: list[ProposalSet], new: list[ProposalSet]) -> Steering:
    """For the nearest of the new proposals. The rest is dropped."""
    candidates, heirs = [spec for spec, _ in _by_name(new).values()], {SINGLE_PHOTO: SINGLE_PHOTO}
    for name, (spec, hole_points) in _by_name(old).items():
        if heir := _nearest(spec, hole_points, candidates):
            heirs[name] = heir

    def renamed(by_name: Mapping[str, Value]) -> dict[str, Value]:
        return {heirs[name]: value for name, value in by_name.items() if name in heirs}

    off, solo = frozenset(heirs[name] for name in steering.off if name in heirs), heirs.get(steering.solo or "")
    return Steering(off, solo, renamed(steering.not_here), renamed(steering.use_here), renamed(steering.nudges))


def _by_name(proposal_sets: list[ProposalSet]) -> dict[str, tuple[ProposalSpec, Positions]]:
    """Each with its hole's points. Where several windows have a name, that of the largest."""
    by_area = sorted(proposal_sets, key=lambda each: each.window.area)
    return {spec.name: (spec, each.window.hole_points) for each in by_area for spec in each.specs}


def _nearest(old: ProposalSpec, hole_points: Positions, candidates: list[ProposalSpec]) -> str | None:
    alike = [new for new in candidates if new.kind is old.kind and new.source.index == old.source.index]
    if old.kind is not Kind.PLANE:
        return next((new.name for new in alike if new.name == old.name), None)
    distance = {new.name: float(norm(new.warp.at(hole_points) - old.warp.at(hole_points)).mean()) for new in alike}
    limit = SAME_PLACE * max(old.source.reference.image.shape)
    return min((name for name in distance if distance[name] < limit), key=distance.__getitem__, default=None)
