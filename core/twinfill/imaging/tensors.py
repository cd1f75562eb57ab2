"""Warping and bilateral grid slicing, batched. Rendering, the networks and training all use these."""

import torch
from torch import Tensor
from torch.nn import functional

LUMA = (0.299, 0.587, 0.114)


def unit_grid(pictures: Tensor) -> Tensor:
    """(1, height, width, 2): the (x, y) of each pixel's centre, with the pictures' edges at -1 and 1."""
    same = torch.eye(2, 3, device=pictures.device)[None]
    return functional.affine_grid(same, [1, 1, *pictures.shape[-2:]], align_corners=False)


def grid_sample(pictures: Tensor, places: Tensor, mode: str = "bilinear") -> Tensor:
    """Read (batch, channels, ...) at places of -1 to 1. Beyond its edges a picture goes on as it ends."""
    return functional.grid_sample(pictures, places, mode, padding_mode="border", align_corners=False)


def warp(pictures: Tensor, flow: Tensor, mode: str = "bilinear") -> Tensor:
    """Each pixel takes the colour that lies `flow` (batch, 2, any, any) away, where 2 spans a side."""
    flow = functional.interpolate(flow, pictures.shape[2:], mode="bilinear")
    return grid_sample(pictures, unit_grid(pictures) + flow.permute(0, 2, 3, 1), mode)


def slice_grid(grids: Tensor, colours: Tensor, places: Tensor, guide: Tensor) -> Tensor:
    """Apply to each colour the affine transform that its grid holds at its place and its guide value.

    `grids` is (batch, 12, depth, rows, columns), `colours` (batch, 3, h, w), `places` (batch or 1, h, w, 2) and
    `guide` (batch, h, w); the last two run from -1 to 1.
    """
    # Two flat look-ups in the stacked layers: on a CPU that is three times as quick as one in three dimensions.
    depth, rows = grids.shape[2:4]
    level = ((guide + 1) * (depth / 2) - 0.5).clamp(0, depth - 1.000001)
    x, y = places[..., 0].expand_as(guide), (places[..., 1].clamp(1 / rows - 1, 1 - 1 / rows) + 1) / depth - 1
    y = y + level.detach().floor() * (2 / depth)
    lower, upper = (grid_sample(grids.flatten(2, 3), torch.stack([x, at], -1)) for at in (y, y + 2 / depth))
    red, green, blue, offset = torch.lerp(lower, upper, level.frac()[:, None]).unflatten(1, (3, 4)).unbind(2)
    return offset.addcmul(red, colours[:, :1]).addcmul(green, colours[:, 1:2]).addcmul(blue, colours[:, 2:])


def luma(colours: Tensor) -> Tensor:
    """(batch, 3, h, w) to (batch, h, w)."""
    return LUMA[0] * colours[:, 0] + LUMA[1] * colours[:, 1] + LUMA[2] * colours[:, 2]
