"""Momentum, made orthogonal for each layer (Muon; Jordan et al., 2024). It learns in fewer samples than Adam."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.92
SPREAD_MEMORY = 0.99
DECAY = 0.03
STEP_SIZE = 0.4
"""The root mean square of an orthogonal step, about that of Adam's, so that one rate serves both."""
MIN_ROWS = 9
"""Biases and the narrow output layers take Adam's steps."""
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for parameter in self.param_groups[0]["params"]:
            if (gradient := parameter.grad) is None:
                continue
            state = self.state[parameter]
            momentum = state.setdefault("momentum", torch.zeros_like(gradient)).lerp_(gradient, 1 - MOMENTUM)
            if parameter.ndim > 1 and len(parameter) >= MIN_ROWS:
                change = _orthogonal(gradient.lerp(momentum, MOMENTUM).flatten(1)).view(parameter.shape)
                parameter.mul_(1 - rate * DECAY)
            else:
                spread = state.setdefault("spread", gradient.square()).lerp_(gradient.square(), 1 - SPREAD_MEMORY)
                change = momentum / (spread.sqrt() + 1e-8)
            parameter.sub_(change, alpha=rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix * (STEP_SIZE * matrix.shape[1] ** 0.5)
