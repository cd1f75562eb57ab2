"""What the three models' inputs and answers have in common."""

from contextlib import AbstractContextManager

import numpy as np
import torch
from torch import Tensor

from twinfill.imaging.boxes import Image, Size
from twinfill.imaging.filters import resize
from twinfill.imaging.pixels import as_float

IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def normalised(image: Image, size: Size, device: torch.device) -> Tensor:
    """(1, 3, height, width), with the channels last in memory."""
    small = as_float(resize(image, size)).clip(0, 1)
    return torch.from_numpy((small - IMAGENET_MEAN) / IMAGENET_DEVIATION)[None].permute(0, 3, 1, 2).to(device)


def mixed_precision(device: torch.device) -> AbstractContextManager:
    """bfloat16 on a CPU that has instructions for it. On any other it is emulated, and slower than float32."""
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=native)


def as_array(tensor: Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()
