"""Steering as the document keeps it: comparable, and with its painted regions shared between steps of history."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Size
from twinfill.inputs import Nudge, Steering


@dataclass(frozen=True)
class TiledSteering:
    """See `Steering`, which has the same fields."""

    off: frozenset[str] = frozenset()
    solo: str | None = None
    not_here: Mapping[str, TiledMask] = field(default_factory=dict)
    use_here: Mapping[str, TiledMask] = field(default_factory=dict)
    nudges: Mapping[str, Nudge] = field(default_factory=dict)

    @classmethod
    def of(cls, steering: Steering, size: Size) -> "TiledSteering":
        not_here, use_here = (
            {name: TiledMask.of_tile(size, tile) for name, tile in painted.items()}
            for painted in (steering.not_here, steering.use_here)
        )
        return cls(steering.off, steering.solo, not_here, use_here, steering.nudges)

    def for_engine(self) -> Steering:
        not_here, use_here = (
            {name: mask.tile() for name, mask in painted.items()} for painted in (self.not_here, self.use_here)
        )
        return Steering(self.off, self.solo, not_here, use_here, self.nudges)

    def __len__(self) -> int:
        return len(self.off) + (self.solo is not None) + len(self.not_here) + len(self.use_here) + len(self.nudges)

    def among(self, names: Collection[str]) -> "TiledSteering":
        """Without what is said of any other proposal."""
        return TiledSteering(
            self.off.intersection(names),
            self.solo if self.solo in names else None,
            {name: mask for name, mask in self.not_here.items() if name in names},
            {name: mask for name, mask in self.use_here.items() if name in names},
            {name: nudge for name, nudge in self.nudges.items() if name in names},
        )

    def switched(self, name: str, on: bool) -> "TiledSteering":
        if on:
            return replace(self, off=self.off - {name})
        return replace(self, off=self.off | {name}, solo=None if self.solo == name else self.solo)

    def soloed(self, name: str | None) -> "TiledSteering":
        return replace(self, solo=name, off=self.off - {name})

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


def _without_blanks(painted: Mapping[str, TiledMask]) -> dict[str, TiledMask]:
    return {name: mask for name, mask in painted.items() if mask}
