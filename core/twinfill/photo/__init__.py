"""Reading photos and masks, and writing a photo back with nothing changed but its holes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
