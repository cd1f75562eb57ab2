"""The colour-spatial transformer (TransFill, Section 3.2 and Table 5). It predicts what the solved transform left."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinfill.imaging.tensors import slice_grid, unit_grid
from twinfill.networks.fusion_inputs import EVIDENCE, HINTS, FusionInputs
from twinfill.networks.layers import convolutions, zero_init

GRID = 8
MAX_SHIFT = 3.0
"""In the pixels of the case."""
TINT_SCALE = 0.1
SLOPE_SCALE = 0.2
"""Changes of contrast are kept smaller than tints, since a loss would gladly trade contrast for safety."""


@dataclass(frozen=True, eq=False)
class Residual:
    flow: Tensor
    """(proposals, 2, 8, 8), where 2 spans a side."""
    tint: Tensor
    """(proposals, 3, h, w): what the colour grid adds to each proposal."""


class ColourSpatialTransformer(nn.Module):
    """The paper's size is width 32 and 5 levels, which looks at 256 pixels."""

    def __init__(self, width: int = 16, levels: int = 2) -> None:
        super().__init__()
        self.side = GRID << levels
        widths = [min(width << level, 512) for level in range(levels + 1)]
        stages: list[nn.Module] = [nn.Conv2d(7 + EVIDENCE + HINTS, width, 1), nn.PReLU()]
        for before, after in zip([width, *widths], widths[:-1], strict=False):
            stages += [convolutions(before, after, after), nn.AvgPool2d(2)]
        self.encoder = nn.Sequential(*stages, convolutions(widths[-2], widths[-1], widths[-1]))
        self.colour = zero_init(nn.Conv2d(widths[-1] + HINTS, 12 * GRID, 1))
        self.warp = zero_init(nn.Conv2d(widths[-1] + HINTS, 4, 3, padding=1))
        self.guide = nn.Sequential(nn.Conv2d(3, 16, 1), nn.PReLU(), nn.Conv2d(16, 1, 1), nn.Tanh())

    def forward(self, inputs: FusionInputs) -> Residual:
        channels = torch.cat(
            [inputs.images, inputs.shared(inputs.single), inputs.shared(inputs.hole), inputs.evidence, inputs.hints], 1
        )
        channels = functional.interpolate(channels, (self.side, self.side), mode="bilinear", antialias=True)
        features = torch.cat(
            [self.encoder(channels), functional.avg_pool2d(channels[:, -HINTS:], self.side // GRID)], 1
        )
        scales = features.new_tensor([SLOPE_SCALE] * 3 + [1]).repeat(3).view(12, 1, 1, 1) * TINT_SCALE
        grids = self.colour(features).unflatten(1, (12, GRID)) * scales
        tint = slice_grid(grids, inputs.images, unit_grid(inputs.images), self.guide(inputs.images)[:, 0])
        # Each hinted way is followed as far as the network trusts it.
        shift, *trusts = self.warp(features).split((2, 1, 1), 1)
        hinted = sum(trust * way for trust, way in zip(trusts, features[:, -HINTS:].split(2, 1), strict=False))
        pixel = 2 / features.new_tensor(inputs.hole.shape[:1:-1]).view(2, 1, 1)
        return Residual(MAX_SHIFT * torch.tanh((hinted + shift / 8) / 4 / MAX_SHIFT) * pixel, tint)
