"""How much work a fill is given."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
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
    patches: int
    labels: int


FULL = Effort(True, 1.5, 700_000, 70_000, 270_000, 16_000, 5500, 500, 40)
QUICK = Effort(False, 0.6, 16_000, 4000, 16_000, 3000, 500, 80, 10)
