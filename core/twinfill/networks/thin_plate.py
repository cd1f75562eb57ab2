"""The surface that passes nearest to scattered measurements while bending least, on a grid of nodes.

How stiff it is, at each node and in each direction, is an input, so that it can crease and tear along edges.
Every tensor has a leading batch dimension.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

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
QUANTUM = 2.0**-34
"""Multiples of this add up exactly in doubles, so a GPU gives the same sums in whatever order it takes them."""
CPU_BLOCK_ROWS, GPU_BLOCK_ROWS = 2, 5
"""Grid rows to a block of the solver. More take fewer steps, each at the cube of the cost."""


@dataclass(frozen=True, eq=False)
class GridSamples:
    """Places between the nodes of a grid: (batch, samples, 4) of the nodes around each, and their bilinear shares."""

    nodes: Tensor
    shares: Tensor
    shape: tuple[int, int]

    @classmethod
    def at(cls, places: Tensor, shape: tuple[int, int]) -> Self:
        """`places` is (batch, samples, 2) of (column, row)."""
        x, y = (axis.clamp(0, side - 1.001) for axis, side in zip(places.unbind(-1), shape[::-1], strict=True))
        first, x, y = y.long() * shape[1] + x.long(), x.frac(), y.frac()
        nodes = [first + (down * shape[1] + right) for down, right in CORNERS]
        shares = [(y if down else 1 - y) * (x if right else 1 - x) for down, right in CORNERS]
        return cls(torch.stack(nodes, -1), torch.stack(shares, -1), shape)

    def read(self, grid: Tensor) -> Tensor:
        """(batch, channels, rows, columns) to (batch, channels, samples)."""
        index = self.nodes.flatten(1)[:, None].expand(-1, grid.shape[1], -1)
        return (grid.flatten(2).gather(2, index).unflatten(2, (-1, 4)) * self.shares[:, None]).sum(-1)

    def spread(self, values: Tensor) -> Tensor:
        """The transpose of `read`."""
        terms = _summable((values[..., None] * self.shares[:, None]).flatten(2))
        index = self.nodes.flatten(1)[:, None].to(terms.device).expand_as(terms)
        grid = terms.new_zeros(*values.shape[:2], self.shape[0] * self.shape[1]).scatter_add_(2, index, terms)
        return grid.unflatten(2, self.shape).to(values.dtype).to(values.device)


def differences(surface: Tensor) -> Tensor:
    """(batch, channels, rows, columns) to (batch, stencils, channels, ...); zero where a stencil leaves the grid."""
    rows, columns = surface.shape[-2:]
    padded = functional.pad(surface, (1, 1, 1, 1), value=torch.nan)

    def shifted(down: int, right: int) -> Tensor:
        return padded[..., 1 + down : 1 + down + rows, 1 + right : 1 + right + columns]

    ahead, behind = (torch.stack([shifted(way * y, way * x) for y, x in DIRECTIONS], 1) for way in (1, -1))
    slopes = ahead - surface[:, None]
    return torch.cat([slopes, slopes + behind - surface[:, None]], 1).nan_to_num()


def fit_thin_plate(samples: GridSamples, values: Tensor, weights: Tensor, stiffness: Tensor) -> Tensor:
    """Minimise sum(weights * (surface at the samples - values)^2) + sum(stiffness * differences(surface)^2).

    `values` and `weights` are (batch, 1, samples), `stiffness` (batch, stencils, rows, columns), and the surface
    (batch, 1, rows, columns). Gradients reach all three.
    """
    return _Fit.apply(samples, values, weights, stiffness)


class _Fit(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, samples: GridSamples, values: Tensor, weights: Tensor, stiffness: Tensor) -> Tensor:
        factors = _factorise(_normal_matrix(samples, weights, stiffness))
        surface = _substitute(factors, samples.spread(weights * values))
        context.saved = samples, values.detach(), weights.detach(), factors, surface.detach()
        return surface

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        samples, values, weights, factors, surface = context.saved
        adjoint = _substitute(factors, gradient)
        pull = samples.read(adjoint)
        return (
            None,
            pull * weights,
            pull * (values - samples.read(surface)),
            -(differences(adjoint) * differences(surface))[:, :, 0],
        )


def _double(values: Tensor) -> Tensor:
    """Apple's GPUs have no doubles."""
    return (values.cpu() if values.is_mps else values).double()


def _summable(values: Tensor) -> Tensor:
    return (_double(values) / QUANTUM).round_().mul_(QUANTUM)


def _normal_matrix(samples: GridSamples, weights: Tensor, stiffness: Tensor) -> Tensor:
    """Block tridiagonal: (batch, blocks, size, 2 * size), the block to the left and then the diagonal's lower half."""
    (rows, columns), shares = samples.shape, _double(samples.shares)
    block_rows = CPU_BLOCK_ROWS if shares.is_cpu else GPU_BLOCK_ROWS
    size = block_rows * columns
    matrix = shares.new_zeros(len(shares), -(-rows // block_rows), size, 2 * size)
    at, products = _couplings(samples.nodes.to(shares.device), shares, size)
    matrix.flatten(1).scatter_add_(1, at.flatten(1), _summable(_double(weights)[:, 0, :, None] * products).flatten(1))
    at, products, source = _stencil_pattern(rows, columns, size, shares.device)
    matrix.flatten(1).index_add_(1, at, _summable(stiffness).flatten(1).index_select(1, source) * products)
    matrix[..., size:].diagonal(dim1=2, dim2=3).add_(SLACK)
    return matrix


@lru_cache(maxsize=4)
def _stencil_pattern(rows: int, columns: int, size: int, device: torch.device) -> tuple[Tensor, ...]:
    """For every product of two nodes of a stencil: its place in the matrix, its value, and which stiffness it takes."""
    index = functional.pad(torch.arange(rows * columns).view(rows, columns), (1, 1, 1, 1), value=-1)
    parts = []
    for number, stencil in enumerate(STENCILS):
        nodes = torch.stack([index[1 + y :, 1 + x :][:rows, :columns].flatten() for (y, x), _ in stencil], 1)
        inside = (nodes.amin(1) >= 0).nonzero()
        factors = torch.tensor([[factor for _, factor in stencil]], dtype=torch.long)
        terms = (*_couplings(nodes[inside[:, 0]], factors, size), inside + number * rows * columns)
        parts.append(torch.stack(torch.broadcast_tensors(*terms)).flatten(1))
    return torch.cat(parts, 1).to(device).unbind()


def _couplings(nodes: Tensor, factors: Tensor, size: int) -> tuple[Tensor, Tensor]:
    later, earlier = torch.tril_indices(nodes.shape[-1], nodes.shape[-1], device=nodes.device)
    row, column = nodes.index_select(-1, later), nodes.index_select(-1, earlier)
    products = factors.index_select(-1, later) * factors.index_select(-1, earlier)
    return row * 2 * size + column - (row // size - 1) * size, products


def _factorise(matrix: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Block Cholesky: for each block, the factor to the left of the diagonal and the one on it.

    LAPACK's banded solver does the same, but neither in batches nor on a GPU, and training needs both.
    """
    size, factors = matrix.shape[2], []
    previous = torch.eye(size, dtype=matrix.dtype, device=matrix.device)
    for block in matrix.unbind(1):
        left = torch.linalg.solve_triangular(previous.mT, block[..., :size], upper=True, left=False)
        previous = torch.linalg.cholesky_ex(torch.baddbmm(block[..., size:], left, left.mT, alpha=-1))[0]
        factors.append((left, previous))
    return factors


def _substitute(factors: list[tuple[Tensor, Tensor]], pull: Tensor) -> Tensor:
    listed, size = _double(pull).flatten(1), factors[0][1].shape[-1]
    blocks = functional.pad(listed, (0, len(factors) * size - listed.shape[1])).view(len(pull), -1, size, 1).unbind(1)
    carried, solved = torch.zeros_like(blocks[0]), []
    for (left, diagonal), block in zip(factors, blocks, strict=True):
        carried = torch.linalg.solve_triangular(diagonal, torch.baddbmm(block, left, carried, alpha=-1), upper=False)
        solved.append(carried)
    carried = torch.zeros_like(carried)
    for at, (left, diagonal) in reversed(list(enumerate(factors))):
        solved[at] = torch.linalg.solve_triangular(diagonal.mT, solved[at] - carried, upper=True)
        carried = left.mT @ solved[at]
    return torch.cat(solved, 1)[:, : listed.shape[1]].reshape(pull.shape).to(pull.dtype).to(pull.device)
