"""Noticing a graphics card that the installed torch cannot use. It never imports torch, so the window may ask too."""

import importlib.util
import runpy
import shutil
import sys
from pathlib import Path


def unused_gpu_hint() -> str | None:
    """PyPI's torch for Windows has no CUDA, and nothing else would tell an NVIDIA owner."""
    torch = importlib.util.find_spec("torch") if shutil.which("nvidia-smi") else None
    if torch is None or torch.origin is None or runpy.run_path(str(Path(torch.origin).with_name("version.py")))["cuda"]:
        return None
    return (
        "This computer has an NVIDIA card, but its torch is the build without CUDA. To use the card, run "
        f'"{sys.executable}" -m pip uninstall torch, and then install the CUDA build into the same Python, '
        "as pytorch.org/get-started/locally shows."
    )
