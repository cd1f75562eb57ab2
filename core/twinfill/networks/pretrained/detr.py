"""DETR (Carion et al., 2020), run straight from its saved weights.

Transformers takes seconds to import and asks for timm to build this model.
"""

import json
import math
from functools import reduce
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinfill.imaging.boxes import Box, Image
from twinfill.networks.pretrained.layers import Layer, Weights, attend, layer_norm, linear, read_weights
from twinfill.networks.pretrained.outputs import Detection
from twinfill.networks.pretrained.store import CONFIG
from twinfill.networks.pretrained.tensors import as_array, mixed_precision, normalised

BACKBONE = "model.backbone.conv_encoder.model"
RESNET_50_BLOCKS = (3, 4, 6, 3)
DEPTH, HEADS, WIDTH = 6, 8, 256
BATCH_NORM_EPSILON = 1e-5


class Bottleneck:
    def __init__(self, saved: Weights, name: str, stride: int) -> None:
        self.first, self.second, self.third = (
            _convolution(saved, f"{name}.conv{n}", f"{name}.bn{n}", stride if n == 2 else 1) for n in (1, 2, 3)
        )
        projects = f"{name}.downsample.0.weight" in saved
        self.shortcut = (
            _convolution(saved, f"{name}.downsample.0", f"{name}.downsample.1", stride) if projects else None
        )

    def __call__(self, features: Tensor) -> Tensor:
        residual = self.third(self.second(self.first(features).relu_()).relu_())
        return residual.add_(self.shortcut(features) if self.shortcut else features).relu_()


class Attention:
    """With its skip connection and norm. Positions are added to queries and keys, never to values."""

    def __init__(self, saved: Weights, name: str) -> None:
        self.query, self.key, self.value, self.out = (
            linear(saved, f"{name}.{part}_proj") for part in ("q", "k", "v", "out")
        )
        self.norm = layer_norm(saved, f"{name}_layer_norm")

    def __call__(self, tokens: Tensor, positions: Tensor, memory: Tensor, memory_positions: Tensor) -> Tensor:
        parts = self.query(tokens + positions), self.key(memory + memory_positions), self.value(memory)
        return self.norm(tokens + self.out(attend(parts, HEADS)))


class TransformerLayer:
    def __init__(self, saved: Weights, name: str, decodes: bool) -> None:
        self.self_attention = Attention(saved, f"{name}.self_attn")
        self.cross_attention = Attention(saved, f"{name}.encoder_attn") if decodes else None
        self.feed_forward = _perceptron(saved, [f"{name}.fc1", f"{name}.fc2"])
        self.norm = layer_norm(saved, f"{name}.final_layer_norm")

    def __call__(self, tokens: Tensor, positions: Tensor, *memory_and_positions: Tensor) -> Tensor:
        tokens = self.self_attention(tokens, positions, tokens, positions)
        if self.cross_attention:
            tokens = self.cross_attention(tokens, positions, *memory_and_positions)
        return self.norm(tokens + self.feed_forward(tokens))


class DetectionTransformer:
    def __init__(self, saved: Weights, labels: dict[int, str]) -> None:
        self.labels, self.queries = labels, saved["model.query_position_embeddings.weight"][None]
        self.device = self.queries.device
        self.stem = _convolution(saved, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", stride=2)
        self.blocks = [
            Bottleneck(saved, f"{BACKBONE}.layer{stage}.{block}", stride=2 if stage > 1 and block == 0 else 1)
            for stage, count in enumerate(RESNET_50_BLOCKS, 1)
            for block in range(count)
        ]
        self.projection = linear(saved, "model.input_projection")
        self.encoder = [TransformerLayer(saved, f"model.encoder.layers.{n}", False) for n in range(DEPTH)]
        self.decoder = [TransformerLayer(saved, f"model.decoder.layers.{n}", True) for n in range(DEPTH)]
        self.norm = layer_norm(saved, "model.decoder.layernorm")
        self.classes = linear(saved, "class_labels_classifier")
        self.boxes = _perceptron(saved, [f"bbox_predictor.layers.{n}" for n in range(3)])

    def __call__(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """For each query, the logits of the classes and of none, and a box's centre and size in 0..1."""
        with mixed_precision(self.device):
            features = functional.max_pool2d(self.stem(picture).relu_(), 3, 2, 1)
            for block in self.blocks:
                features = block(features)
        positions = _sine_positions(*features.shape[2:]).to(self.device)
        memory = self.projection(features.float().flatten(2).transpose(1, 2))
        for layer in self.encoder:
            memory = layer(memory, positions)
        tokens = torch.zeros_like(self.queries)
        for layer in self.decoder:
            tokens = layer(tokens, self.queries, memory, positions)
        tokens = self.norm(tokens[0])
        return self.classes(tokens), self.boxes(tokens).sigmoid()


def load(folder: Path, device: str) -> DetectionTransformer:
    labels = json.loads((folder / CONFIG).read_bytes())["id2label"]
    return DetectionTransformer(read_weights(folder, device), {int(index): label for index, label in labels.items()})


def detect(network: DetectionTransformer, image: Image, side: int, min_score: float) -> list[Detection]:
    frame = Box.of(image)
    logits, boxes = network(normalised(image, frame.scaled_size(side / max(frame.size)), network.device))
    chances = as_array(logits.softmax(1)[:, :-1])
    centres, sizes = np.split(as_array(boxes) * np.tile(frame.size, 2), 2, axis=1)
    corners = np.hstack([np.floor(centres - sizes / 2), np.ceil(centres + sizes / 2)]).astype(int)
    found = [
        Detection(network.labels[int(chance.argmax())], float(chance.max()), Box(*corner.tolist()).clipped(frame))
        for chance, corner in zip(chances, corners, strict=True)
        if chance.max() >= min_score
    ]
    return sorted(found, key=lambda detection: -detection.score)


def _sine_positions(rows: int, columns: int) -> Tensor:
    """(1, rows * columns, WIDTH)."""
    periods = 10_000 ** (torch.arange(WIDTH // 4) / (WIDTH // 4))

    def along(count: int) -> Tensor:
        angles = (torch.arange(1, count + 1) * (2 * math.pi / count))[:, None] / periods
        return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)

    down, across = along(rows)[:, None].expand(-1, columns, -1), along(columns)[None].expand(rows, -1, -1)
    return torch.cat([down, across], 2).flatten(0, 1)[None]


def _convolution(saved: Weights, name: str, norm: str, stride: int) -> Layer:
    """With its batch norm folded in at each call, which saves a pass over the largest tensors."""
    weight = saved[f"{name}.weight"]
    scale = saved[f"{norm}.weight"] * (saved[f"{norm}.running_var"] + BATCH_NORM_EPSILON).rsqrt()
    bias = saved[f"{norm}.bias"] - saved[f"{norm}.running_mean"] * scale
    return lambda x: functional.conv2d(x, weight * scale[:, None, None, None], bias, stride, weight.shape[2] // 2)


def _perceptron(saved: Weights, names: list[str]) -> Layer:
    *hidden, last = (linear(saved, name) for name in names)
    return lambda tokens: last(reduce(lambda values, layer: layer(values).relu_(), hidden, tokens))
