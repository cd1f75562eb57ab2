"""How much Twinfill takes on. Each limit is checked from a header, before anything is allocated."""

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size

MAX_PIXELS = 250_000_000
MAX_FILE_BYTES = 4_000_000_000


def check_size(name: str, size: Size) -> None:
    width, height = size
    if width * height > MAX_PIXELS:
        raise InputError(f"{name}: {width}x{height} is over the limit of {MAX_PIXELS // 10**6} megapixels")
