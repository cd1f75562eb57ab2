"""The four networks together, and their weight files."""

import json
from dataclasses import dataclass
from functools import lru_cache
from importlib import resources
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from twinfill.errors import InputError
from twinfill.networks.completion import Completion
from twinfill.networks.cst import ColourSpatialTransformer, Residual
from twinfill.networks.fusion_inputs import FusionInputs
from twinfill.networks.mpf import MultiProposalFusion
from twinfill.networks.spf import SingleProposalFusion

FILE_NAME = "networks.safetensors"
MAX_WIDTH = 128
MAX_LEVELS = 5


class Networks(nn.Module):
    """Untrained, each leaves the solved answer as it is."""

    def __init__(self, width: int = 16, levels: int = 2) -> None:
        super().__init__()
        if not (4 <= width <= MAX_WIDTH and 1 <= levels <= MAX_LEVELS):
            raise InputError(f"the networks' width must be 4 to {MAX_WIDTH}, and their levels 1 to {MAX_LEVELS}")
        self.shape = {"width": width, "levels": levels}
        self.completion = Completion(width * 2)
        self.cst = ColourSpatialTransformer(width, levels)
        self.spf = SingleProposalFusion(width)
        self.mpf = MultiProposalFusion(width)


@dataclass(frozen=True, eq=False)
class Prediction:
    """What is decided about each proposal alone. Steering does not change it."""

    images: Tensor
    """With the residual applied."""
    residual: Residual
    logit: Tensor
    """Of the confidence."""
    packed: Tensor


def predict(inputs: FusionInputs, networks: Networks | None) -> Prediction:
    if networks is None:
        images = inputs.images
        nothing = Residual(
            torch.zeros_like(images[:, :, :2, :1, :1]), torch.ones_like(images), torch.zeros_like(images)
        )
        return Prediction(images, nothing, inputs.score, torch.zeros_like(inputs.score))
    residual, images = networks.cst(inputs)
    return Prediction(images, residual, *networks.spf(inputs, images))


def shipped_weights() -> Path:
    return Path(str(resources.files("twinfill_weights")))


def save_networks(networks: Networks, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draft = (folder / FILE_NAME).with_suffix(".part")
    tensors = {name: value.contiguous() for name, value in networks.state_dict().items()}
    save_file(tensors, draft, {"shape": json.dumps(networks.shape)})
    draft.replace(folder / FILE_NAME)


def load_networks(folder: Path, device: str = "cpu") -> Networks:
    """Engines share what this returns, so it must not be changed."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{path}: the networks' weights are missing")
    return _read_networks(path, path.stat().st_mtime_ns, device)


@lru_cache(maxsize=4)
def _read_networks(path: Path, changed_at: int, device: str) -> Networks:
    try:
        with safe_open(path, "pt") as file:
            networks = Networks(**json.loads(file.metadata()["shape"]))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        networks.load_state_dict(tensors)
    except (SafetensorError, OSError, ValueError, TypeError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: damaged, or not weights of this version of Twinfill") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path}: damaged; some weights are not numbers")
    return networks.to(device).eval()
