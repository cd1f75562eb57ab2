"""TIFF's directories of tags, which are EXIF's too.

Libraries that rewrite them move the maker note, whose inner offsets then point at the wrong bytes. This edits in place.
"""

import copy
import enum
import struct
from collections.abc import Collection
from mmap import mmap
from typing import NamedTuple, Self

from PIL.TiffTags import LONG, SHORT

CODES = dict(zip((*range(1, 14), 16, 17, 18), "B B H I II b B h i ii f d I Q q Q".split(), strict=True))  # noqa: SIM905


class Tag(enum.IntEnum):
    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    STRIP_OFFSETS = 273
    ORIENTATION = 274
    STRIP_LENGTHS = 279
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    RESOLUTION_UNIT = 296
    SUB_DIRECTORIES = 330
    EXTRA_CHANNELS = 338
    PREVIEW_LENGTH = 514
    XMP = 700
    IPTC = 33723
    PHOTOSHOP = 34377
    EXIF = 34665
    GPS = 34853
    TIME_TAKEN = 36867
    MAKER_NOTE = 37500
    PHOTOSHOP_LAYERS = 37724
    FRACTION_TAKEN = 37521
    WINDOWS_KEYWORDS = 40094
    COLOUR_SPACE = 40961
    PIXEL_WIDTH = 40962
    PIXEL_HEIGHT = 40963
    INTEROPERABILITY = 40965
    GAMMA = 42240
    DNG_VERSION = 50706


class Entry(NamedTuple):
    tag: int
    kind: int
    length: int
    """In values, not bytes."""
    record: slice
    value: slice


class Directory(NamedTuple):
    offset: int
    entries: dict[int, Entry]
    link: slice
    """Where the offset of the next directory is."""


class Tags:
    """A view of a TIFF structure. Damage shows as struct.error."""

    def __init__(self, data: bytes | bytearray | mmap) -> None:
        self.data = data
        self.base = 0
        """Where offsets count from."""
        self.order = "<" if data[:2] == b"II" else ">"
        is_big = self._unpack("H", 2) == (43,)
        self._count, self._offset = "QQ" if is_big else "HI"
        self._word = struct.calcsize(self._offset)
        self.first = self.directory(self._unpack(self._offset, self._word)[0])

    def seen_as(self, order: str, base: int) -> Self:
        """For a maker note, which has its own byte order and origin."""
        view = copy.copy(self)
        view.order, view.base = order, base
        return view

    def directory(self, offset: int) -> Directory:
        start, step = offset + struct.calcsize(self._count), 4 + 2 * self._word
        end = start + step * self._unpack(self._count, offset)[0]
        entries = {}
        for place in range(start, end, step):
            tag, kind, length, pointer = self._unpack("HH" + 2 * self._offset, place)
            size = length * struct.calcsize("<" + CODES.get(kind, "0x"))
            at = self.base + pointer if size > self._word else place + step - self._word
            if at >= 0 and at + size <= len(self.data):
                entries[tag] = Entry(tag, kind, length, slice(place, place + step), slice(at, at + size))
        return Directory(offset, entries, slice(end, end + self._word))

    def chain(self) -> list[Directory]:
        """The first directory and those linked after it, as far as they can be followed."""
        found = {self.first.offset: (directory := self.first)}
        try:
            while (offset := self._unpack(self._offset, directory.link.start)[0]) and offset not in found:
                found[offset] = directory = self.directory(offset)
        except struct.error:
            pass
        return list(found.values())

    def child(self, directory: Directory | None, tag: int) -> Directory | None:
        offset = self.number(directory, tag)
        return self.directory(offset) if 0 < offset < len(self.data) else None

    def numbers(self, directory: Directory | None, tag: int) -> tuple[int, ...]:
        entry = directory.entries.get(tag) if directory else None
        if entry is None or CODES.get(entry.kind, "f") in "fd":
            return ()
        code = CODES[entry.kind]
        return self._unpack(f"{entry.length * len(code)}{code[0]}", entry.value.start)

    def number(self, directory: Directory | None, tag: int, default: int = 0) -> int:
        return (*self.numbers(directory, tag), default)[0]

    def content(self, directory: Directory | None, tag: int) -> bytes:
        return bytes(self.data[directory.entries[tag].value]) if directory and tag in directory.entries else b""

    def overwrite(self, place: slice, content: bytes = b"") -> None:
        """Padded with zeros to the same length."""
        assert isinstance(self.data, bytearray)
        self.data[place] = content.ljust(len(self.data[place]), b"\0")

    def set_number(self, directory: Directory | None, tag: int, number: int) -> None:
        """Does nothing where there is no such tag."""
        if directory and tag in directory.entries:
            kind = SHORT if number < 2**16 and directory.entries[tag].kind == SHORT else LONG
            record = struct.pack(f"{self.order}HH{self._offset}{CODES[kind]}", tag, kind, 1, number)
            self.overwrite(directory.entries[tag].record, record)

    def cut(self, directory: Directory, tags: Collection[int]) -> None:
        """Blank these tags' values, leave them out of the directory, and unlink what follows it."""
        kept = [bytes(self.data[entry.record]) for tag, entry in directory.entries.items() if tag not in tags]
        for tag in directory.entries.keys() & tags:
            self.overwrite(directory.entries[tag].value)
        count = struct.pack(self.order + self._count, len(kept))
        self.overwrite(slice(directory.offset, directory.link.stop), count + b"".join(kept))

    def _unpack(self, code: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(self.order + code, self.data, min(offset, len(self.data)))
