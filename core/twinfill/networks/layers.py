"""Building blocks that the networks share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from twinfill.imaging.tensors import resize_bilinear


class PixelNorm(nn.LayerNorm):
    """Keeps features from growing without bound. It acts on each pixel alone, so any size of picture will do."""

    def forward(self, pictures: Tensor) -> Tensor:
        return super().forward(pictures.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def convolutions(*widths: int, stride: int = 1) -> nn.Sequential:
    """3x3 convolutions from each width to the next, each with a leaky ReLU. Only the first has the stride."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        convolution = nn.Conv2d(before, after, 3, stride=1 if layers else stride, padding=1)
        nn.init.kaiming_normal_(convolution.weight)
        layers += [convolution, *([] if layers else [PixelNorm(after)]), nn.LeakyReLU(0.1, inplace=True)]
    return nn.Sequential(*layers)


def zero_init(layer: nn.Module) -> nn.Module:
    """Starts at zero, so that an untrained network leaves the solved answer as it is."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class UNet(nn.Module):
    """Takes any size, and gives `widths[0]` channels of that size.

    With `pooled`, the batch is made of sets, such as the proposals of fills: at each level every member also sees
    its set's mean and maximum, so the answer follows any reordering and suits any count.
    """

    def __init__(self, inputs: int, widths: Sequence[int], *, pooled: bool = False) -> None:
        super().__init__()
        self.enter = nn.Sequential(nn.Conv2d(inputs, widths[0], 1), nn.LeakyReLU(0.1))
        self.first = convolutions(widths[0], widths[0])
        self.down = nn.ModuleList(convolutions(fine, coarse, coarse, stride=2) for fine, coarse in pairwise(widths))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(convolutions(fine, fine) for fine in widths[:-1])
        self.context = nn.ModuleList(nn.Conv2d(2 * width, width, 1) for width in widths if pooled)

    def forward(self, pictures: Tensor, present: Tensor | None = None) -> Tensor:
        """`present` is (sets, members), and false for padding."""
        levels = []
        features = entered = self.enter(pictures.contiguous(memory_format=torch.channels_last))
        for level, stage in enumerate([self.first, *self.down]):
            features = stage(features)
            if present is not None:
                members, real = features.unflatten(0, present.shape), present[..., None, None, None]
                mean = (members * real).sum(1) / real.sum(1).clamp(min=1)
                shared = torch.cat([mean, torch.where(real, members, -10).amax(1)], 1)
                features = (members + self.context[level](shared)[:, None]).flatten(0, 1)
            levels.append(features)
        for level, skip in reversed(list(enumerate(levels[:-1]))):
            features = self.up[level](skip + resize_bilinear(self.narrow[level](features), skip.shape[2:]))
        return features + entered
