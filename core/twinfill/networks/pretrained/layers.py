"""Layers that use their saved weights where they lie. On the CPU that is the mapped file, so loading costs nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from twinfill.networks.pretrained.store import WEIGHTS

Weights = dict[str, Tensor]
Layer = Callable[[Tensor], Tensor]


def read_weights(folder: Path, device: str) -> Weights:
    return load_file(folder / WEIGHTS, device)


def linear(saved: Weights, name: str) -> Layer:
    return partial(functional.linear, weight=saved[f"{name}.weight"].flatten(1), bias=saved[f"{name}.bias"])


def layer_norm(saved: Weights, name: str, epsilon: float = 1e-5) -> Layer:
    weight, bias = saved[f"{name}.weight"], saved[f"{name}.bias"]
    return partial(functional.layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias, eps=epsilon)


def attend(query_key_value: Sequence[Tensor], heads: int, visible: Tensor | None = None) -> Tensor:
    """Each is (batch, tokens, width)."""
    query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in query_key_value)
    return functional.scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
