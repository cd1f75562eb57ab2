"""A JPEG file as its segments and scans. Libraries that rewrite the segments damage the maker note."""

import re
import struct
from typing import NamedTuple

START, END = b"\xff\xd8", b"\xff\xd9"
SCAN, JFIF, APP1, APP2, APP13, ADOBE, COMMENT = 0xDA, 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
SEQUENTIAL_FRAMES, PROGRESSIVE_FRAMES, HUFFMAN_FRAMES = (0xC0, 0xC1), (0xC2, 0xCA), (0xC0, 0xC1, 0xC2)
FRAMES = (*HUFFMAN_FRAMES, 0xC3, 0xC9, 0xCA, 0xCB)
XMP_PREFIX, ICC_PREFIX = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
AFTER_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
TABLES_AND_NOTES = {0xC4, 0xCC, 0xDB, 0xDC, 0xDD, *range(JFIF, 0xF0), COMMENT}
WHOLE_SPECTRUM = b"\x00\x3f\x00"

Segment = tuple[int, bytes]


class Scans(NamedTuple):
    headers: list[bytes]
    end: int
    """Of the last one. With no end marker, it takes in what follows as far as that could be coded pixels."""
    has_end_marker: bool


def split(data: bytes, origin: int = 0) -> tuple[list[Segment], memoryview]:
    """The segments before the first scan of the image at `origin`, and all from there on."""
    segments: list[Segment] = []
    place = origin + len(START)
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


def find_scans(data: bytes, origin: int = 0) -> Scans:
    """Of the image that begins at `origin`."""
    place, headers = len(data) - len(split(data, origin)[1]), []
    while (match := AFTER_SCAN.search(data, place)) and match[0] != END:
        place = match.end() + int.from_bytes(data[match.end() : match.end() + 2])
        kind, body = match[0][1], data[match.end() + 2 : place]
        if kind == SCAN and body and len(body) == 4 + 2 * body[0]:
            headers.append(body)
        elif kind not in TABLES_AND_NOTES or data[place : place + 1] != b"\xff":
            break
    return Scans(headers, match.start() if match else len(data), match is not None and match[0] == END)


def bare(data: bytes) -> bytes:
    """The first image alone, without the two flaws that libjpeg warns of and that change nothing in it.

    One is a missing end marker. The other is a sequential scan whose header names no coefficients.
    """
    segments, view = split(data[: find_scans(data).end] + END)
    scans = bytearray(view)
    if any(kind in SEQUENTIAL_FRAMES for kind, _ in segments):
        header_end = 2 + int.from_bytes(scans[2:4])
        scans[header_end - len(WHOLE_SPECTRUM) : header_end] = WHOLE_SPECTRUM
    return joined(needed_to_decode(segments), memoryview(scans))
