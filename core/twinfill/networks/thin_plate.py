"""The surface that passes nearest to scattered measurements while bending least, on a grid of nodes.

How stiff it is, at each node and in each direction, is an input, so that it can crease and tear along edges.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
STENCILS = (
    *((((0, 0), -1.0), ((down, right), 1.0)) for down, right in DIRECTIONS),
    *((((-down, -right), 1.0), ((0, 0), -2.0), ((down, right), 1.0)) for down, right in DIRECTIONS),
)
"""Slope, then bend, along each direction: ((rows down, columns right), factor) for each node that they read."""
CORNERS = ((0, 0), (0, 1), (1, 0), (1, 1))
SLACK = 1e-7
"""Pulls the surface to zero, so that it exists even with no measurement."""


@dataclass(frozen=True, eq=False)
class GridSamples:
    """Places between the nodes of a grid."""

    places: Tensor
    """(spots, 2) of (column, row)."""
    shape: tuple[int, int]

    @cached_property
    def corners(self) -> tuple[Tensor, Tensor]:
        """The four nodes around each spot, as flat indices, and their bilinear shares. Both (spots, 4)."""
        last = self.places.new_tensor(self.shape[::-1]) - 1.001
        places = self.places.clamp(torch.zeros_like(last), last)
        (column, row), (x, y) = places.long().T, places.frac().T
        nodes = [(row + down) * self.shape[1] + column + right for down, right in CORNERS]
        shares = [(y if down else 1 - y) * (x if right else 1 - x) for down, right in CORNERS]
        return torch.stack(nodes, 1), torch.stack(shares, 1)

    def read(self, grid: Tensor) -> Tensor:
        """(..., rows, columns) to (..., spots)."""
        nodes, shares = self.corners
        return (grid.flatten(-2)[..., nodes] * shares).sum(-1)

    def spread(self, values: Tensor) -> Tensor:
        """(..., spots) to (..., rows, columns): the transpose of `read`."""
        nodes, shares = self.corners
        grid = values.new_zeros(*values.shape[:-1], self.shape[0] * self.shape[1])
        return grid.index_add(-1, nodes.flatten(), (values[..., None] * shares).flatten(-2)).unflatten(-1, self.shape)


def differences(surface: Tensor) -> Tensor:
    """(..., rows, columns) to (stencils, ..., rows, columns); zero where a stencil leaves the grid."""
    rows, columns = surface.shape[-2:]
    padded = functional.pad(surface, (1, 1, 1, 1), value=torch.nan)
    return torch.stack(
        [
            sum(factor * padded[..., 1 + y : 1 + y + rows, 1 + x : 1 + x + columns] for (y, x), factor in stencil)  # type: ignore[misc]
            for stencil in STENCILS
        ]
    ).nan_to_num()


def fit_thin_plate(samples: GridSamples, values: Tensor, weights: Tensor, stiffness: Tensor) -> Tensor:
    """Minimise sum(weights * (surface at spots - values)^2) + sum(stiffness * differences(surface)^2).

    `stiffness` is (stencils, rows, columns). Gradients reach it and `weights`.
    """
    return _Fit.apply(samples, values, weights, stiffness)


class _Fit(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, samples: GridSamples, values: Tensor, weights: Tensor, stiffness: Tensor) -> Tensor:
        factors = _factorise(_normal_matrix(samples, weights, stiffness))
        surface = _substitute(factors, samples.spread(weights * values))
        context.saved = samples, values, factors, surface.detach()
        return surface

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor, Tensor]:
        samples, values, factors, surface = context.saved
        adjoint = _substitute(factors, gradient)
        by_weight = samples.read(adjoint) * (values - samples.read(surface))
        return None, None, by_weight, -differences(adjoint) * differences(surface)


def _normal_matrix(samples: GridSamples, weights: Tensor, stiffness: Tensor) -> Tensor:
    """Block tridiagonal, two grid rows to a block: (blocks, size, 2 * size), the block to the left then the diagonal.

    Only the lower triangle is filled. It is on the CPU, in doubles, which not every GPU has.
    """
    blocks, size = (samples.shape[0] + 1) // 2, 2 * samples.shape[1]
    matrix = torch.zeros(blocks, size, 2 * size, dtype=torch.double)
    matrix[..., size:].diagonal(dim1=1, dim2=2).fill_(SLACK)
    nodes, shares = samples.corners
    at, products = _couplings(nodes.cpu(), shares.cpu().double(), size)
    matrix.view(-1).index_add_(0, at.flatten(), (weights.cpu()[:, None] * products).flatten())
    at, products, source = _pattern(*samples.shape)
    matrix.view(-1).index_add_(0, at, stiffness.cpu().flatten().index_select(0, source) * products)
    return matrix


@lru_cache(maxsize=32)
def _pattern(rows: int, columns: int) -> tuple[Tensor, ...]:
    """For every product of two nodes of a stencil: its place in the matrix, its value, and which stiffness it takes."""
    index = functional.pad(torch.arange(rows * columns).view(rows, columns), (1, 1, 1, 1), value=-1)
    parts = []
    for number, stencil in enumerate(STENCILS):
        nodes = torch.stack([index[1 + y :, 1 + x :][:rows, :columns].flatten() for (y, x), _ in stencil], 1)
        inside = (nodes.amin(1) >= 0).nonzero()
        factors = torch.tensor([[factor for _, factor in stencil]], dtype=torch.double)
        terms = (*_couplings(nodes[inside[:, 0]], factors, 2 * columns), inside + number * rows * columns)
        parts.append([term.flatten() for term in torch.broadcast_tensors(*terms)])
    return tuple(map(torch.cat, zip(*parts, strict=True)))


def _couplings(nodes: Tensor, factors: Tensor, size: int) -> tuple[Tensor, Tensor]:
    later, earlier = torch.tril_indices(nodes.shape[1], nodes.shape[1])
    row, column = nodes.index_select(1, later), nodes.index_select(1, earlier)
    return row * 2 * size + column - (row // size - 1) * size, factors[:, later] * factors[:, earlier]


def _factorise(matrix: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Block Cholesky: for each block, the factor to the left of the diagonal and the one on it."""
    size, factors = matrix.shape[1], []
    previous = torch.eye(size, dtype=matrix.dtype)
    for block in matrix:
        left = torch.linalg.solve_triangular(previous.T, block[:, :size], upper=True, left=False)
        previous = torch.linalg.cholesky_ex(torch.addmm(block[:, size:], left, left.T, alpha=-1))[0]
        factors.append((left, previous))
    return factors


def _substitute(factors: list[tuple[Tensor, Tensor]], pull: Tensor) -> Tensor:
    blocks = functional.pad(pull.cpu().double(), (0, 0, 0, len(pull) % 2)).view(len(factors), -1, 1)
    carried, solved = torch.zeros_like(blocks[0]), []
    for (left, diagonal), block in zip(factors, blocks, strict=True):
        carried = torch.linalg.solve_triangular(diagonal, block - left @ carried, upper=False)
        solved.append(carried)
    carried = torch.zeros_like(carried)
    for at, (left, diagonal) in reversed(list(enumerate(factors))):
        solved[at] = torch.linalg.solve_triangular(diagonal.T, solved[at] - carried, upper=True)
        carried = left.T @ solved[at]
    return torch.cat(solved).view(-1, pull.shape[1])[: len(pull)].to(pull.dtype).to(pull.device)
