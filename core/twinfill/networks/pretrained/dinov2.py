"""DINOv2 (Oquab et al., 2023), run straight from its saved weights. Importing transformers takes longer than a fill."""

import json
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from twinfill.imaging.boxes import Image
from twinfill.networks.pretrained.layers import Weights, attend, layer_norm, linear, read_weights
from twinfill.networks.pretrained.store import CONFIG
from twinfill.networks.pretrained.tensors import as_array, mixed_precision, normalised

PATCH = 14
LEARNED_GRID = 37
EPSILON = 1e-6


class Block:
    def __init__(self, saved: Weights, name: str, heads: int) -> None:
        self.heads = heads
        self.projections = [linear(saved, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        self.out = linear(saved, f"{name}.attention.output.dense")
        self.widen, self.narrow = (linear(saved, f"{name}.mlp.fc{n}") for n in (1, 2))
        self.norms = [layer_norm(saved, f"{name}.norm{n}", EPSILON) for n in (1, 2)]
        self.scales = [saved[f"{name}.layer_scale{n}.lambda1"] for n in (1, 2)]

    def __call__(self, tokens: Tensor, visible: Tensor) -> Tensor:
        normed = self.norms[0](tokens)
        attended = attend([each(normed) for each in self.projections], self.heads, visible)
        tokens = tokens.addcmul(self.out(attended), self.scales[0])
        return tokens.addcmul(self.narrow(functional.gelu(self.widen(self.norms[1](tokens)))), self.scales[1])


class VisionTransformer:
    def __init__(self, saved: Weights, heads: int, depth: int) -> None:
        weight, bias = (saved[f"embeddings.patch_embeddings.projection.{kind}"] for kind in ("weight", "bias"))
        positions = saved["embeddings.position_embeddings"]
        self.device = positions.device
        self.patches = partial(functional.conv2d, weight=weight, bias=bias, stride=PATCH)
        self.class_token = (saved["embeddings.cls_token"] + positions[:, :1])[0]
        self.positions = positions[:, 1:].unflatten(1, (LEARNED_GRID, LEARNED_GRID)).permute(0, 3, 1, 2)
        self.blocks = [Block(saved, f"encoder.layer.{n}", heads) for n in range(depth)]
        self.norm = layer_norm(saved, "layernorm", EPSILON)

    def __call__(self, pictures: list[Tensor]) -> Tensor:
        """Each is (1, 3, height, width), of any size. The answer is (pictures, patches, width), padded at the end."""
        sequences = [self._embed(each) for each in pictures]
        tokens = pad_sequence(sequences, batch_first=True)
        visible = pad_sequence([each.new_ones(len(each), dtype=torch.bool) for each in sequences], batch_first=True)
        for block in self.blocks:
            tokens = block(tokens, visible[:, None, None])
        return self.norm(tokens)[:, 1:]

    def _embed(self, picture: Tensor) -> Tensor:
        patches = self.patches(picture)
        patches = patches + functional.interpolate(self.positions, patches.shape[2:], mode="bicubic")
        return torch.cat([self.class_token, patches[0].flatten(1).T])


def load(folder: Path, device: str) -> VisionTransformer:
    config = json.loads((folder / CONFIG).read_bytes())
    return VisionTransformer(read_weights(folder, device), config["num_attention_heads"], config["num_hidden_layers"])


def patch_features(network: VisionTransformer, images: Sequence[Image], patches: int) -> list[np.ndarray]:
    grids = [_grid(image, patches) for image in images]
    pictures = [
        normalised(image, (columns * PATCH, rows * PATCH), network.device)
        for image, (rows, columns) in zip(images, grids, strict=True)
    ]
    with mixed_precision(network.device):
        tokens = network(pictures)
    features = as_array(functional.normalize(tokens.float(), dim=-1))
    return [each[: math.prod(grid)].reshape(*grid, -1) for each, grid in zip(features, grids, strict=True)]


def _grid(image: Image, patches: int) -> tuple[int, int]:
    height, width = image.shape[:2]
    rows = min(max(round(math.sqrt(patches * height / width)), 1), patches)
    return rows, max(round(patches / rows), 1)
