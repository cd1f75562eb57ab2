"""Warping, filtering and bilateral grid slicing in torch. Rendering, the networks and training all use these.

They keep to what Apple's backend has: no adaptive pooling, and no border padding in `grid_sample`.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def unit_grid(pictures: Tensor) -> Tensor:
    """(1, height, width, 2): the (x, y) of each pixel's centre, with the pictures' edges at -1 and 1."""
    y, x = (torch.linspace(1 / n - 1, 1 - 1 / n, n, device=pictures.device) for n in pictures.shape[-2:])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)[None]


def grid_sample(pictures: Tensor, places: Tensor, mode: str = "bilinear") -> Tensor:
    """Read (batch, channels, h, w) at places of -1 to 1. Beyond its edges a picture goes on as it ends."""
    (height, width), (x, y) = pictures.shape[2:], places.unbind(-1)
    inside = torch.stack([x.clamp(1 / width - 1, 1 - 1 / width), y.clamp(1 / height - 1, 1 - 1 / height)], -1)
    return functional.grid_sample(pictures, inside, mode, padding_mode="reflection", align_corners=False)


def warp(pictures: Tensor, flow: Tensor, mode: str = "bilinear") -> Tensor:
    """Each pixel takes the colour that lies `flow` (batch, 2, any, any) away, where 2 spans a side."""
    flow = resize_bilinear(flow, pictures.shape[2:])
    return grid_sample(pictures, unit_grid(pictures) + flow.permute(0, 2, 3, 1), mode)


def resize_bilinear(pictures: Tensor, shape: Sequence[int]) -> Tensor:
    return functional.interpolate(pictures, size=tuple(shape), mode="bilinear")


def interpolation_matrix(places: Tensor, count: int, radius: float = 1.0) -> Tensor:
    """(places, count): it reads `count` values at `places`, linearly. A larger `radius` also smooths them."""
    distance = places.clamp(0, count - 1)[:, None] - torch.arange(count, device=places.device)
    weights = (1 - distance.abs() / radius).clamp(min=0)
    return weights / weights.sum(1, keepdim=True)


def resize_smoothly(pictures: Tensor, shape: Sequence[int]) -> Tensor:
    """Bilinear, without aliasing where it shrinks."""
    rows, columns = (
        interpolation_matrix(
            (torch.arange(new, device=pictures.device) + 0.5) * old / new - 0.5, old, max(old / new, 1)
        )
        for old, new in zip(pictures.shape[-2:], shape, strict=True)
    )
    return rows @ pictures @ columns.T


def blur(pictures: Tensor, sigma: float) -> Tensor:
    """A Gaussian over (channels, h, w), going on past the edges as they end."""
    radius = math.ceil(3 * sigma)
    if pictures.is_cpu:  # OpenCV's is several times quicker there.
        import cv2  # The training loop runs without it.

        size, planes = (2 * radius + 1,) * 2, pictures.numpy()
        blurred = np.empty(planes.shape, np.float32)
        for plane, out in zip(planes, blurred, strict=True):
            cv2.GaussianBlur(plane, size, sigma, out, borderType=cv2.BORDER_REPLICATE)
        return torch.from_numpy(blurred)
    bell = (torch.arange(-radius, radius + 1, device=pictures.device).square() / (-2 * sigma**2)).softmax(0)
    padded = functional.pad(pictures[None], [radius] * 4, mode="replicate")
    for shape in ((1, -1), (-1, 1)):
        padded = functional.conv2d(padded, bell.view(shape).repeat(len(pictures), 1, 1, 1), groups=len(pictures))
    return padded[0]


def slice_grid(grids: Tensor, guide: Tensor) -> Tensor:
    """What each pixel's bilateral grid holds at its place and its guide value (Chen, Paris and Durand, 2007).

    `grids` is (batch, channels, depth, rows, columns), and `guide` (batch, 1, h, w) from -1 to 1.
    """
    depth, rows = grids.shape[2:4]
    level = ((guide[:, 0] + 1) * (depth / 2) - 0.5).clamp(0, depth - 1.000001)
    x, y = unit_grid(guide).unbind(-1)
    # Two flat look-ups in the stacked layers: on a CPU that is three times as quick as one in three dimensions.
    y = (y.clamp(1 / rows - 1, 1 - 1 / rows) + 1 + 2 * level.detach().floor()) / depth - 1
    places = (torch.stack([x.expand_as(y), at], -1) for at in (y, y + 2 / depth))
    lower, upper = (grid_sample(grids.flatten(2, 3), each) for each in places)
    return torch.lerp(lower, upper, level.frac()[:, None])
