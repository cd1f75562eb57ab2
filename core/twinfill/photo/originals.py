"""Keeping the user's own files safe from an export."""

import itertools
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from operator import and_
from pathlib import Path
from typing import NamedTuple

from twinfill.errors import InputError
from twinfill.photo.atomic import PUBLIC, atomic_write, inherit_attributes, naming_failures, permissions_of, real_path
from twinfill.photo.raster import Photo

STAMP_BYTES = 65_536  # Of each end. A photo's metadata is at its start, and a project's checksums are at its end.
MAX_STEM_BYTES = 220  # A name has 255.


class FileStamp(NamedTuple):
    """Differs once the file has been written again, even on a disk whose clock ticks in seconds."""

    length: int
    modified: int
    checksum: int


def file_stamp(path: Path) -> FileStamp | None:
    """None if there is no file to read."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                status, head = os.fstat(file.fileno()), file.read(STAMP_BYTES)
                file.seek(max(status.st_size - STAMP_BYTES, 0))
                return FileStamp(status.st_size, status.st_mtime_ns, zlib.crc32(head + file.read()))
    return None


def same_file(first: Path, second: Path) -> bool:
    """Through links of both kinds, and whatever the case of a name where the disk ignores it."""
    with suppress(OSError):
        return Path(first).samefile(second)
    return False


def check_not_input(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        if same_file(output, path):
            which = "" if Path(path) == Path(output) else f" ({path})"
            raise InputError(f"{output}: is one of the inputs{which}, and is never replaced: choose another name")


def holds_photo(path: Path, photo: Photo) -> bool:
    """Whether this is the photo's file or a copy of it. A photo from a project has no path to compare."""
    with suppress(OSError):
        return Path(path).stat().st_size == len(photo.data) > 0 and Path(path).read_bytes() == photo.data
    return False


def shared_permissions(photos: Iterable[Photo]) -> int:
    """For a file that shows something of each of them."""
    return reduce(and_, (photo.permissions for photo in photos), PUBLIC)


@contextmanager
def kept_original(path: Path) -> Iterator[Path]:
    """Copy a file that is about to be replaced to "NAME (original)" beside it. The copy goes if it is not replaced."""
    source = real_path(path)
    stem = os.fsencode(source.stem)[:MAX_STEM_BYTES].decode(errors="ignore")
    endings = itertools.chain([""], (f" {number}" for number in itertools.count(2)))
    names = (source.with_name(f"{stem} (original{ending}){source.suffix}") for ending in endings)
    copy, stamp = next(name for name in names if not os.path.lexists(name)), file_stamp(source)
    with (
        naming_failures(path, "read"),
        source.open("rb") as old,
        atomic_write(copy, permissions=permissions_of(source)) as new,
    ):
        shutil.copyfileobj(old, new)
    inherit_attributes(source, copy)
    with suppress(OSError):
        os.utime(copy, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))
    try:
        yield copy
    except BaseException:
        if file_stamp(source) == stamp:
            copy.unlink(missing_ok=True)
        raise
