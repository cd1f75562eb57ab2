"""The perceptual loss, on the first three stages of ResNet-18. They stand in for the paper's VGG19."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from twinfill.imaging.tensors import resize_smoothly

SOURCE, REVISION = "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"
STAGES = ("layer1", "layer2", "layer3")
MEAN, DEVIATION = 0.45, 0.225


def store_early_layers(resnet: Path, file: Path) -> None:
    """Keep the 6 MB that the loss reads, with each batch norm folded into its convolution."""
    weights, kept = load_file(resnet), {}
    for name, kernel in weights.items():
        if kernel.ndim == 4 and name.startswith(("conv1", *STAGES)):
            layer = name.removesuffix(".weight")
            norm = layer.replace("conv", "bn").replace("downsample.0", "downsample.1")
            gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
            kept[name] = (kernel * gain.view(-1, 1, 1, 1)).half()
            kept[f"{layer}.bias"] = (weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]).half()
    file.parent.mkdir(parents=True, exist_ok=True)
    save_file(kept, file)


class PerceptualLoss:
    def __init__(self, file: Path, device: str) -> None:
        self._weights = {name: tensor.float() for name, tensor in load_file(file, device).items()}

    def distance(self, pictures: Tensor, truth: Tensor, shape: tuple[int, ...]) -> Tensor:
        """(batch, pictures, 1, *shape), from (batch, pictures, 3, h, w) in 0..1 and (batch, 1, 3, h, w)."""
        distances = []
        for ours, theirs in zip(self._features(pictures), self._features(truth), strict=True):
            distances.append(resize_smoothly((ours - theirs).square().sum(2, keepdim=True), shape))
        return torch.stack(distances).mean(0)

    def _features(self, pictures: Tensor) -> list[Tensor]:
        def layer(name: str, features: Tensor, stride: int = 1) -> Tensor:
            kernel, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
            return functional.conv2d(features, kernel, bias, stride, kernel.shape[-1] // 2)

        def block(name: str, features: Tensor) -> Tensor:
            stride = 2 if f"{name}.downsample.0.weight" in self._weights else 1
            shortcut = features if stride == 1 else layer(f"{name}.downsample.0", features, stride)
            return (shortcut + layer(f"{name}.conv2", layer(f"{name}.conv1", features, stride).relu())).relu()

        flat = ((pictures.flatten(0, 1) - MEAN) / DEVIATION).contiguous(memory_format=torch.channels_last)
        levels = [layer("conv1", flat, 2).relu()]
        features = functional.max_pool2d(levels[0], 3, 2, 1)
        for stage in STAGES:
            levels.append(features := block(f"{stage}.1", block(f"{stage}.0", features)))
        units = (level * (level.square().sum(1, keepdim=True) + 1e-4).rsqrt() for level in levels)
        return [level.unflatten(0, pictures.shape[:2]) for level in units]
