"""Carrying steering over to the next fill, whose homographies may be numbered differently."""

from collections.abc import Mapping
from typing import TypeVar

from twinfill.imaging.geometry import Positions, norm
from twinfill.inputs import Steering
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.spec import Kind, ProposalSpec

Value = TypeVar("Value")

SAME_PLACE = 0.004
"""Two proposals are one if they put the reference within this part of the photo's length of each other."""


def carry_steering(steering: Steering, old: list[ProposalSet], new: list[ProposalSet], names: list[str]) -> Steering:
    """For the new proposals, which have `names`. A homography's heir is the nearest one. The rest is dropped."""
    candidates = [spec for spec, _ in _planes(new).values()]
    heirs = {name: name for name in names if name not in _planes(new)}
    for name, (spec, hole_points) in _planes(old).items():
        if heir := _nearest(spec, hole_points, candidates):
            heirs[name] = heir

    def renamed(by_name: Mapping[str, Value]) -> dict[str, Value]:
        return {heirs[name]: value for name, value in by_name.items() if name in heirs}

    off, solo = frozenset(heirs[name] for name in steering.off if name in heirs), heirs.get(steering.solo or "")
    takes = {point: name for point, name in steering.takes.items() if name is None or name in heirs}
    return Steering(off, solo, renamed(steering.not_here), renamed(steering.use_here), renamed(steering.nudges), takes)


def _planes(proposal_sets: list[ProposalSet]) -> dict[str, tuple[ProposalSpec, Positions]]:
    """Each with its hole's points. Where several windows have a name, that of the largest."""
    by_area = sorted(proposal_sets, key=lambda each: each.window.area)
    return {
        spec.name: (spec, each.window.hole_points) for each in by_area for spec in each.specs if spec.kind is Kind.PLANE
    }


def _nearest(old: ProposalSpec, hole_points: Positions, candidates: list[ProposalSpec]) -> str | None:
    alike = [new for new in candidates if new.source.index == old.source.index]
    distance = {new.name: float(norm(new.warp.at(hole_points) - old.warp.at(hole_points)).mean()) for new in alike}
    limit = SAME_PLACE * max(old.source.reference.image.shape)
    return min((name for name in distance if distance[name] < limit), key=distance.__getitem__, default=None)
