"""The four networks together, and their weight files."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import resources
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from twinfill.errors import InputError
from twinfill.imaging.tensors import warp
from twinfill.networks.case import Case
from twinfill.networks.completion import Completion
from twinfill.networks.cst import ColourSpatialTransformer, Remainder
from twinfill.networks.mpf import MultiProposalFusion
from twinfill.networks.spf import PACKED, SingleProposalFusion

SHIPPED = Path(str(resources.files("twinfill_weights")))
FILE_NAME = "networks.safetensors"
MOST_WIDTH = 128
MOST_LEVELS = 5


class Networks(nn.Module):
    """Untrained, each leaves the solved answer as it is."""

    def __init__(self, width: int = 16, levels: int = 2) -> None:
        super().__init__()
        if not (4 <= width <= MOST_WIDTH and 1 <= levels <= MOST_LEVELS):
            raise InputError(f"the networks' width must be 4 to {MOST_WIDTH}, and their levels 1 to {MOST_LEVELS}")
        self.shape = {"width": width, "levels": levels}
        self.completion = Completion(width * 2)
        self.cst = ColourSpatialTransformer(width, levels)
        self.spf = SingleProposalFusion(width)
        self.mpf = MultiProposalFusion(width)


@dataclass(frozen=True, eq=False)
class Verdict:
    """What is decided about each proposal alone. Steering does not change it."""

    case: Case
    """With the remainder applied to its images."""
    remainder: Remainder | None
    confidence: Tensor
    packed: Tensor


def assess(case: Case, networks: Networks | None) -> Verdict:
    if networks is None:
        return Verdict(
            case, None, case.certainty.sigmoid() * case.valid, case.valid.new_zeros(len(case.images), PACKED, 1, 1)
        )
    remainder = networks.cst(case)
    case = replace(case, images=warp(case.images, remainder.flow) + remainder.tint)
    certainty, packed = networks.spf(case)
    return Verdict(case, remainder, (case.certainty + certainty).sigmoid() * case.valid, packed)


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


@lru_cache(maxsize=2)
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
