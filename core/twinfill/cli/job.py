"""One photo's files: their names, and what is in them."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinfill.cli.options import ALPHA, ReferenceFile
from twinfill.errors import InputError
from twinfill.imaging.boxes import Mask
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import MAX_REFERENCES, Family, Guidance, Steering
from twinfill.photo import (
    EngineInputs,
    Photo,
    ReferencePhoto,
    check_export,
    check_output,
    check_photo,
    engine_inputs,
    read_mask,
    read_photo,
    transparent_part,
)

NO_STEERING = Steering()


@dataclass(frozen=True)
class FileJob:
    photo: Path
    mask: Path | str | None
    """A file, or ALPHA, or None to find what moved."""
    references: Sequence[ReferenceFile]
    output: Path
    steering: Steering = NO_STEERING

    @property
    def inputs(self) -> list[Path]:
        paths = (self.photo, self.mask, *(path for reference in self.references for path in reference))
        return [path for path in paths if isinstance(path, Path)]


@dataclass(frozen=True)
class LoadedJob:
    """A job's files, read."""

    photo: Photo
    hole: Mask | None
    inputs: EngineInputs
    notes: list[str]


def check_job(job: FileJob, options: argparse.Namespace) -> None:
    """All that can be refused from names and headers, before any slow work."""
    if len(job.references) > MAX_REFERENCES:
        raise InputError(f"{job.photo}: {len(job.references)} references are over the limit of {MAX_REFERENCES}")
    if options.auto and len(job.references) < 2:
        raise InputError(f"{job.photo}: --auto needs at least two references")
    if options.swap and not job.references:
        raise InputError(f"{job.photo}: --swap needs a reference")
    size, *_ = map(check_photo, filter(None, [*job.inputs, options.never_copy]))
    check_export(job.output, size, fill_only=options.fill_only)
    check_output(job.output, overwrite=options.force)


def load_job(job: FileJob, options: argparse.Namespace, known: Mapping[Path, Photo]) -> LoadedJob:
    """`known` holds the photos that are read already."""
    paths = [job.photo, *(reference.path for reference in job.references)]
    others: list[Photo] = parallel_map(lambda path: known.get(path) or read_photo(path), paths)
    photo, references, notes = others.pop(0), [], []
    for reference, other in zip(job.references, others, strict=True):
        if other.data == photo.data:  # It would match perfectly, and put back what is to be removed.
            notes.append(f"{reference.path} is the photo itself, and was not used as a reference")
        else:
            references.append(ReferencePhoto(other, _mask_or_none(reference.never_copy, other)))
    families = frozenset(Family) - set(options.leave_out)
    guidance = Guidance(options.mirror_axis, options.direction, _mask_or_none(options.never_copy, photo), families)
    hole = _hole(job, photo, invert=options.invert_mask)
    return LoadedJob(photo, hole, engine_inputs(photo, references, guidance), notes)


def _mask_or_none(path: Path | None, photo: Photo) -> Mask | None:
    return read_mask(path, photo.size) if path else None


def _hole(job: FileJob, photo: Photo, *, invert: bool) -> Mask | None:
    if isinstance(job.mask, Path):
        return read_mask(job.mask, photo.size, invert=invert)
    if job.mask is None:
        return None
    hole = transparent_part(photo)
    if not hole.any():
        raise InputError(f"{job.photo}: has no transparent pixels for --mask {ALPHA} to fill")
    return ~hole if invert else hole
