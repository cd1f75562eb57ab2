"""DINOv2 (Oquab et al., 2023) from torch's own layers, since importing transformers takes longer than a fill."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from twinfill.imaging.boxes import Image
from twinfill.networks.pretrained.store import CONFIG, WEIGHTS
from twinfill.networks.pretrained.tensors import as_array, device_of, mixed_precision, normalised

PATCH = 14
LEARNED_GRID = 37
EPSILON = 1e-6


class VisionTransformer(nn.Module):
    def __init__(self, width: int, heads: int, depth: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, PATCH, PATCH)
        self.class_token = nn.Parameter(torch.empty(1, 1, width))
        self.positions = nn.Parameter(torch.empty(1, 1 + LEARNED_GRID**2, width))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    width, heads, 4 * width, 0, "gelu", EPSILON, batch_first=True, norm_first=True
                )
                for _ in range(depth)
            )
        )
        self.norm = nn.LayerNorm(width, EPSILON)

    def forward(self, pictures: Tensor) -> Tensor:
        """(1, 3, height, width) to (1, rows, columns, width)."""
        patches = self.patches(pictures)
        grid = patches.shape[2:]
        learned = self.positions[:, 1:].unflatten(1, (LEARNED_GRID, LEARNED_GRID)).permute(0, 3, 1, 2)
        patches = patches + functional.interpolate(learned, grid, mode="bicubic")
        tokens = torch.cat([self.class_token + self.positions[:, :1], patches.flatten(2).transpose(1, 2)], 1)
        return self.norm(self.layers(tokens))[:, 1:].unflatten(1, grid)


def load(folder: Path) -> VisionTransformer:
    config, saved = json.loads((folder / CONFIG).read_bytes()), load_file(folder / WEIGHTS)
    weights = {"class_token": saved["embeddings.cls_token"], "positions": saved["embeddings.position_embeddings"]}
    for kind in ("weight", "bias"):
        weights[f"patches.{kind}"] = saved[f"embeddings.patch_embeddings.projection.{kind}"]
        weights[f"norm.{kind}"] = saved[f"layernorm.{kind}"]
        for index in range(config["num_hidden_layers"]):
            layer = _layer_weights(saved, f"encoder.layer.{index}", kind)
            weights |= {f"layers.{index}.{name}": tensor for name, tensor in layer.items()}
    with torch.device("meta"):
        network = VisionTransformer(config["hidden_size"], config["num_attention_heads"], config["num_hidden_layers"])
    network.load_state_dict(weights, assign=True)
    return network


def patch_features(network: VisionTransformer, image: Image, patches: int) -> np.ndarray:
    height, width = image.shape[:2]
    rows = min(max(round(math.sqrt(patches * height / width)), 1), patches)
    columns = max(round(patches / rows), 1)
    device = device_of(network)
    with mixed_precision(device):
        features = network(normalised(image, (columns * PATCH, rows * PATCH), device))
    return as_array(functional.normalize(features[0].float(), dim=-1))


def _layer_weights(saved: dict[str, Tensor], layer: str, kind: str) -> dict[str, Tensor]:
    """Torch's layer has no layer scales, so each is folded into the linear map before it."""

    def scaled(name: str, scale: str) -> Tensor:
        factors = saved[f"{layer}.{scale}.lambda1"]
        return saved[f"{layer}.{name}.{kind}"] * (factors[:, None] if kind == "weight" else factors)

    projections = [saved[f"{layer}.attention.attention.{part}.{kind}"] for part in ("query", "key", "value")]
    return {
        f"self_attn.in_proj_{kind}": torch.cat(projections),
        f"self_attn.out_proj.{kind}": scaled("attention.output.dense", "layer_scale1"),
        f"linear1.{kind}": saved[f"{layer}.mlp.fc1.{kind}"],
        f"linear2.{kind}": scaled("mlp.fc2", "layer_scale2"),
        f"norm1.{kind}": saved[f"{layer}.norm1.{kind}"],
        f"norm2.{kind}": saved[f"{layer}.norm2.{kind}"],
    }
