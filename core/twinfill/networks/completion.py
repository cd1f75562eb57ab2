"""Completing the parallax field where the hole hides it, in the reference's frame, which has no hole.

A robust thin plate is fitted to the measured parallax, and softened along the reference's edges. The network
corrects how stiff the plate is at each node, what shape it has at rest, and how far each measurement is believed.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinfill.imaging.tensors import grid_sample, unit_grid
from twinfill.networks.layers import UNet, convolutions, zero_init
from twinfill.networks.thin_plate import DIRECTIONS, STENCILS, GridSamples, differences, fit_thin_plate

NODE_SPACING = 6
MAX_NODES = 2800
"""More follow thinner things, and the solve costs their square."""
NODE_PIXELS = 4
"""The side of a node in the picture that the network sees."""
SLOPE_STIFFNESS, BEND_STIFFNESS = 4e-4, 0.6
"""Slope costs next to nothing, so flat surfaces and straight lines go on straight."""
SLOPE_TEAR, BEND_TEAR = 0.4, 0.13
"""Past these the plate gives way. Lower keeps sharper depth edges, and tears at noise."""
EDGE = 0.07
MATCH_NOISE = 0.2
OUTLIER = 0.3
SOFTENED_ROUNDS = 3
MAX_CORRECTION = 7.0
REST_SCALE = 0.5
"""Of the shape at rest, in spreads of the measured nearness."""


@dataclass(frozen=True, eq=False)
class CompletionInputs:
    """Parallax as measured around a hole. Every tensor has a leading batch dimension."""

    reference: Tensor
    """(3, h, w), at `NODE_PIXELS` a node."""
    hole: Tensor
    """(1, h, w): where the hole lies in the reference at no parallax."""
    direction: Tensor
    """(2, rows, columns): by how many of the window's pixels a unit of parallax moves each node."""
    spacing: Tensor
    """(1, 1, 1): the window's pixels from node to node."""
    frontal: Tensor
    """(1, rows, columns): the parallax of a plane that faces the camera. What exceeds it is called nearness."""
    places: Tensor
    """(measurements, 2) of (column, row)."""
    parallax: Tensor
    """(1, measurements)"""
    quality: Tensor
    """(4, measurements): the fields of `MatchQuality`."""
    count: Tensor
    """(1, measurements): how many measurements each stands for; zero for padding."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.direction.shape[2], self.direction.shape[3]

    def hidden(self, parallax: Tensor) -> Tensor:
        """Which nodes land in the hole, at that parallax."""
        right, down = (self.direction * parallax / self.spacing).unbind(1)
        shift = torch.stack([right / self.shape[1], down / self.shape[0]], -1)
        return grid_sample(self.hole, unit_grid(parallax) - 2 * shift)


@dataclass(frozen=True, eq=False)
class _Nearness:
    """The measurements, from the frontal plane at their mean."""

    samples: GridSamples
    values: Tensor
    plane: Tensor
    spread: Tensor
    """(batch, 1, 1, 1)"""

    @classmethod
    def of(cls, inputs: CompletionInputs, trust: Tensor) -> Self:
        samples, shares = GridSamples.at(inputs.places, inputs.shape), trust / trust.sum(2, keepdim=True)
        values = inputs.parallax - samples.read(inputs.frontal)
        mean = (values * shares).sum(2, keepdim=True)
        spread = ((values - mean).abs() * shares).sum(2, keepdim=True) + OUTLIER
        return cls(samples, values - mean, inputs.frontal + mean[..., None], spread[..., None])


def grid_shape(height: int, width: int) -> tuple[int, int]:
    spacing = max(NODE_SPACING, (height * width / MAX_NODES) ** 0.5)
    return max(round(height / spacing), 3), max(round(width / spacing), 3)


class Completion(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.look = nn.Sequential(
            convolutions(3, width // 2, width // 2, stride=2), convolutions(width // 2, width, stride=2)
        )
        self.body = UNet(width + 2 * len(STENCILS) + 11, [width, width * 3 // 2, width * 2, width * 2])
        self.stiffen = zero_init(nn.Conv2d(width, len(STENCILS), 3, padding=1))
        self.rest = zero_init(nn.Conv2d(width, 1, 3, padding=1))
        self.remember = zero_init(nn.Conv2d(width, width, 1))
        self.believe = nn.Sequential(nn.Linear(width + 6, width), nn.PReLU(), zero_init(nn.Linear(width, 1)))

    def describe(self, inputs: CompletionInputs) -> Tensor:
        return self.look((inputs.reference - inputs.reference.mean((2, 3), keepdim=True)) * 4)

    def forward(
        self,
        inputs: CompletionInputs,
        measured: _Nearness,
        description: Tensor,
        surface: Tensor,
        plate: Tensor,
        weights: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Factors for the stiffness and for the weights, the shape at rest, and the next round's description.

        `plate` holds the surface's bends and the reference's edges, by stencil.
        """
        samples, level = measured.samples, surface / measured.spread
        misfit = torch.asinh((measured.values - samples.read(surface)) / OUTLIER)
        sums = samples.spread(torch.cat([weights * 10, inputs.count, misfit * inputs.count], 1))
        kept, total, pull = sums.split(1, 1)
        relief = surface - functional.avg_pool2d(surface, 9, 1, 4, count_include_pad=False)
        state = [kept.log1p(), total / 4, pull / (total + 1), inputs.hidden(surface + measured.plane)]
        shape = torch.asinh(torch.cat([relief / 2, level, 10 * differences(level)[:, :2, 0]], 1))
        scale = (measured.spread.log() / 2).expand_as(surface)
        features = self.body(torch.cat([description, plate, *state, shape, scale, inputs.direction], 1))
        precision, correlation, agreed, unique = inputs.quality.split(1, 1)
        own = [precision.log() / 3, (1.01 - correlation).log() / 2, agreed, unique, misfit / 2, misfit.abs() / 2]
        belief = self.believe(torch.cat([samples.read(features), *own], 1).mT).mT
        rest = self.rest(features) * measured.spread * REST_SCALE
        return _factor(self.stiffen(features)), _factor(belief), rest, description + self.remember(features)


def complete(inputs: CompletionInputs, network: Completion | None, rounds: int = SOFTENED_ROUNDS) -> list[Tensor]:
    """Parallax at every node, after each round: first the smooth plate, last the one that best follows edges."""
    precision, _, agreed, unique = inputs.quality.split(1, 1)
    trust = inputs.count * (0.3 + 0.7 * agreed * unique) * MATCH_NOISE**2 / (1 / precision + MATCH_NOISE**2)
    nearness = _Nearness.of(inputs, trust)
    samples, measured = nearness.samples, nearness.values

    def believed(surface: Tensor) -> Tensor:
        return trust / (1 + (samples.read(surface) - measured) ** 2 / (OUTLIER**2 + 1 / precision))

    edges, description = _edges(inputs.reference), None if network is None else network.describe(inputs)
    stiffness, tear = torch.empty_like(edges), torch.empty_like(edges)
    slopes, bends = slice(len(DIRECTIONS)), slice(len(DIRECTIONS), None)
    stiffness[:, slopes], stiffness[:, bends], tear[:, slopes], tear[:, bends] = (
        SLOPE_STIFFNESS, BEND_STIFFNESS, SLOPE_TEAR, BEND_TEAR
    )  # fmt: skip
    # A diagonal step is longer, so the same slope or bend shows as a greater difference.
    stiffness[:, 2:4] /= 2
    stiffness[:, 6:8] /= 4
    first = fit_thin_plate(samples, measured, trust, 2 * stiffness)
    surfaces = [fit_thin_plate(samples, measured, believed(first), stiffness / 4)]
    for _ in range(rounds):
        surface = surfaces[-1].detach()
        strain, weights = differences(surface)[:, :, 0] / tear, believed(surface)
        softened, rest = stiffness * edges / (1 + strain**2).sqrt(), torch.zeros_like(surface)
        if network is not None:
            plate = torch.cat([torch.asinh(strain) / 2, edges.log() / 3], 1)
            stiffer, belief, rest, description = network(inputs, nearness, description, surface, plate, weights)
            softened, weights = softened * stiffer, weights * belief
        surfaces.append(rest + fit_thin_plate(samples, measured - samples.read(rest), weights, softened))
    return [surface + nearness.plane for surface in surfaces]


def _edges(reference: Tensor) -> Tensor:
    """(batch, stencils, rows, columns): near 1 within a colour, small across an edge."""
    steps = differences(functional.avg_pool2d(reference, NODE_PIXELS))[:, : len(DIRECTIONS)]
    ahead = 1 / (1 + steps.square().sum(2) / EDGE**2) + 0.01
    behind = torch.stack([each.roll(way, (1, 2)) for each, way in zip(ahead.unbind(1), DIRECTIONS, strict=True)], 1)
    return torch.cat([ahead, torch.minimum(ahead, behind)], 1)


def _factor(raw: Tensor) -> Tensor:
    return (MAX_CORRECTION * torch.tanh(raw / MAX_CORRECTION)).exp()
