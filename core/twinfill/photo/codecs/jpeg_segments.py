"""A JPEG file as its segments and scans. Libraries that rewrite the segments damage the maker note."""

import re
import struct

START, END = b"\xff\xd8", b"\xff\xd9"
SCAN, JFIF, APP1, APP2, APP13, ADOBE, COMMENT = 0xDA, 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
SEQUENTIAL_FRAMES, HUFFMAN_FRAMES = (0xC0, 0xC1), (0xC0, 0xC1, 0xC2)
FRAMES = (*HUFFMAN_FRAMES, 0xC3, 0xC9, 0xCA, 0xCB)
XMP_PREFIX, ICC_PREFIX = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
MARKER_OR_END = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
WHOLE_SPECTRUM = b"\x00\x3f\x00"

Segment = tuple[int, bytes]


def split(data: bytes) -> tuple[list[Segment], memoryview]:
    """The segments before the first scan, and all from there on."""
    segments: list[Segment] = []
    place = len(START)
    while match := MARKER.search(data, place):
        start = match.start()
        if data[start + 1] == SCAN:
            return segments, memoryview(data)[start:]
        place = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        segments.append((data[start + 1], data[start + 4 : place]))
    raise EOFError


def joined(segments: list[Segment], scans: bytes | memoryview) -> bytes:
    return b"".join([START, *(struct.pack(">BBH", 0xFF, kind, len(body) + 2) + body for kind, body in segments), scans])


def bodies(segments: list[Segment], marker: int, prefix: bytes = b"") -> list[bytes]:
    return [body[len(prefix) :] for kind, body in segments if kind == marker and body.startswith(prefix)]


def needed_to_decode(segments: list[Segment]) -> list[Segment]:
    return [(kind, body) for kind, body in segments if kind < JFIF or (kind == ADOBE and body.startswith(b"Adobe"))]


def end_of_image(data: bytes, start: int = 0) -> int | None:
    """One past the end marker of the image that begins at `start`, if it has one."""
    place = start + len(START)
    while match := MARKER_OR_END.search(data, place):
        if match[0] == END:
            return match.end()
        place = match.end() + int.from_bytes(data[match.end() : match.end() + 2])
    return None


def bare(data: bytes) -> bytes:
    """The first image alone, without the two flaws that libjpeg warns of and that change nothing in it.

    One is a missing end marker. The other is a sequential scan whose header names no coefficients.
    """
    end = end_of_image(data)
    segments, view = split(data[:end] if end else data + END)
    scans = bytearray(view)
    if any(kind in SEQUENTIAL_FRAMES for kind, _ in segments):
        header_end = 2 + int.from_bytes(scans[2:4])
        scans[header_end - len(WHOLE_SPECTRUM) : header_end] = WHOLE_SPECTRUM
    return joined(needed_to_decode(segments), memoryview(scans))
