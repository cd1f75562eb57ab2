"""Completing the parallax field where the hole hides it, in the reference's frame, which has no hole.

A robust thin plate is fitted to the measured parallax, and softened along the reference's edges. The network
corrects how stiff the plate is at each node, and how far each measurement is believed.
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinfill.networks.layers import UNet, convolutions, zero_init
from twinfill.networks.thin_plate import DIRECTIONS, STENCILS, GridSamples, differences, fit_thin_plate

NODE_SPACING = 8
MAX_NODES = 2000
STIFFNESS = (4e-4, 4e-4, 2e-4, 2e-4, 0.6, 0.6, 0.15, 0.15)
"""By stencil. Slope costs next to nothing, so flat surfaces and straight lines go on straight."""
TEAR = (0.4, 0.4, 0.4, 0.4, 0.13, 0.13, 0.13, 0.13)
EDGE = 0.07
MATCH_NOISE = 0.2
OUTLIER = 0.3
SOFTENED_ROUNDS = 3
MAX_CORRECTION = 7.0


@dataclass(frozen=True, eq=False)
class CompletionInputs:
    """Parallax as measured around a hole. Places are (x, y) in the pixels of `reference`."""

    reference: Tensor
    """(3, height, width)"""
    hole: Tensor
    """(1, any, any): where the hole lies in the reference at no parallax."""
    direction: Tensor
    """(2, rows, columns): how far a unit of parallax moves each node."""
    places: Tensor
    parallax: Tensor
    quality: Tensor
    """(measurements, 4): the fields of `MatchQuality`."""

    @staticmethod
    def grid_shape(height: int, width: int) -> tuple[int, int]:
        spacing = max(NODE_SPACING, (height * width / MAX_NODES) ** 0.5)
        return max(round(height / spacing), 3), max(round(width / spacing), 3)

    @property
    def shape(self) -> tuple[int, int]:
        return self.direction.shape[1], self.direction.shape[2]

    @cached_property
    def samples(self) -> GridSamples:
        return self.samples_at(self.places)

    def samples_at(self, places: Tensor) -> GridSamples:
        scale = places.new_tensor([self.shape[1] / self.reference.shape[2], self.shape[0] / self.reference.shape[1]])
        return GridSamples((places + 0.5) * scale - 0.5, self.shape)

    def hidden(self, surface: Tensor) -> Tensor:
        """(rows, columns): which nodes land in the hole, at that parallax."""
        same = torch.eye(2, 3, device=surface.device)[None]
        nodes = functional.affine_grid(same, [1, 1, *self.shape], align_corners=False)
        shift = (self.direction * surface).permute(1, 2, 0) / surface.new_tensor(self.reference.shape[:0:-1])
        return functional.grid_sample(self.hole[None], nodes - 2 * shift, padding_mode="border", align_corners=False)[
            0, 0
        ]


class Completion(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.look = nn.Sequential(
            convolutions(3, width // 2, width // 2, stride=2), convolutions(width // 2, width, stride=2)
        )
        self.body = UNet(width + 2 * len(STENCILS) + 7, [width, width * 3 // 2, width * 2, width * 2])
        self.stiffen = zero_init(nn.Conv2d(width, len(STENCILS), 3, padding=1))
        self.remember = zero_init(nn.Conv2d(width, width, 1))
        self.believe = nn.Sequential(nn.Linear(width + 6, width), nn.PReLU(), zero_init(nn.Linear(width, 1)))

    def describe(self, gap: CompletionInputs) -> Tensor:
        small = functional.interpolate(gap.reference[None], size=[4 * side for side in gap.shape], mode="area")
        return self.look((small - small.mean((2, 3), keepdim=True)) * 4)[0]

    def forward(
        self, gap: CompletionInputs, description: Tensor, surface: Tensor, bends: Tensor, edges: Tensor, weights: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Factors for the stiffness and for the weights, given the surface so far, and the next round's description."""
        misfit = torch.asinh((gap.parallax - gap.samples.read(surface)) / OUTLIER)
        kept, total, pull = gap.samples.spread(torch.stack([weights * 10, torch.ones_like(misfit), misfit]))
        state = torch.stack([kept.log1p(), total / 4, pull / (total + 1), gap.hidden(surface)])
        height = torch.asinh((surface - functional.avg_pool2d(surface[None], 9, 1, 4, count_include_pad=False)) / 2)
        evidence = [description, torch.asinh(bends) / 2, edges.log() / 3, state, height, gap.direction]
        features = self.body(torch.cat(evidence)[None])
        precision, correlation, agree, sure = gap.quality.T
        own = torch.stack(
            [precision.log() / 3, (1.01 - correlation).log() / 2, agree, sure, misfit / 2, misfit.abs() / 2]
        )
        belief = self.believe(torch.cat([gap.samples.read(features[0]), own]).T)[:, 0]
        return _factor(self.stiffen(features)[0]), _factor(belief), description + self.remember(features)[0]


def complete(gap: CompletionInputs, network: Completion | None) -> list[Tensor]:
    """Parallax at every node, after each round: first the smooth plate, last the one that best follows edges."""
    precision, _, agree, sure = gap.quality.T
    trust = (0.3 + 0.7 * agree * sure) * MATCH_NOISE**2 / (1 / precision + MATCH_NOISE**2)
    stiffness, tear = (trust.new_tensor(values)[:, None, None] for values in (STIFFNESS, TEAR))

    def believed(surface: Tensor) -> Tensor:
        return trust / (1 + (gap.samples.read(surface) - gap.parallax) ** 2 / (OUTLIER**2 + 1 / precision))

    even = stiffness.expand(-1, *gap.shape)
    first = fit_thin_plate(gap.samples, gap.parallax, trust, 2 * even)
    surfaces = [fit_thin_plate(gap.samples, gap.parallax, believed(first), even / 4)]
    edges, description = _edges(gap), None if network is None else network.describe(gap)
    for _ in range(SOFTENED_ROUNDS):
        surface = surfaces[-1].detach()
        bends, weights = differences(surface) / tear, believed(surface)
        softened = stiffness * edges / (1 + bends**2).sqrt()
        if network is not None:
            stiffer, belief, description = network(gap, description, surface, bends, edges, weights)
            softened, weights = softened * stiffer, weights * belief
        surfaces.append(fit_thin_plate(gap.samples, gap.parallax, weights, softened))
    return surfaces


def _edges(gap: CompletionInputs) -> Tensor:
    """(stencils, rows, columns): near 1 within a colour, small across an edge."""
    colours = functional.adaptive_avg_pool2d(gap.reference, gap.shape)
    alike = 1 / (1 + differences(colours)[: len(DIRECTIONS)].square().sum(1) / EDGE**2) + 0.01
    both_sides = [torch.minimum(ahead, ahead.roll(way, (0, 1))) for ahead, way in zip(alike, DIRECTIONS, strict=True)]
    return torch.cat([alike, torch.stack(both_sides)])


def _factor(raw: Tensor) -> Tensor:
    return (MAX_CORRECTION * torch.tanh(raw / MAX_CORRECTION)).exp()
