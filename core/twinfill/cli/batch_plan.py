"""Which mask, references and output belong to each photo of a batch."""

import argparse
import os
import unicodedata
from collections import defaultdict
from pathlib import Path

from twinfill.cli.job import FileJob
from twinfill.cli.options import ReferenceFile
from twinfill.errors import InputError
from twinfill.photo import (
    CLIP_SUFFIXES,
    OPEN_SUFFIXES,
    check_export,
    check_not_input,
    check_photo,
    is_clip,
    open_clip,
    same_file,
)
from twinfill.photo.atomic import naming_failures, real_path
from twinfill.photo.formats import WRITABLE

SHOT_SUFFIXES = OPEN_SUFFIXES + CLIP_SUFFIXES
MASK_ENDINGS = ("", "_mask", "-mask", ".mask")
SUFFIX_FOR_UNWRITABLE = {".mpo": ".jpg", ".gif": ".png", ".jxl": ".png"}


class BatchPlan:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._suffix = f".{options.format.lstrip('.')}" if options.format else ".png" if options.fill_only else None
        if self._suffix:
            check_export(Path(f"NAME{self._suffix}"), (1, 1), fill_only=options.fill_only)
        mask = options.mask if isinstance(options.mask, Path) else None
        given = [
            path
            for path in (
                mask,
                options.never_copy,
                options.keep,
                *(path for reference in options.references for path in reference),
            )
            if path
        ]
        named = [*filter(None, [mask]), *(reference.path for reference in options.references)]
        self._folders = {path: _by_name(path) for path in named if path.is_dir()}
        for path in given:
            if path not in self._folders:
                (open_clip if is_clip(path) else check_photo)(path)
        inner = [path for named in self._folders.values() for paths in named.values() for path in paths]
        if real_path(options.output) in {real_path(folder) for folder in (options.folder, *self._folders, *inner)}:
            raise InputError(f"{options.output}: the results need a folder of their own")
        self._masks = self._folders.get(mask) if mask else None

        not_photos = {os.path.realpath(path) for path in given}
        photos = [path for path in _photos_in(options.folder) if os.path.realpath(path) not in not_photos]
        if mask and same_file(mask, options.folder):
            photos = [path for path in photos if not _key(path.stem).endswith(MASK_ENDINGS[1:])]
        if not photos:
            raise InputError(f"{options.folder}: holds no photos")
        for folder in self._folders.keys() & {reference.path for reference in options.references}:
            if not any(_key(photo.stem) in self._folders[folder] for photo in photos):
                raise InputError(f"{folder}: nothing in it is named after a photo of the batch")
        self.photos = photos
        # One photo's result may be another's mask or reference, or lead to one through a link.
        nested = [path for folder in inner if folder.is_dir() for path in _visible_in(folder)]
        self._inputs = {_identity(path): path for path in (*photos, *given, *inner, *nested) if path.is_file()}
        self._first_with = {_key(self._output_for(photo).name): photo for photo in reversed(photos)}

    def job_for(self, photo: Path) -> FileJob:
        output = self._output_for(photo)
        if (owner := self._first_with[_key(output.name)]) != photo:
            raise InputError(f"{photo}: its result would replace that of {owner.name}")
        if output.is_file() and (path := self._inputs.get(_identity(output))):
            check_not_input(output, [path])
        mask = self._options.mask if self._masks is None else self._mask_for(photo, self._masks)
        references = [
            found for reference in self._options.references for found in self._references_for(photo, reference)
        ]
        return FileJob(photo, mask, references, output)

    def _mask_for(self, photo: Path, masks: dict[str, list[Path]]) -> Path:
        for name in (photo.name, photo.stem):  # IMG_1.jpg.png tells IMG_1.jpg from IMG_1.heic.
            found = [path for ending in MASK_ENDINGS for path in masks.get(_key(name + ending), [])]
            found = [path for path in found if path.is_file() and not is_clip(path) and not same_file(path, photo)]
            if len(found) > 1:
                raise InputError(f"{photo}: has more than one mask: {', '.join(path.name for path in found)}")
            if found:
                return found[0]
        raise InputError(f"{photo}: has no mask of its name in {self._options.mask}")

    def _references_for(self, photo: Path, reference: ReferenceFile) -> list[ReferenceFile]:
        if reference.path not in self._folders:
            return [reference]
        named = self._folders[reference.path].get(_key(photo.stem), [])
        files = [file for path in named for file in (_photos_in(path, SHOT_SUFFIXES) if path.is_dir() else [path])]
        return [ReferenceFile(file, reference.never_copy) for file in files]

    def _output_for(self, photo: Path) -> Path:
        suffix = self._suffix or photo.suffix
        if not any(suffix.lower() in kind.suffixes for kind in WRITABLE):
            suffix = SUFFIX_FOR_UNWRITABLE.get(suffix.lower(), ".tif")
        return self._options.output / (photo.stem + suffix)


def _photos_in(folder: Path, suffixes: tuple[str, ...] = OPEN_SUFFIXES) -> list[Path]:
    return [path for path in _visible_in(folder) if path.suffix.lower() in suffixes and not path.is_dir()]


def _by_name(folder: Path) -> dict[str, list[Path]]:
    named = defaultdict(list)
    for path in _visible_in(folder):
        if path.is_dir() or path.suffix.lower() in SHOT_SUFFIXES:
            named[_key(path.name if path.is_dir() else path.stem)].append(path)
    return dict(named)


def _visible_in(folder: Path) -> list[Path]:
    """macOS leaves a hidden ._NAME.jpg beside each photo on a memory card."""
    with naming_failures(folder, "read"):
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _identity(path: Path) -> tuple[int, int] | str:
    """Some network disks give every file the number 0."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _key(name: str) -> str:
    """Names as Windows and macOS compare them."""
    return unicodedata.normalize("NFC", name).casefold()
