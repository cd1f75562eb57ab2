"""What a file says about its photo, carried as the original bytes wherever that can be done."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Metadata:
    exif: bytes = field(default=b"", repr=False)
    """A TIFF structure, without the "Exif" prefix that JPEG gives it."""
    xmp: bytes = field(default=b"", repr=False)
    photoshop: Mapping[int, tuple[bytes, bytes]] = field(default_factory=dict, repr=False)
    """The name and content of each image resource. IPTC is one of them."""
    text: Mapping[str, str] = field(default_factory=dict)
    """PNG's text. A JPEG's comment is the entry "Comment"."""
    dpi: tuple[float, float] | None = None
    colour_chunks: tuple[tuple[bytes, bytes], ...] = ()
    """The chunks by which a PNG describes its colours without a profile."""

    def whole_dots(self, inches: float) -> list[int]:
        """The resolution as files store it: dots in so many inches, in 31 bits. Zero if there is none."""
        return [min(round(dots * inches), 2**31 - 1) for dots in self.dpi or (0, 0)]
