"""One photo's files: their names, and what is in them."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinfill.cli.options import ALPHA, ReferenceFile
from twinfill.errors import InputError
from twinfill.imaging.boxes import Mask
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import MAX_REFERENCES, NO_STEERING, Family, Guidance, Steering
from twinfill.photo import (
    Clip,
    EngineInputs,
    Photo,
    ReferencePhoto,
    check_export,
    check_not_input,
    check_output,
    check_photo,
    clip_of,
    engine_inputs,
    frame_at,
    is_clip,
    open_clip,
    pick_frames,
    read_mask,
    read_photo,
    same_file,
    shared_permissions,
    transparent_part,
)
from twinfill.photo.formats import PSD

FRAMES_FOR_A_HOLE, FRAMES_TO_FIND_ONE = 4, 8  # Of each clip. Finding what moved needs more views of the scene.


@dataclass(frozen=True)
class FileJob:
    photo: Path
    mask: Path | str | None
    """A file, or ALPHA, or None to let the engine find the hole."""
    references: Sequence[ReferenceFile]
    output: Path
    steering: Steering = NO_STEERING
    seconds: float | None = None
    """The time of the frame to fill, if `photo` is a video."""

    def inputs(self, options: argparse.Namespace) -> list[Path]:
        """The photo first."""
        references = (path for reference in self.references for path in reference)
        paths = self.photo, self.mask, options.never_copy, options.keep, *references
        return [path for path in paths if isinstance(path, Path)]


@dataclass(frozen=True)
class LoadedJob:
    """A job's files, read."""

    photo: Photo
    hole: Mask | None
    keep: Mask | None
    inputs: EngineInputs
    permissions: int
    """For all that is made from them."""
    notes: list[str]


def check_job(job: FileJob, options: argparse.Namespace) -> None:
    """All that can be refused from names and headers, before any slow work."""
    if len(job.references) > MAX_REFERENCES:
        raise InputError(f"{job.photo}: {len(job.references)} references are over the limit of {MAX_REFERENCES}")
    photo, *others = job.inputs(options)
    size, *_ = (open_clip(path).size if is_clip(path) else check_photo(path) for path in (photo, *others))
    if is_clip(photo) != (job.seconds is not None):
        cause = "is a video: choose its frame with --at" if is_clip(photo) else "is no video, so --at has no use"
        raise InputError(f"{photo}: {cause}")
    if (options.auto or options.swap) and not (job.references or _own_clip(job, options)):
        raise InputError(f"{photo}: {'--auto' if options.auto else '--swap'} needs a reference")
    if check_export(job.output, size, fill_only=options.fill_only) is not PSD and options.reference_layers:
        raise InputError(f"{job.output}: only a PSD has layers, so --reference-layers needs a name that ends in .psd")
    # The photo itself may be filled in place, even when a wildcard has put it among the references.
    check_not_input(job.output, [path for path in others if not same_file(path, photo)])
    check_output(job.output, overwrite=options.force)


def load_job(job: FileJob, options: argparse.Namespace, known: Mapping[Path, Photo]) -> LoadedJob:
    """`known` holds the photos that are read already."""

    def read(path: Path) -> Photo | Clip:
        return known.get(path) or (open_clip(path) if is_clip(path) else read_photo(path))

    given, *others = parallel_map(read, [job.photo, *(reference.path for reference in job.references)])
    photo = frame_at(given, job.seconds or 0) if isinstance(given, Clip) else given
    hole = _hole(job, photo, invert=options.invert_mask)

    files, notes = list(job.references), []
    if own_clip := _own_clip(job, options, photo.data):
        files, others = [ReferenceFile(job.photo)], [own_clip]
    clips = sum(isinstance(other, Clip) for other in others)
    room = (MAX_REFERENCES - len(others) + clips) // max(clips, 1)
    references = []
    for file, other in zip(files, others, strict=True):
        if isinstance(other, Clip):
            # A swap wants the person in other poses, and not the scene without them.
            wanted = None if options.swap else hole
            count = min(FRAMES_TO_FIND_ONE if wanted is None else FRAMES_FOR_A_HOLE, room)
            around = job.seconds if same_file(file.path, job.photo) else None
            shots = pick_frames(other, photo, wanted, count, around=around, with_file=False)
            notes.append(_frames_note(other, shots))
        else:
            shots = [other]
        exclude = read_mask(file.never_copy, other.size) if file.never_copy else None
        references += [ReferencePhoto(shot, exclude) for shot in shots]

    never_copy, keep = (read_mask(path, photo.size) if path else None for path in (options.never_copy, options.keep))
    guidance = Guidance(options.mirror_axis, options.direction, never_copy, frozenset(Family) - set(options.leave_out))
    permissions = shared_permissions([photo, *(reference.photo for reference in references)])
    return LoadedJob(photo, hole, keep, engine_inputs(photo, references, guidance), permissions, notes)


def _own_clip(job: FileJob, options: argparse.Namespace, data: bytes | None = None) -> Clip | None:
    """It gives the references when no other shot is named."""
    if not options.own_clip or any(not same_file(reference.path, job.photo) for reference in job.references):
        return None
    if is_clip(job.photo):
        return None if job.references else open_clip(job.photo)
    return clip_of(job.photo, data)


def _frames_note(clip: Clip, frames: list[Photo]) -> str:
    if not frames:
        return f"{clip.name}: no frame of its video matches the photo"
    return f"{clip.name}: took {len(frames)} of its video's frames as references"


def _hole(job: FileJob, photo: Photo, *, invert: bool) -> Mask | None:
    if isinstance(job.mask, Path):
        return read_mask(job.mask, photo.size, invert=invert)
    if job.mask is None:
        return None
    hole = transparent_part(photo)
    if not hole.any():
        raise InputError(f"{job.photo}: has no transparent pixels for --mask {ALPHA} to fill")
    return ~hole if invert else hole
