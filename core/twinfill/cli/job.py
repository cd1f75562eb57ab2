"""One photo's files: their names, and what is in them."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinfill.cli.options import ALPHA, Shot
from twinfill.errors import InputError
from twinfill.imaging.boxes import Mask
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import MAX_REFERENCES, Family, Guidance, Reference, Steering
from twinfill.photo import (
    Photo,
    as_reference,
    check_export,
    check_output,
    check_photo,
    read_mask,
    read_photo,
    transparent_part,
)

INVISIBLE = 0.02  # Under this opacity a pixel's colour is whatever its editor left there.
NO_STEERING = Steering()


@dataclass(frozen=True)
class Job:
    photo: Path
    mask: Path | str | None
    """A file, or ALPHA, or None to find what moved."""
    shots: Sequence[Shot]
    output: Path
    steering: Steering = NO_STEERING

    @property
    def inputs(self) -> list[Path]:
        paths = (self.photo, self.mask, *(path for shot in self.shots for path in shot))
        return [path for path in paths if isinstance(path, Path)]


@dataclass(frozen=True)
class Scene:
    """A job's files, read."""

    photo: Photo
    hole: Mask | None
    references: list[Reference]
    guidance: Guidance
    notes: list[str]


def check_job(job: Job, options: argparse.Namespace) -> None:
    """All that can be refused from names and headers, before any slow work."""
    if len(job.shots) > MAX_REFERENCES:
        raise InputError(f"{job.photo}: {len(job.shots)} references are over the limit of {MAX_REFERENCES}")
    if options.auto and len(job.shots) < 2:
        raise InputError(f"{job.photo}: --auto needs at least two references")
    if options.swap and not job.shots:
        raise InputError(f"{job.photo}: --swap needs a reference")
    size, *_ = map(check_photo, filter(None, [*job.inputs, options.never_copy]))
    check_export(job.output, size, fill_only=options.fill_only)
    check_output(job.output, overwrite=options.force)


def read_scene(job: Job, options: argparse.Namespace, known: Mapping[Path, Photo]) -> Scene:
    """`known` holds the photos that are read already."""
    paths = [job.photo, *(shot.path for shot in job.shots)]
    others: list[Photo] = parallel_map(lambda path: known.get(path) or read_photo(path), paths)
    photo = others.pop(0)
    hole, references, notes = _hole(job, photo, invert=options.invert_mask), [], []
    for shot in job.shots:
        other = others.pop(0)  # So that it is freed once its colours are converted.
        if other.data == photo.data:  # It would match perfectly, and put back what is to be removed.
            notes.append(f"{shot.path} is the photo itself, and was not used as a reference")
        else:
            exclude = read_mask(shot.never_copy, other.size) if shot.never_copy else None
            references.append(as_reference(other, photo, exclude=exclude))
    return Scene(photo, hole, references, _guidance(photo, options), notes)


def _hole(job: Job, photo: Photo, *, invert: bool) -> Mask | None:
    if isinstance(job.mask, Path):
        return read_mask(job.mask, photo.size, invert=invert)
    if job.mask is None:
        return None
    hole = transparent_part(photo)
    if not hole.any():
        raise InputError(f"{job.photo}: has no transparent pixels for --mask {ALPHA} to fill")
    return ~hole if invert else hole


def _guidance(photo: Photo, options: argparse.Namespace) -> Guidance:
    exclude = read_mask(options.never_copy, photo.size) if options.never_copy else None
    if photo.alpha is not None and (invisible := transparent_part(photo, below=INVISIBLE)).any():
        exclude = invisible if exclude is None else exclude | invisible
    return Guidance(options.mirror_axis, options.direction, exclude, frozenset(Family) - set(options.leave_out))
