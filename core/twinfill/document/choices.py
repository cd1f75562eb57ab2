"""Steering as the document keeps it: comparable, and with its painted regions shared between steps of history."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from twinfill.document.stencil import Stencil
from twinfill.imaging.boxes import Size
from twinfill.inputs import Nudge, Steering


@dataclass(frozen=True)
class Choices:
    """See `Steering`, which has the same fields."""

    off: frozenset[str] = frozenset()
    solo: str | None = None
    not_here: Mapping[str, Stencil] = field(default_factory=dict)
    use_here: Mapping[str, Stencil] = field(default_factory=dict)
    nudges: Mapping[str, Nudge] = field(default_factory=dict)

    @classmethod
    def of(cls, steering: Steering, size: Size) -> "Choices":
        not_here, use_here = (
            {name: Stencil.of_tile(size, tile) for name, tile in painted.items()}
            for painted in (steering.not_here, steering.use_here)
        )
        return cls(steering.off, steering.solo, not_here, use_here, steering.nudges)

    def steering(self) -> Steering:
        not_here, use_here = (
            {name: stencil.tile() for name, stencil in painted.items()} for painted in (self.not_here, self.use_here)
        )
        return Steering(self.off, self.solo, not_here, use_here, self.nudges)

    def __len__(self) -> int:
        return len(self.off) + (self.solo is not None) + len(self.not_here) + len(self.use_here) + len(self.nudges)

    def among(self, names: Collection[str]) -> "Choices":
        """Without what is said of any other proposal."""
        return Choices(
            self.off.intersection(names),
            self.solo if self.solo in names else None,
            {name: stencil for name, stencil in self.not_here.items() if name in names},
            {name: stencil for name, stencil in self.use_here.items() if name in names},
            {name: nudge for name, nudge in self.nudges.items() if name in names},
        )

    def switched(self, name: str, on: bool) -> "Choices":
        if on:
            return replace(self, off=self.off - {name})
        return replace(self, off=self.off | {name}, solo=None if self.solo == name else self.solo)

    def soloed(self, name: str | None) -> "Choices":
        return replace(self, solo=name, off=self.off - {name})

    def nudged(self, name: str, nudge: Nudge) -> "Choices":
        nudges = {**self.nudges, name: nudge}
        return replace(self, nudges={name: nudge for name, nudge in nudges.items() if nudge != Nudge()})

    def painted(self, name: str, region: Stencil, *, wanted: bool) -> "Choices":
        """Set where a proposal is wanted, or unwanted. The newest paint overrules any that contradicts it."""
        not_here, use_here = dict(self.not_here), dict(self.use_here)
        if wanted:
            use_here = {other: stencil - region for other, stencil in use_here.items()}
        mine, contrary = (use_here, not_here) if wanted else (not_here, use_here)
        mine[name] = region
        if name in contrary:
            contrary[name] -= region
        return replace(self, not_here=_without_blanks(not_here), use_here=_without_blanks(use_here))


def _without_blanks(painted: Mapping[str, Stencil]) -> dict[str, Stencil]:
    return {name: stencil for name, stencil in painted.items() if stencil}
