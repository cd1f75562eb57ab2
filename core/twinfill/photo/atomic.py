"""Writing a file so that a full disk or a kill leaves the old one whole."""

import errno
import os
import secrets
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from twinfill.errors import InputError
from twinfill.photo.scratch import swept_after_a_kill

PUBLIC = 0o666
"""Permissions that hold nothing back. The user's umask still applies."""
# Windows's codes for a file that another program has open. Virus scanners and indexers hold a new one for a moment.
HELD_OPEN = (5, 32, 33)
RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
# Of a file's extended attributes, these can hold a thumbnail of the old picture.
THUMBNAIL_ATTRIBUTES = ("ResourceFork", "FinderInfo", "thumbnail")


@contextmanager
def naming_failures(path: Path | str, verb: str) -> Iterator[None]:
    """Turn the system's refusal into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be {verb}: {error.strerror or error}") from error


def real_path(path: Path) -> Path:
    """Where a path leads, whether or not anything is there yet."""
    with naming_failures(path, "reached"), suppress(FileNotFoundError, NotADirectoryError):
        Path(path).stat()  # Links that lead in a circle fail here. `resolve` has changed its answer to them.
    return Path(os.path.realpath(path))


def check_output(path: Path, *, overwrite: bool) -> None:
    """Fail now on what would make a later write fail."""
    path = Path(path)
    with naming_failures(path, "written"):
        folder = real_path(path).parent
        if path.is_dir():
            raise InputError(f"{path}: is a folder")
        if not folder.is_dir():
            raise InputError(f"{path}: its folder does not exist")
        if path.exists() and not overwrite:
            raise InputError(f"{path}: already exists (--force replaces it)")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not an ordinary file")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"{path}: cannot be written: it or its folder is read-only")


def check_folder(folder: Path) -> None:
    """Fail now if files could not be written into this folder, once it is made."""
    with naming_failures(folder, "written"):
        nearest = next(path for path in (real_path(folder), *real_path(folder).parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot be written: it is read-only")


def make_folder(folder: Path) -> None:
    with naming_failures(folder, "made"):
        folder.mkdir(parents=True, exist_ok=True)


def permissions_of(path: Path) -> int:
    """The most that anything made from this file may allow: nothing to those who cannot read it."""
    with naming_failures(path, "read"):
        mode = Path(path).stat().st_mode
    return 0o600 | (0o060 if mode & stat.S_IRGRP else 0) | (0o006 if mode & stat.S_IROTH else 0)


@contextmanager
def atomic_write(path: Path, *, permissions: int = PUBLIC) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path`, with its owner and tags, once it is whole and on the disk."""
    check_output(path, overwrite=True)
    final = real_path(path)  # A link keeps pointing at the file.
    # Samba marks a name that starts with a dot as hidden, and the mark outlives the renaming.
    draft = final.with_name(f"twinfill-{secrets.token_hex(6)}.part")
    with naming_failures(path, "written"), swept_after_a_kill(draft):
        try:
            with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, permissions)) as file:
                inherit_attributes(final, draft, permissions)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, final)
        finally:
            with suppress(OSError):
                draft.unlink()


def inherit_attributes(old: Path, new: Path, permissions: int = PUBLIC) -> None:
    """As far as the system lets us: there may be no old file, and memory cards have no owners."""
    if sys.platform == "win32" or not old.exists():  # On Windows the folder grants access, and tags are in the file.
        return
    from xattr import xattr

    status = old.stat()
    with suppress(OSError):
        for name in xattr(old):
            if not any(mark in name for mark in THUMBNAIL_ATTRIBUTES):
                with suppress(OSError):
                    xattr(new).set(name, xattr(old).get(name))
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, owner, group)
    with suppress(OSError):
        new.chmod(status.st_mode & (permissions | 0o111))


def _replace(draft: Path, final: Path) -> None:
    for pause in (*RETRY_SECONDS, None):
        try:
            draft.replace(final)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in HELD_OPEN:
                raise
            if pause is None:
                raise OSError(errno.EBUSY, "another program has it open") from error
            time.sleep(pause)
