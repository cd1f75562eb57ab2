"""Where a fill meets the photo: the removed object's fringe, and the step that is left."""

from collections.abc import Callable
from typing import Any

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import dilate, gaussian_blur
from twinfill.imaging.pixels import as_float

RIM_WIDTH = 4
"""How far outside the hole to draw a fill, to measure its step. Wider is steadier, and less local."""
RIM_SIGMA = 2.5
"""How far the step is carried in, at least. Farther hides it better, and smears an edge that does not meet."""
RIM_FADE = 0.1
"""Where the rim has less weight than this, its step dies away. Lower carries it farther."""
ADJACENT_WEIGHT = 15
"""The pixels that touch the hole count so much more. Higher follows fine detail, and carries grain in too."""
SCAN_LINES = 128
PROFILE = 16
"""Steps along each line that leaves the hole. Its outer half shows what is usual there."""
MIN_PROFILES = 24
FRINGE_CONTRAST = 0.3
"""By how much a fringe's steps exceed the usual ones, as a logarithm. Lower takes chance edges for a fringe."""
NOISE = 0.006
WIDEST_FRINGE = 0.02
"""As a part of the photo's length. What is wider is taken for scenery."""


def rim_weights(hole: Mask) -> np.ndarray:
    """The `rim` of `rim_correction`."""
    return (dilate(hole, RIM_WIDTH) + np.float32(ADJACENT_WEIGHT) * dilate(hole, 1)) * ~hole


def rim_correction(
    step: Any, rim: Any, sigma: float = RIM_SIGMA, blur: Callable[[Any, float], Any] = gaussian_blur
) -> Any:
    """What to add to a fill: its step from the photo, carried in from the rim by normalised convolution.

    `step` is (h, w, 3), and `rim` (h, w) is its weight, which is zero where it was not measured. Both are
    arrays, or tensors with a `blur` for those. It reaches 4 sigma, so squares that overlap by so much agree.
    """
    return blur(step * rim[..., None], sigma) / (blur(rim, sigma) + RIM_FADE)[..., None]


def fringe_width(photo: Image, hole: Mask, box: Box) -> int:
    """How many pixels of a soft edge or a halo lie outside the holes in `box`. Most masks leave none.

    Scenery changes as fast next to a mask as farther out. A fringe shows as faster change, all around the rim.
    """
    starts, ways = _rim_crossings(hole, box.grown(1).clipped(Box.of(hole)))
    width, stride = 0, 1
    while stride == 1 or stride * PROFILE / 2 <= WIDEST_FRINGE * max(hole.shape):
        lines = starts[:, None] + ways[:, None] * stride * np.arange(PROFILE + 1)[:, None]
        lines = lines[((lines[:, -1] >= 0) & (lines[:, -1] < hole.shape)).all(1)]
        lines = lines[~hole[lines[..., 0], lines[..., 1]].any(1)]
        if len(lines) < MIN_PROFILES:
            break
        steps = np.abs(np.diff(as_float(photo[lines[..., 0], lines[..., 1]]), axis=1)).sum(2)
        excess = np.log(steps + NOISE)
        excess -= excess[:, PROFILE // 2 :].mean(1, keepdims=True)
        raised, sides = int((excess.mean(0) > FRINGE_CONTRAST).argmin()), np.sign(lines[:, 1] - lines[:, 0]) @ (1, 2)
        # An edge of the scenery that runs along some sides is no fringe.
        if raised and all(excess[sides == n, :raised].mean() > FRINGE_CONTRAST / 2 for n in set(sides)):
            width = max(width, raised * stride)
        if 0 < raised < PROFILE // 2 - 2:  # It ends well within the profile, so a longer one would add nothing.
            break
        stride *= 2
    return width


def _rim_crossings(hole: Mask, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """Where some rows and columns leave the hole: the first known pixel and the way out, each (n, 2) of (y, x)."""
    starts, ways = [], []
    for axis, part in enumerate((hole[box.slices], hole[box.slices].T)):
        stride = len(part) // SCAN_LINES + 1
        entering = np.diff(part[::stride].astype(np.int8))
        line, place = np.nonzero(entering)
        way = -entering[line, place].astype(int)
        starts.append(np.roll(np.c_[line * stride, place + (way > 0)], axis, 1))
        ways.append(np.roll(np.c_[np.zeros_like(way), way], axis, 1))
    some = slice(None, None, sum(map(len, starts)) // (8 * SCAN_LINES) + 1)
    return np.concatenate(starts)[some] + (box.top, box.left), np.concatenate(ways)[some]
