"""Photoshop's image resources, in which JPEG and PSD keep IPTC captions and clipping paths."""

import struct
from collections.abc import Callable, Mapping

Resources = Mapping[int, tuple[bytes, bytes]]

PREFIX = b"Photoshop 3.0\0"
IPTC, IPTC_DIGEST = 1028, 1061
# The others are thumbnails, copies of EXIF and XMP with their own thumbnails, and the state of Photoshop's windows.
DESCRIPTIVE = {IPTC, 1005, 1034, 1035, IPTC_DIGEST}
PATHS = range(2000, 3000)
IPTC_PREVIEW, IPTC_KEYWORD = b"\x1c\x02\xca", b"\x1c\x02\x19"


def parsed(block: bytes | None, iptc: bytes | None = None) -> dict[int, tuple[bytes, bytes]]:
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


def parsed_either(block: bytes) -> dict[int, tuple[bytes, bytes]]:
    """Under the name of IPTC, some programs write its records and others Photoshop's resources around them."""
    return parsed(None, block) if block.startswith(b"\x1c") else parsed(block)


def with_keywords(resources: Resources, is_kept: Callable[[str], bool]) -> Resources:
    _, iptc = resources.get(IPTC, (b"", b""))
    kept, place = b"", 0
    while iptc[place : place + 1] == b"\x1c":
        record = iptc[place : place + 5 + int.from_bytes(iptc[place + 3 : place + 5])]
        readings = (record[5:].decode(encoding, "replace") for encoding in ("utf-8", "cp1252"))
        kept += record if not record.startswith(IPTC_KEYWORD) or all(map(is_kept, readings)) else b""
        place += len(record)
    if len(kept) == place:
        return resources
    return {number: each for number, each in resources.items() if number != IPTC_DIGEST} | {
        IPTC: (b"", kept + iptc[place:])
    }


def packed(resources: Resources) -> bytes:
    return b"".join(
        struct.pack(f">4sHB{len(name) | 1}sI", b"8BIM", number, len(name), name, len(content))
        + content
        + bytes(len(content) % 2)
        for number, (name, content) in resources.items()
    )
