"""Hiding the step that is left where a fill meets the photo."""

from collections.abc import Callable
from typing import Any

from twinfill.imaging.filters import gaussian_blur

RIM_WIDTH = 4
"""How far outside the hole to draw a fill, to measure its step. Wider is steadier, and less local."""
RIM_SIGMA = 2.5
"""How far the step is carried in, at least. Farther hides it better, and smears an edge that does not meet."""
RIM_FADE = 0.1
"""Where the rim has less weight than this, its step dies away. Lower carries it farther."""


def rim_correction(
    step: Any, rim: Any, sigma: float = RIM_SIGMA, blur: Callable[[Any, float], Any] = gaussian_blur
) -> Any:
    """What to add to a fill: its step from the photo, carried in from the rim by normalised convolution.

    `step` is (h, w, 3), and `rim` (h, w) is 1.0 where the step was measured and 0.0 elsewhere. Both are arrays, or
    tensors with a `blur` for those. It reaches 4 sigma, so squares that overlap by so much agree.
    """
    return blur(step * rim[..., None], sigma) / (blur(rim, sigma) + RIM_FADE)[..., None]
