"""Fill a hole in a photo from other shots of the scene, or from the photo's own structure."""

import lazy_loader

# Names load on first use (see __init__.pyi), so that the window and `--help` do not pay for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
