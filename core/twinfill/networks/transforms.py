"""Warping and bilateral grid slicing, batched. Rendering, the networks and training all use these."""

import torch
from torch import Tensor
from torch.nn import functional

LUMA = (0.299, 0.587, 0.114)


def unit_grid(pictures: Tensor) -> Tensor:
    """(1, height, width, 2): the (x, y) of each pixel's centre, with the pictures' edges at -1 and 1."""
    same = torch.eye(2, 3, device=pictures.device)[None]
    return functional.affine_grid(same, [1, 1, *pictures.shape[-2:]], align_corners=False)


def look_up(pictures: Tensor, places: Tensor, mode: str = "bilinear") -> Tensor:
    """Read (batch, channels, ...) at places of -1 to 1. Beyond its edges a picture goes on as it ends."""
    return functional.grid_sample(pictures, places, mode, padding_mode="border", align_corners=False)


def warp(pictures: Tensor, flow: Tensor, mode: str = "bilinear") -> Tensor:
    """Each pixel takes the colour that lies `flow` (batch, 2, any, any) away, where 2 spans a side."""
    flow = functional.interpolate(flow, pictures.shape[2:], mode="bilinear")
    return look_up(pictures, unit_grid(pictures) + flow.permute(0, 2, 3, 1), mode)


def slice_grid(grids: Tensor, colours: Tensor, places: Tensor, guide: Tensor) -> Tensor:
    """Apply to each colour the affine transform that its grid holds at its place and its guide value.

    `grids` is (batch, 12, depth, rows, columns), `colours` (batch, 3, h, w), `places` (batch or 1, h, w, 2) and
    `guide` (batch, h, w); the last two run from -1 to 1.
    """
    cells = torch.cat([places.expand(*guide.shape, 2), guide[..., None]], -1)
    affine = look_up(grids, cells[:, None])[:, :, 0].unflatten(1, (3, 4))
    return (affine[:, :, :3] * colours[:, None]).sum(2) + affine[:, :, 3]


def luma(colours: Tensor) -> Tensor:
    """(batch, 3, h, w) to (batch, h, w)."""
    return LUMA[0] * colours[:, 0] + LUMA[1] * colours[:, 1] + LUMA[2] * colours[:, 2]
