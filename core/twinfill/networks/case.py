"""What the fusion networks are given about one hole."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Self

from torch import Tensor

REDUCTION = 3
"""The networks work at this fraction of the size at which proposals are compared."""
EVIDENCE = 18
HINTS = 10


@dataclass(frozen=True, eq=False)
class Case:
    """Every map is (proposals, channels, h, w), or (1, channels, h, w) if the proposals share it."""

    images: Tensor
    """After the solved transform, about zero and at unit contrast."""
    single: Tensor
    """The single-photo fill in the hole, and the target around it."""
    hole: Tensor
    evidence: Tensor
    """Validity first; see `fusion.evidence`."""
    hints: Tensor
    """The way (x, y) to the reference's best alignment, the slip and the tint left at the rim, and the tint applied."""
    certainty: Tensor
    """The solved confidence, as a logit."""
    score: Tensor
    """The solved preference among proposals, as a logarithm."""

    @property
    def valid(self) -> Tensor:
        return self.evidence[:, :1]

    def shared(self, maps: Tensor) -> Tensor:
        return maps.expand(len(self.images), -1, -1, -1)

    def tensors(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def changed(self, change: Callable[[Tensor], Tensor]) -> Self:
        return replace(self, **{name: change(maps) for name, maps in self.tensors().items()})

    def only(self, proposals: list[int]) -> Self:
        return self.changed(lambda maps: maps[proposals] if len(maps) == len(self.images) > 1 else maps)
