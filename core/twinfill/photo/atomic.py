"""Writing a file so that a full disk or a kill leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from twinfill.errors import InputError


@contextmanager
def naming_failures(path: Path | str, verb: str) -> Iterator[None]:
    """Turn the system's refusal into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be {verb}: {error.strerror or error}") from error


def check_output(path: Path, *, overwrite: bool) -> None:
    """Fail now on what would make a later write fail."""
    path = Path(path)
    with naming_failures(path, "written"):
        folder = path.resolve().parent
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
        nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot be written: it is read-only")


def make_folder(folder: Path) -> None:
    with naming_failures(folder, "made"):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` once it is whole and on the disk."""
    check_output(path, overwrite=True)
    final = Path(path).resolve()  # A link keeps pointing at the file.
    draft = final.with_name(f".twinfill-{secrets.token_hex(6)}.part")
    try:
        with naming_failures(path, "written"):
            with draft.open("x+b") as file:
                with suppress(OSError):  # There may be no old file, and memory cards have no permissions.
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
    finally:
        with suppress(OSError):
            draft.unlink()
