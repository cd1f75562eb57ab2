"""Fill a hole in a photo from other shots of the scene, or from the photo's own structure."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Names load on first use (see __init__.pyi), so that the window and `--help` do not pay for torch.

    The loader does too, since the training loop must run on machines that lack it.
    """
    import lazy_loader

    load, _, names = lazy_loader.attach_stub(__name__, __file__)
    return names if name == "__all__" else load(name)
