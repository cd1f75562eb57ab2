"""Steering as the document keeps it: comparable, and with its painted regions shared between steps of history."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Point, Size
from twinfill.inputs import Nudge, Steering

T = TypeVar("T")

REFERENCE_NAME = re.compile(r"ref(\d+)")
"""How the names of a reference's proposals start."""


def reference_name(index: int) -> str:
    """Switching this name off switches off all of that reference's proposals."""
    return f"ref{index + 1}"


def reference_of(proposal: str) -> str:
    return proposal.partition("-")[0]


@dataclass(frozen=True)
class TiledSteering:
    """See `Steering`, which has the same fields."""

    off: frozenset[str] = frozenset()
    solo: str | None = None
    not_here: Mapping[str, TiledMask] = field(default_factory=dict)
    use_here: Mapping[str, TiledMask] = field(default_factory=dict)
    nudges: Mapping[str, Nudge] = field(default_factory=dict)
    takes: Mapping[Point, str | None] = field(default_factory=dict)

    @classmethod
    def of(cls, steering: Steering, size: Size) -> "TiledSteering":
        not_here, use_here = (
            {name: TiledMask.of_tile(size, tile) for name, tile in painted.items()}
            for painted in (steering.not_here, steering.use_here)
        )
        return cls(steering.off, steering.solo, not_here, use_here, steering.nudges, steering.takes)

    def for_engine(self) -> Steering:
        not_here, use_here = (
            {name: mask.tile() for name, mask in painted.items()} for painted in (self.not_here, self.use_here)
        )
        return Steering(self.off, self.solo, not_here, use_here, self.nudges, self.takes)

    def __len__(self) -> int:
        return (self.solo is not None) + sum(
            map(len, (self.off, self.not_here, self.use_here, self.nudges, self.takes))
        )

    @property
    def references_off(self) -> frozenset[str]:
        return frozenset(filter(REFERENCE_NAME.fullmatch, self.off))

    def is_off(self, name: str) -> bool:
        return name in self.off or reference_of(name) in self.off

    def among(self, names: Collection[str]) -> "TiledSteering":
        """What is said of these proposals, each by its own name."""
        known = self._renamed(lambda name: name if name in names else None)
        solo = None if known.solo and self.is_off(known.solo) else known.solo
        return replace(known, off=frozenset(filter(self.is_off, names)), solo=solo)

    def renumbered(self, indices: Mapping[int, int]) -> "TiledSteering":
        """After the references have changed places. What was said of one that has no new index is dropped."""

        def rename(name: str) -> str | None:
            if not (found := REFERENCE_NAME.match(name)):
                return name
            index = indices.get(int(found[1]) - 1)
            return None if index is None else reference_name(index) + name[found.end() :]

        return self._renamed(rename)

    def switched(self, name: str, on: bool) -> "TiledSteering":
        if on:
            return replace(self, off=self.off - {name})
        return replace(self, off=self.off | {name}, solo=None if self.solo == name else self.solo)

    def soloed(self, name: str | None) -> "TiledSteering":
        return replace(self, solo=name, off=self.off - {name, reference_of(name or "")})

    def taking(self, point: Point, name: str | None, instead_of: Collection[Point] = ()) -> "TiledSteering":
        others = {at: old for at, old in self.takes.items() if at not in instead_of}
        return replace(self, takes={**others, point: name})

    def nudged(self, name: str, nudge: Nudge) -> "TiledSteering":
        nudges = {**self.nudges, name: nudge}
        return replace(self, nudges={name: nudge for name, nudge in nudges.items() if nudge != Nudge()})

    def painted(self, name: str, region: TiledMask, *, wanted: bool) -> "TiledSteering":
        """Set where a proposal is wanted, or unwanted. The newest paint overrules any that contradicts it."""
        not_here, use_here = dict(self.not_here), dict(self.use_here)
        if wanted:
            use_here = {other: mask - region for other, mask in use_here.items()}
        mine, contrary = (use_here, not_here) if wanted else (not_here, use_here)
        mine[name] = region
        if name in contrary:
            contrary[name] -= region
        return replace(self, not_here=_without_blanks(not_here), use_here=_without_blanks(use_here))

    def _renamed(self, rename: Callable[[str], str | None]) -> "TiledSteering":
        def keys(by_name: Mapping[str, T]) -> dict[str, T]:
            return {new: value for name, value in by_name.items() if (new := rename(name))}

        off, solo = frozenset(filter(None, map(rename, self.off))), self.solo and rename(self.solo)
        takes = {point: name and rename(name) for point, name in self.takes.items() if name is None or rename(name)}
        return TiledSteering(off, solo, keys(self.not_here), keys(self.use_here), keys(self.nudges), takes)


def _without_blanks(painted: Mapping[str, TiledMask]) -> dict[str, TiledMask]:
    return {name: mask for name, mask in painted.items() if mask}
