"""Photoshop's image resources, in which JPEG and PSD keep IPTC captions and clipping paths."""

import struct
from collections.abc import Mapping

Resources = Mapping[int, tuple[bytes, bytes]]

PREFIX = b"Photoshop 3.0\0"
IPTC = 1028
# The others are thumbnails, copies of EXIF and XMP with their own thumbnails, and the state of Photoshop's windows.
DESCRIPTIVE = {IPTC, 1005, 1034, 1035, 1061}
PATHS = range(2000, 3000)
IPTC_PREVIEW = b"\x1c\x02\xca"


def parsed(block: bytes | None, iptc: bytes | None = None) -> Resources:
    """Only what is safe to pass on."""
    block, place = (block or b"").removeprefix(PREFIX), 0
    found = {IPTC: (b"", iptc)} if iptc else {}
    while block[place : place + 4] == b"8BIM" and place + 12 <= len(block):
        number, name_length = struct.unpack_from(">HB", block, place + 4)
        name = block[place + 7 : place + 7 + name_length]
        start = place + 11 + (name_length | 1)
        length = int.from_bytes(block[start - 4 : start])
        if number in DESCRIPTIVE or number in PATHS:
            found[number] = name, block[start : start + length]
        place = start + length + length % 2
    if IPTC in found:
        found[IPTC] = b"", found[IPTC][1].partition(IPTC_PREVIEW)[0]  # A preview is the last of IPTC's records.
    return found


def packed(resources: Resources) -> bytes:
    return b"".join(
        struct.pack(f">4sHB{len(name) | 1}sI", b"8BIM", number, len(name), name, len(content))
        + content
        + bytes(len(content) % 2)
        for number, (name, content) in resources.items()
    )
