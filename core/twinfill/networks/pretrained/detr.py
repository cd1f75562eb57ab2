"""DETR (Carion et al., 2020), run straight from its saved weights.

Transformers takes seconds to import and asks for timm to build this model. Here each batch norm is also folded into
its convolution, which saves a pass over the largest tensors.
"""

import json
import math
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from twinfill.imaging.boxes import Box, Image
from twinfill.networks.pretrained.outputs import Detection
from twinfill.networks.pretrained.store import CONFIG, WEIGHTS
from twinfill.networks.pretrained.tensors import as_array, device_of, mixed_precision, normalised

Weights = dict[str, Tensor]

BACKBONE = "model.backbone.conv_encoder.model"
RESNET_50_BLOCKS = (3, 4, 6, 3)
DEPTH, HEADS, WIDTH = 6, 8, 256
BATCH_NORM_EPSILON = 1e-5


class Bottleneck(nn.Module):
    def __init__(self, saved: Weights, name: str, stride: int) -> None:
        super().__init__()
        first, second, third = (
            _convolution(saved, f"{name}.conv{n}", f"{name}.bn{n}", stride if n == 2 else 1) for n in (1, 2, 3)
        )
        self.residual = nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True), third)
        projects = f"{name}.downsample.0.weight" in saved
        self.shortcut = (
            _convolution(saved, f"{name}.downsample.0", f"{name}.downsample.1", stride) if projects else nn.Identity()
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.residual(features).add_(self.shortcut(features)).relu_()


class Attention(nn.Module):
    """With its skip connection and norm. Positions are added to queries and keys, never to values."""

    def __init__(self, saved: Weights, name: str) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (
            _linear(saved, f"{name}.{part}_proj") for part in ("q", "k", "v", "out")
        )
        self.norm = _layer_norm(saved, f"{name}_layer_norm")

    def forward(self, tokens: Tensor, positions: Tensor, memory: Tensor, memory_positions: Tensor) -> Tensor:
        parts = self.query(tokens + positions), self.key(memory + memory_positions), self.value(memory)
        query, key, value = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        return self.norm(tokens + self.out(attended))


class TransformerLayer(nn.Module):
    def __init__(self, saved: Weights, name: str, decodes: bool) -> None:
        super().__init__()
        self.self_attention = Attention(saved, f"{name}.self_attn")
        self.cross_attention = Attention(saved, f"{name}.encoder_attn") if decodes else None
        self.feed_forward = _perceptron(saved, [f"{name}.fc1", f"{name}.fc2"])
        self.norm = _layer_norm(saved, f"{name}.final_layer_norm")

    def forward(self, tokens: Tensor, positions: Tensor, *memory_and_positions: Tensor) -> Tensor:
        tokens = self.self_attention(tokens, positions, tokens, positions)
        if self.cross_attention:
            tokens = self.cross_attention(tokens, positions, *memory_and_positions)
        return self.norm(tokens + self.feed_forward(tokens))


class DetectionTransformer(nn.Module):
    def __init__(self, saved: Weights, labels: dict[int, str]) -> None:
        super().__init__()
        self.labels = labels
        blocks = [
            Bottleneck(saved, f"{BACKBONE}.layer{stage}.{block}", stride=2 if stage > 1 and block == 0 else 1)
            for stage, count in enumerate(RESNET_50_BLOCKS, 1)
            for block in range(count)
        ]
        stem = _convolution(saved, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", stride=2)
        self.backbone = nn.Sequential(stem, nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1), *blocks)
        self.projection = _linear(saved, "model.input_projection")
        self.encoder = nn.ModuleList(TransformerLayer(saved, f"model.encoder.layers.{n}", False) for n in range(DEPTH))
        self.decoder = nn.ModuleList(TransformerLayer(saved, f"model.decoder.layers.{n}", True) for n in range(DEPTH))
        self.queries = nn.Parameter(saved["model.query_position_embeddings.weight"][None])
        self.norm = _layer_norm(saved, "model.decoder.layernorm")
        self.classes = _linear(saved, "class_labels_classifier")
        self.boxes = _perceptron(saved, [f"bbox_predictor.layers.{n}" for n in range(3)])

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """For each query, the logits of the classes and of none, and a box's centre and size in 0..1."""
        with mixed_precision(pictures.device):
            features = self.backbone(pictures)
        positions = _sine_positions(*features.shape[2:]).to(pictures.device)
        memory = self.projection(features.float().flatten(2).transpose(1, 2))
        for layer in self.encoder:
            memory = layer(memory, positions)
        tokens = torch.zeros_like(self.queries)
        for layer in self.decoder:
            tokens = layer(tokens, self.queries, memory, positions)
        tokens = self.norm(tokens[0])
        return self.classes(tokens), self.boxes(tokens).sigmoid()


def load(folder: Path) -> DetectionTransformer:
    labels = json.loads((folder / CONFIG).read_bytes())["id2label"]
    return DetectionTransformer(load_file(folder / WEIGHTS), {int(index): label for index, label in labels.items()})


def detect(network: DetectionTransformer, image: Image, side: int, min_score: float) -> list[Detection]:
    frame = Box.of(image)
    logits, boxes = network(normalised(image, frame.scaled_size(side / max(frame.size)), device_of(network)))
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


def _convolution(saved: Weights, name: str, norm: str, stride: int) -> nn.Conv2d:
    scale = saved[f"{norm}.weight"] * (saved[f"{norm}.running_var"] + BATCH_NORM_EPSILON).rsqrt()
    weight = (saved[f"{name}.weight"] * scale[:, None, None, None]).contiguous(memory_format=torch.channels_last)
    outputs, inputs, kernel = weight.shape[:3]
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, device="meta")
    layer.load_state_dict(
        {"weight": weight, "bias": saved[f"{norm}.bias"] - saved[f"{norm}.running_mean"] * scale}, assign=True
    )
    return layer


def _linear(saved: Weights, name: str) -> nn.Linear:
    weight = saved[f"{name}.weight"].flatten(1)
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.load_state_dict({"weight": weight, "bias": saved[f"{name}.bias"]}, assign=True)
    return layer


def _perceptron(saved: Weights, names: list[str]) -> nn.Sequential:
    layers = [layer for name in names for layer in (_linear(saved, name), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])


def _layer_norm(saved: Weights, name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH)
    layer.load_state_dict({kind: saved[f"{name}.{kind}"] for kind in ("weight", "bias")})
    return layer
