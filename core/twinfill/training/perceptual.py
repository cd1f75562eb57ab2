"""The perceptual distance, on the first three stages of ResNet-18. They stand in for the paper's VGG19."""

from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from twinfill.imaging.tensors import resize_smoothly

SOURCE, REVISION = "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"
STAGES = ("layer1", "layer2", "layer3")
MEAN, DEVIATION = 0.45, 0.225


def fetch_resnet() -> Path:
    return Path(hf_hub_download(SOURCE, "model.safetensors", revision=REVISION, token=False))


class PerceptualDistance:
    def __init__(self, resnet: Path) -> None:
        self._weights = load_file(resnet)

    def __call__(self, pictures: Tensor, shape: tuple[int, ...]) -> Tensor:
        """From (pictures, 3, h, w) in 0..1 to (pictures - 1, 1, *shape): how far each is from the last."""
        units = (functional.normalize(level, dim=1, eps=0.01) for level in self._features(pictures))
        distances = [(unit[:-1] - unit[-1]).square().sum(1, keepdim=True) for unit in units]
        return torch.stack([resize_smoothly(distance, shape) for distance in distances]).mean(0)

    def _features(self, pictures: Tensor) -> list[Tensor]:
        def layer(name: str, features: Tensor, stride: int = 1) -> Tensor:
            kernel, norm = self._weights[f"{name}.weight"], name.replace("conv", "bn").replace("sample.0", "sample.1")
            parts = ("running_mean", "running_var", "weight", "bias")
            mean, variance, gain, bias = (self._weights[f"{norm}.{part}"] for part in parts)
            features = functional.conv2d(features, kernel, None, stride, kernel.shape[-1] // 2)
            return functional.batch_norm(features, mean, variance, gain, bias)

        def block(name: str, features: Tensor) -> Tensor:
            stride = 2 if f"{name}.downsample.0.weight" in self._weights else 1
            shortcut = features if stride == 1 else layer(f"{name}.downsample.0", features, stride)
            return (shortcut + layer(f"{name}.conv2", layer(f"{name}.conv1", features, stride).relu())).relu()

        levels = [
            layer("conv1", ((pictures - MEAN) / DEVIATION).contiguous(memory_format=torch.channels_last), 2).relu()
        ]
        features = functional.max_pool2d(levels[0], 3, 2, 1)
        for stage in STAGES:
            levels.append(features := block(f"{stage}.1", block(f"{stage}.0", features)))
        return levels
