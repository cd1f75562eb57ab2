"""The colour-spatial transformer (TransFill, Section 3.2 and Table 5). It predicts what the solved transform left."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinfill.imaging.tensors import resize_smoothly, slice_grid, warp
from twinfill.networks.fusion_inputs import FLOW_HINTS, HINT_SCALE, HINTS, Evidence, FusionInputs
from twinfill.networks.layers import convolutions, zero_init

GRID = 8
MAX_SHIFT = 3.0
"""In the networks' pixels. More could mend a worse alignment, or bend what is straight."""
COLOUR_SCALE = 0.1
MAX_GAIN = 0.3
"""The logarithm of the most by which it may change contrast."""
MAX_OFFSET = 0.3
"""As a part of the contrast, for a tint that the rim does not show."""
MIXING_SCALE = 0.2
"""Mixing between channels is kept smaller than tints, since it acts only at the networks' size."""


@dataclass(frozen=True, eq=False)
class Residual:
    """Each is (batch, proposals, channels, ...). A proposal is warped, multiplied by `gain`, and has `tint` added."""

    flow: Tensor
    """(2, 8, 8), where 2 spans a side."""
    gain: Tensor
    tint: Tensor


class ColourSpatialTransformer(nn.Module):
    """The paper's size is width 32 and 5 levels, which looks at 256 pixels."""

    def __init__(self, width: int = 16, levels: int = 2) -> None:
        super().__init__()
        self.side = GRID << levels
        widths = [min(width << level, 512) for level in range(levels + 1)]
        stages: list[nn.Module] = [nn.Conv2d(7 + len(Evidence) + HINTS, width, 1), nn.PReLU()]
        for before, after in zip([width, *widths], widths[:-1], strict=False):
            stages += [convolutions(before, after, after), nn.AvgPool2d(2)]
        self.encoder = nn.Sequential(*stages, convolutions(widths[-2], widths[-1], widths[-1]))
        self.colour = zero_init(nn.Conv2d(widths[-1] + HINTS, 13 * GRID, 1))
        self.warp = zero_init(nn.Conv2d(widths[-1] + HINTS, FLOW_HINTS, 3, padding=1))
        self.guide = nn.Sequential(nn.Conv2d(3, 16, 1), nn.PReLU(), nn.Conv2d(16, 1, 1), nn.Tanh())

    def forward(self, inputs: FusionInputs) -> tuple[Residual, Tensor]:
        """The residual, and the images with it applied."""
        channels = inputs.stack(inputs.images, inputs.single, inputs.hole, inputs.evidence, inputs.hints)
        channels = resize_smoothly(channels, (self.side, self.side))
        hints = functional.avg_pool2d(channels[:, -HINTS:], self.side // GRID)
        features = torch.cat([self.encoder(channels), hints], 1)

        # Each hinted flow is followed as far as the network trusts it.
        hinted = (hints[:, : 2 * FLOW_HINTS].unflatten(1, (FLOW_HINTS, 2)) * self.warp(features)[:, :, None]).sum(1)
        right, down = (MAX_SHIFT * torch.tanh(hinted / (HINT_SCALE * MAX_SHIFT))).unbind(1)
        flow = torch.stack([right / inputs.hole.shape[-1], down / inputs.hole.shape[-2]], 1) * 2
        images = warp(inputs.images.flatten(0, 1), flow)

        grids = self.colour(features).unflatten(1, (13, GRID)) * COLOUR_SCALE
        diagonal, upper, lower, offset, trust = slice_grid(grids, self.guide(images)).split(3, 1)
        # The step that is left at the rim may be light, which is to be met, or a bystander.
        step = inputs.hints.flatten(0, 1)[:, 2 * FLOW_HINTS :][:, :3] / HINT_SCALE
        offset = MAX_OFFSET * torch.tanh(offset / MAX_OFFSET) + torch.tanh(trust / COLOUR_SCALE) * step
        gain = (MAX_GAIN * torch.tanh(diagonal / MAX_GAIN)).exp()
        tint = offset + MIXING_SCALE * (upper * images.roll(1, 1) + lower * images.roll(-1, 1))
        return Residual(*map(inputs.unstack, (flow, gain, tint))), inputs.unstack(images * gain + tint)
