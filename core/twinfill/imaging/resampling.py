"""Reading a photo's original pixels at any positions: bicubic at full size, a box filter when shrinking.

Only the pixels under each position are touched, so the photo's size and the positions' spread cost nothing.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.geometry import Positions
from twinfill.imaging.jit import compiled, jitable
from twinfill.imaging.pixels import white_of

if TYPE_CHECKING:
    from torch import Tensor

TAPS = 4
"""Along each axis. More would alias less when shrinking past four times, and cost their square."""
RUN = 16
"""The samples under one row of taps, rounded up to whole vector registers."""
CUBIC = -0.75
"""Keys' parameter, as in OpenCV and torch. Lower is sharper, and rings more."""
MAX_CUBIC_SPACING = 1.5
"""Past it the cubic kernel's aliasing shows more than the box's softness."""
MIN_COVERAGE = 0.3
"""The part of a kernel that must lie on usable pixels. Dividing by less would magnify their noise."""


def resample(photo: Image, points: Positions, spacing: float) -> np.ndarray:
    """(..., 3) float32, with white at 1, at (..., 2) points that lie about `spacing` pixels apart.

    Beyond its edges the photo goes on as it ends. A photo that is not C-contiguous is copied on every call.
    """
    return resample_outside(photo, np.empty((0, 0), bool), points, spacing)[0]


def resample_outside(photo: Image, barred: Mask, points: Positions, spacing: float) -> tuple[np.ndarray, Mask]:
    """`resample` that never reads a barred pixel, and where enough others were near. Elsewhere it is black."""
    listed = np.ascontiguousarray(points, np.float32).reshape(-1, 2)
    colours, covered = np.zeros((len(listed), 3), np.float32), np.zeros(len(listed), bool)
    gain, run = np.float32(1 / white_of(photo.dtype)), np.empty(RUN, np.float32)
    photo, barred, listed = map(_read_only, (photo, barred, listed))
    _gather(photo, barred, listed, np.float32(spacing), gain, colours, covered, run)
    return colours.reshape(*points.shape[:-1], 3), covered.reshape(points.shape[:-1])


def resample_tensor(photo: "Tensor", points: "Tensor", spacing: float) -> "Tensor":
    """`resample` for an (h, w, 3) photo on any device, in the photo's own range. It never waits for the device.

    On a CPU, `resample` is many times quicker.
    """
    import torch  # Slow to load, and the arrays' path has no use for it.

    first, stride, weights = _kernel(points.nan_to_num().clamp(-1e7, 1e7), spacing, torch.floor)
    taps = (first[..., None] + stride * torch.arange(TAPS, device=points.device)).long()
    columns, rows = taps[..., 0, :].clamp(0, photo.shape[1] - 1), taps[..., 1, :].clamp(0, photo.shape[0] - 1)
    across, down = torch.stack(weights, -1).unbind(-2)
    colours = points.new_zeros(*points.shape[:-1], 3)
    for tap in range(TAPS):  # A row at a time, to hold a quarter of the memory.
        row = photo[rows[..., tap, None], columns]
        colours += (row * (across * down[..., tap, None])[..., None]).sum(-2)
    return colours


def _read_only(array: np.ndarray) -> np.ndarray:
    """One kind of array, so that the loop is compiled once for each depth."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@jitable
def _ramp(value: Any) -> Any:
    """Clamped to 0..1, in a way that both numbers and tensors know."""
    return (abs(value) - abs(value - 1) + 1) / 2


@jitable
def _kernel(centre: Any, spacing: Any, floor: Any) -> tuple[Any, float, tuple[Any, Any, Any, Any]]:
    """Along one axis, for a number or a tensor: the first tap's place, the distance between taps, and their weights."""
    if spacing < MAX_CUBIC_SPACING:
        t = centre - floor(centre)
        before, after = CUBIC * t * (1 - t) * (1 - t), CUBIC * t * t * (1 - t)
        ease = t * t * (3 - 2 * t)
        return centre - t - 0.5, 1.0, (before, 1 - ease - after, ease - before, after)
    stride = spacing / TAPS if spacing > TAPS - 1 else 1.0
    start = centre - spacing / 2 + 0.5
    # Where whole pixels are taps, the box covers the outer ones in part.
    t = (start - floor(start)) * (spacing <= TAPS - 1)
    end = t + spacing / stride
    share = stride / spacing
    weights = (1 - t) * share, _ramp(end - 1) * share, _ramp(end - 2) * share, _ramp(end - 3) * share
    return start - t + stride / 2, stride, weights


@jitable
def _dot(weights: Any, values: Any) -> np.float32:
    single = np.float32
    first = single(weights[0]) * single(values[0]) + single(weights[1]) * single(values[1])
    return first + single(weights[2]) * single(values[2]) + single(weights[3]) * single(values[3])


@jitable
def _any_barred(bars: np.ndarray, corner: int, width: int) -> bool:
    found = False
    for j in range(TAPS):
        for i in range(TAPS):
            found |= bars[np.uint64(corner + j * width + i)]
    return found


@jitable
def _sum_rows(samples: np.ndarray, start: int, row: int, weights: Any, run: np.ndarray) -> None:
    for offset in range(len(run)):
        at, step = np.uint64(start + offset), np.uint64(row)
        reads = samples[at], samples[at + step], samples[at + step + step], samples[at + step + step + step]
        run[offset] = _dot(weights, reads)


@compiled
def _gather(
    photo: Image,
    barred: Mask,
    points: Positions,
    spacing: np.float32,
    gain: np.float32,
    colours: np.ndarray,
    covered: Mask,
    run: np.ndarray,
) -> None:
    """Most taps lie side by side. Their rows are summed into `run` first, which is three times as quick."""
    height, width = photo.shape[:2]
    masked, samples, bars = len(barred) > 0, photo.reshape(-1), barred.reshape(-1)
    for n in range(len(points)):
        left, stride, across = _kernel(points[n, 0], spacing, np.floor)
        top, stride, down = _kernel(points[n, 1], spacing, np.floor)
        corner = int(top) * width + int(left)
        is_inside = stride == 1 and 0 < int(left) <= width - RUN / 3 and 0 < int(top) <= height - TAPS
        if is_inside and not (masked and _any_barred(bars, corner, width)):
            _sum_rows(samples, 3 * corner, 3 * width, down, run)
            for channel in range(3):
                reads = run[channel], run[3 + channel], run[6 + channel], run[9 + channel]
                colours[n, channel] = gain * _dot(across, reads)
            covered[n] = True
            continue
        red = green = blue = total = np.float32(0)
        for j in range(TAPS):
            if down[j] == 0:
                continue
            y = np.uint64(min(max(int(top + j * stride), 0), height - 1))
            for i in range(TAPS):
                x = np.uint64(min(max(int(left + i * stride), 0), width - 1))
                if not (masked and barred[y, x]):
                    weight = np.float32(across[i] * down[j])
                    red += weight * np.float32(photo[y, x, 0])
                    green += weight * np.float32(photo[y, x, 1])
                    blue += weight * np.float32(photo[y, x, 2])
                    total += weight
        if total > MIN_COVERAGE:
            scale = gain / total
            colours[n, 0], colours[n, 1], colours[n, 2], covered[n] = red * scale, green * scale, blue * scale, True
