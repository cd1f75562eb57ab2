"""The perceptual loss, on the first layers of ResNet-18. They stand in for the paper's VGG19."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

SOURCE = "timm/resnet18.a1_in1k"
LAYERS = (("conv1", "bn1"), *((f"layer1.{block}.conv{n}", f"layer1.{block}.bn{n}") for block in (0, 1) for n in (1, 2)))
MIDDLE, SPREAD = 0.45, 0.225


def store_early_layers(resnet: Path, file: Path) -> None:
    """Keep the 0.6 MB that the loss reads, with each batch norm folded into its convolution."""
    weights, kept = load_file(resnet), {}
    for number, (convolution, norm) in enumerate(LAYERS):
        gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        kept[f"{number}.weight"] = weights[f"{convolution}.weight"] * gain.view(-1, 1, 1, 1)
        kept[f"{number}.bias"] = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
    file.parent.mkdir(parents=True, exist_ok=True)
    save_file(kept, file)


class PerceptualLoss:
    def __init__(self, file: Path, device: str) -> None:
        self._weights = load_file(file, device)

    def distance(self, picture: Tensor, truth: Tensor, hole: Tensor) -> Tensor:
        """Between (1, 3, h, w) pictures in 0..1, over the hole."""
        distances = []
        for ours, theirs in zip(self._features(picture), self._features(truth), strict=True):
            inside = functional.adaptive_avg_pool2d(hole, (ours.shape[2], ours.shape[3]))
            distances.append(((ours - theirs).square() * inside).sum() / (inside.sum() + 1e-6))
        return torch.stack(distances).mean()

    def _features(self, picture: Tensor) -> list[Tensor]:
        def layer(number: int, features: Tensor, stride: int = 1) -> Tensor:
            kernel, bias = self._weights[f"{number}.weight"], self._weights[f"{number}.bias"]
            return functional.conv2d(features, kernel, bias, stride, kernel.shape[-1] // 2)

        first = layer(0, ((picture - MIDDLE) / SPREAD).contiguous(memory_format=torch.channels_last), 2).relu()
        features = functional.max_pool2d(first, 3, 2, 1)
        for number in (1, 3):
            features = (features + layer(number + 1, layer(number, features).relu())).relu()
        return [level * (level.square().sum(1, keepdim=True) + 1e-4).rsqrt() for level in (first, features)]
