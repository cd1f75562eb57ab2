"""Finding the previews in a block of EXIF. Every maker has its own tags for them, and not all are JPEG."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL.TiffTags import IFD, LONG, UNDEFINED

from twinfill.photo.metadata.ifd import CODES, Directory, Entry, Tag, Tags

# Some makers overwrite a preview's first byte, so it is not looked for.
JPEG_START = re.compile(rb"(?s).\xd8\xff[\xc0\xc4\xdb\xdd\xe0-\xef\xfe][\x00-\x7f]")
OTHER_FORMATS = (b"\x89PNG", b"BM", b"GIF8", b"RIFF", b"PKM ", b"\xabKTX", b"II*\0", b"MM\0*", b"P5\n", b"P6\n")
MIN_PREVIEW_BYTES = 1024  # 32 x 32 grey pixels. Less shows nothing, and is likelier a table that readers want.
MAX_PADDING = 1024
MAX_NOTE_HEADER = 32
MAX_DIRECTORIES = 32
MIN_ROWS = 24
MIN_CORRELATION = 0.7  # Of neighbouring pixels. Photos are above 0.8, and a maker's tables seldom above 0.5.


class MakerDirectory(NamedTuple):
    tags: Tags
    directory: Directory


class Previews(NamedTuple):
    pictures: list[slice]
    lengths: list[slice]
    """The values that tell a reader how long each is. With these at zero it finds no preview, not a broken one."""
    end_of_tags: int


def find_previews(exif: bytes) -> Previews:
    """Whatever is coded as a picture, looks like one, or is pointed to by an offset and a length."""
    tags = Tags(exif)
    details = tags.child(tags.first, Tag.EXIF)
    children = tags.child(tags.first, Tag.GPS), tags.child(details, Tag.INTEROPERABILITY)
    directories = [each for each in (tags.first, details, *children) if each]
    note = details.entries.get(Tag.MAKER_NOTE) if details else None
    makers = _maker_directories(exif, note.value) if note else []
    directories += [maker.directory for maker in makers]
    starts = [each.offset for each in directories]
    # A value that holds a directory is judged by that directory's values.
    values = [
        entry.value
        for each in directories
        for entry in each.entries.values()
        if not any(entry.value.start <= start < entry.value.stop for start in starts)
    ]

    pictures = _jpegs_in(exif)
    for thumbnail in tags.chain()[1:]:
        strips = zip(*(tags.numbers(thumbnail, tag) for tag in (Tag.STRIP_OFFSETS, Tag.STRIP_LENGTHS)), strict=False)
        pictures += [slice(start, start + length) for start, length in strips]
        pictures.append(slice(thumbnail.offset, thumbnail.link.stop))
    pictures += [value for value in values if not _overlaps(value, pictures) and _is_picture(exif[value])]
    pairs = [pair for maker in makers for pair in _offsets_and_lengths(maker)]
    claimed = [*values, *(slice(each.offset, each.link.stop) for each in directories)]
    # Two numbers may only look like an offset and a length, but then they seldom point to bytes that no tag claims.
    pictures += [place for place, _ in pairs if _length(place) >= MIN_PREVIEW_BYTES and not _overlaps(place, claimed)]
    named = [place for place, entry in pairs if entry.tag == Tag.PREVIEW_LENGTH]
    pictures += [value for value in values if any(value.start == place.start for place in named)]
    gaps = _unclaimed(len(exif), claimed + pictures)
    pictures += [gap for gap in gaps if _overlaps(gap, named) or _is_picture(exif[gap])]
    lengths = [
        entry.value
        for place, entry in pairs
        if entry.tag == Tag.PREVIEW_LENGTH
        or any(place.start == each.start and 0 <= place.stop - each.stop < MAX_PADDING for each in pictures)
    ]
    return Previews(pictures, lengths, max(part.stop for part in (*claimed, *([note.value] if note else []))))


def _jpegs_in(exif: bytes) -> list[slice]:
    found: list[slice] = []
    for match in JPEG_START.finditer(exif):
        place = match.start() + 2
        if found and place < found[-1].stop:
            continue
        while exif[place : place + 1] == b"\xff" and exif[place + 1 : place + 2] != b"\xda":
            place += 2 + int.from_bytes(exif[place + 2 : place + 4])
        if exif[place : place + 2] == b"\xff\xda":
            end = exif.find(b"\xff\xd9", place)
            found.append(slice(match.start(), len(exif) if end < 0 else end + 2))
    return found


def _maker_directories(exif: bytes, note: slice) -> list[MakerDirectory]:
    """Most notes are a short header and a directory, in either byte order, whose offsets count from anywhere."""
    places = ((order, note.start + header) for header in range(MAX_NOTE_HEADER) for order in "<>")
    order, start = max(places, key=lambda place: _count_entries(exif, *place))
    if not _count_entries(exif, order, start):
        return []

    def bytes_inside(maker: MakerDirectory) -> int:
        values = (entry.value for entry in maker.directory.entries.values())
        return sum(_length(each) for each in values if maker.directory.link.start <= each.start < note.stop)

    # The last is for a note that some program has moved: its values still follow its directory.
    first = Tags(exif).seen_as(order, 0).directory(start)
    pointers = [entry.value.start for entry in first.entries.values() if _length(entry.value) > 4]
    bases = 0, note.start, start - 8, start, first.link.stop - min(pointers, default=first.link.stop)
    views = [Tags(exif).seen_as(order, base) for base in dict.fromkeys(bases)]
    readings = [MakerDirectory(tags, tags.directory(start)) for tags in views]
    # With no value to tell the origin by, every reading stays possible.
    found = [max(readings, key=bytes_inside)] if pointers else readings
    for tags, directory in found:
        for entry in directory.entries.values():
            is_pointer = entry.kind in (LONG, IFD) and entry.length == 1
            inner = tags.base + tags.number(directory, entry.tag) if is_pointer else entry.value.start
            is_new = len(found) < MAX_DIRECTORIES and all(inner != each.directory.offset for each in found)
            if (
                (is_pointer or entry.kind == UNDEFINED)
                and inner > start
                and is_new
                and _count_entries(exif, order, inner)
            ):
                found.append(MakerDirectory(tags, tags.directory(inner)))
    return found


def _count_entries(exif: bytes, order: str, start: int) -> int:
    """Zero if what is there is no directory."""
    with suppress(struct.error):
        (count,) = struct.unpack_from(order + "H", exif, start)
        records = list(struct.iter_unpack(order + "HHI4x", exif[start + 2 : start + 2 + 12 * count]))
        valid = sum(kind in CODES and length < len(exif) for _, kind, length in records)
        return valid if count == len(records) and valid > 0.8 * count else 0
    return 0


def _offsets_and_lengths(maker: MakerDirectory) -> Iterator[tuple[slice, Entry]]:
    """Each two neighbouring tags that could point to a preview: where it would be, and the entry with its length."""
    tags, directory = maker
    numbers = {tag: entry for tag, entry in directory.entries.items() if (entry.kind, entry.length) == (LONG, 1)}
    for tag, entry in numbers.items():
        length = tags.number(directory, tag)
        for neighbour in numbers.keys() & {tag - 1, tag + 1}:
            start = tags.base + tags.number(directory, neighbour)
            fits = start + length <= len(tags.data) or tag == Tag.PREVIEW_LENGTH
            if length and directory.link.start <= start < len(tags.data) and fits:
                yield slice(start, start + length), entry


def _unclaimed(length: int, claimed: list[slice]) -> list[slice]:
    gaps, place = [], 8
    for part in sorted([*claimed, slice(length, length)], key=lambda part: part.start):
        if part.start - place >= MIN_PREVIEW_BYTES:
            gaps.append(slice(place, part.start))
        place = max(place, part.stop)
    return gaps


def _length(part: slice) -> int:
    return part.stop - part.start


def _overlaps(part: slice, others: list[slice]) -> bool:
    return any(part.start < other.stop and other.start < part.stop for other in others)


def _is_picture(value: bytes) -> bool:
    """Bare pixels show by their rows: at some distance, far more than at half of it, each byte is like another."""
    if len(value) < MIN_PREVIEW_BYTES:
        return False
    if value.startswith(OTHER_FORMATS):
        return True
    levels = np.frombuffer(value, np.uint8, len(value) // 12 * 12).reshape(-1, 12)
    if np.bincount(levels.ravel()).max() > levels.size / 2:
        return False
    signal = (levels - levels.mean(0)).ravel()  # Without what only tells a pixel's channels apart.
    correlation = np.fft.irfft(np.abs(np.fft.rfft(signal, 2 * len(signal))) ** 2)[: len(signal) // MIN_ROWS]
    correlation /= correlation[0] + 1e-9
    rows = np.arange(MIN_ROWS, len(correlation))
    if correlation[1:7].max() < MIN_CORRELATION:  # A pixel has at most six bytes.
        return False
    return bool(np.any((correlation[rows] > MIN_CORRELATION) & (correlation[rows] > correlation[rows // 2] + 0.1)))
