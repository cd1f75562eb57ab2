"""How much work a fill is given."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    thorough: bool
    """Whether to try every family, polish the transforms and refine the labels."""
    context: float
    """How far around the hole to copy from, in sides of a square of its box's area."""
    finest_pixels: int
    finest_hole: int
    """The pyramid's finest level has at most so many pixels, and so many in the hole."""
    judging_pixels: int
    search_pixels: int
    cut_hole: int
    """The sizes at which transforms are judged, patches are matched, and the hole is cut."""
    patches: int
    labels: int


FULL = Budget(
    thorough=True,
    context=2.0,
    finest_pixels=700_000,
    finest_hole=70_000,
    judging_pixels=270_000,
    search_pixels=16_000,
    cut_hole=5500,
    patches=500,
    labels=40,
)
QUICK = Budget(
    thorough=False,
    context=0.6,
    finest_pixels=16_000,
    finest_hole=4000,
    judging_pixels=16_000,
    search_pixels=3000,
    cut_hole=500,
    patches=80,
    labels=10,
)
