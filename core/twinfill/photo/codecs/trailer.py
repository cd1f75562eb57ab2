"""What phones append to a photo's file."""

import re

from twinfill.photo import losses

# The first box of an MP4 or QuickTime file: a short length, its type, and a brand.
VIDEO_START = re.compile(rb"\0\0\0[\x10-\x80]ftyp(?:mp4|iso|qt  |avc1|M4V|3gp|MSNV)")
MIN_TRAILER_BYTES = 256  # Less is padding, or a maker's time stamp.


def video_start(data: bytes, after: int = 1) -> int | None:
    """Each maker points to a motion photo's video in its own way, but it is always a whole MP4."""
    place = data.find(b"ftyp", after + 4)
    while place >= 0 and not VIDEO_START.match(data, place - 4):
        place = data.find(b"ftyp", place + 1)
    return place - 4 if place >= 0 else None


def left_out(data: bytes, end: int) -> tuple[str, ...]:
    """Of a file whose pictures end at `end`."""
    if video_start(data, end) is not None:
        return (losses.VIDEO,)
    return (losses.TRAILER,) if len(data[end:].strip(b"\0\xff")) >= MIN_TRAILER_BYTES else ()
