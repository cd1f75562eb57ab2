"""Temporary files, which may hold an unedited photo. What a killed process leaves is swept at the next start."""

import atexit
import functools
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

PREFIX = "twinfill-scratch-"
LOCK = "lock"
POINTER = ".pointer"
"""The suffix of a file that holds the path of a temporary file elsewhere."""


def scratch_folder() -> Path:
    """This process's own, which no other user can read. It goes when the process ends."""
    if not _locked_folder()[0].is_dir():  # Systems clear old temporary files under a running editor.
        _locked_folder.cache_clear()
    return _locked_folder()[0]


@contextmanager
def swept_after_a_kill(path: Path) -> Iterator[None]:
    """For a file outside the scratch folder, with "twinfill" in its name."""
    pointer = None
    with suppress(OSError):  # A full temporary folder must not stop work from being saved.
        pointer = scratch_folder() / (secrets.token_hex(8) + POINTER)
        pointer.write_bytes(os.fsencode(Path(path).absolute()))
    try:
        yield
    finally:
        if pointer:
            with suppress(OSError):
                pointer.unlink()


def sweep_leftovers() -> None:
    """Delete the temporary files of this user's processes that are gone. Running ones hold their lock."""
    for lock in _root().glob(f"{PREFIX}*/{LOCK}"):
        folder = lock.parent
        with suppress(OSError):
            if os.name == "nt" or folder.lstat().st_uid == os.getuid():
                with _lock_of(folder):
                    for pointer in folder.glob(f"*{POINTER}"):
                        _delete_target_of(pointer)
                shutil.rmtree(folder)


def _delete_target_of(pointer: Path) -> None:
    target = Path(os.fsdecode(pointer.read_bytes()))
    if "twinfill" in target.name:
        with suppress(OSError):
            target.unlink()


def _root() -> Path:
    """libjpeg cannot open a name that is not ASCII on Windows, whose temporary folder is named after the user."""
    usual = tempfile.gettempdir()
    return Path(usual if usual.isascii() else os.environ.get("PROGRAMDATA", usual))


@functools.cache
def _locked_folder() -> tuple[Path, "BaseFileLock"]:
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=_root()))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    lock = _lock_of(folder)
    lock.acquire()
    atexit.register(lock.release)
    return folder, lock


def _lock_of(folder: Path) -> "BaseFileLock":
    from filelock import FileLock  # It imports asyncio, which the first window does not need.

    return FileLock(folder / LOCK, blocking=False, thread_local=False)
