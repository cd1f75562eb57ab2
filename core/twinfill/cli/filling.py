"""From files to a filled file, for `fill` and `batch` alike."""

import argparse
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from twinfill.cli.console import Progress
from twinfill.cli.options import ALPHA, Shot
from twinfill.errors import InputError
from twinfill.inputs import MOST_REFERENCES, Family, Guidance, Reference
from twinfill.photo import (
    Photo,
    as_reference,
    check_export,
    check_output,
    check_photo,
    cut_patch,
    export_photo,
    grow_mask,
    read_mask,
    read_photo,
    transparent_part,
)
from twinfill.photo.reading import READING_THREADS
from twinfill.regions import Mask

if TYPE_CHECKING:
    from twinfill.engine import Engine
    from twinfill.result import Result

INVISIBLE = 0.02  # Under this opacity a pixel's colour is whatever its editor left there.
READ, FILLED = 0.1, 0.85  # Of the progress bar.


@dataclass(frozen=True)
class Job:
    photo: Path
    mask: str | Path | None
    """A file, or ALPHA, or None to find what moved."""
    shots: Sequence[Shot]
    output: Path
    off: Sequence[str] = ()
    solo: str | None = None

    @property
    def inputs(self) -> list[Path]:
        mask = None if self.mask in (None, ALPHA) else Path(str(self.mask))
        return [path for path in (self.photo, mask, *(path for shot in self.shots for path in shot)) if path]


@dataclass(frozen=True)
class Scene:
    """A job's files, read."""

    photo: Photo
    hole: Mask | None
    references: list[Reference]
    guidance: Guidance
    notes: list[str]


@dataclass(frozen=True)
class Outcome:
    photo: Photo
    hole: Mask
    result: "Result"
    notes: list[str]
    timings: dict[str, float]


class Filler:
    """Runs jobs under one set of options, on one engine."""

    def __init__(self, options: argparse.Namespace) -> None:
        if options.invert_mask and options.auto:
            raise InputError("--invert-mask needs --mask")
        if options.weights and not options.learned:
            raise InputError("--weights has no use with --no-networks")
        if set(options.leave_out) == set(Family):
            raise InputError("--leave-out must leave at least one family in")
        self._options = options
        self._last_shots: dict[Path, Photo] = {}

    @cached_property
    def engine(self) -> "Engine":
        from twinfill.engine import Engine

        return Engine(learned=self._options.learned, device=self._options.device, weights=self._options.weights)

    def run(self, job: Job, progress: Progress) -> Outcome:
        options, started = self._options, time.perf_counter()
        self._check(job)
        progress("Reading", 0)
        with ThreadPoolExecutor(1) as pool:  # The files are decoded while torch is imported.
            reading = pool.submit(self._read, job)
            engine = self.engine
            scene = reading.result()
        read = time.perf_counter()

        def filling(stage: str, done: float) -> None:
            progress(stage, READ + done * (FILLED - READ))

        try:
            hole, result = self._fill(engine, job, scene, filling)
        except InputError as error:
            raise InputError(f"{job.photo}: {error}") from error
        except MemoryError as error:
            raise InputError(f"{job.photo}: there is not enough memory to fill it") from error
        patches = [cut_patch(tile, hole, scene.photo.alpha) for tile in result.tiles()]
        filled = time.perf_counter()

        progress("Writing", FILLED)
        check_output(job.output, overwrite=options.force)  # Another program may have made it meanwhile.
        losses = export_photo(
            scene.photo,
            patches,
            job.output,
            strip_metadata=options.strip_metadata,
            quality=options.quality,
            fill_only=options.fill_only,
        )
        unused = [f"{report.name} {report.problem}" for report in result.references if report.problem]
        notes = [*scene.notes, *unused, *result.notes, *(f"{job.output}: {loss}" for loss in losses)]
        timings = {"start": read - started, "fill": filled - read, "export": time.perf_counter() - filled}
        return Outcome(scene.photo, hole, result, notes, timings)

    def _check(self, job: Job) -> None:
        """All that can be refused from names and headers, before any slow work."""
        options = self._options
        if len(job.shots) > MOST_REFERENCES:
            raise InputError(f"{job.photo}: {len(job.shots)} references are over the limit of {MOST_REFERENCES}")
        if options.auto and len(job.shots) < 2:
            raise InputError(f"{job.photo}: --auto needs at least two references")
        if options.swap and not job.shots:
            raise InputError(f"{job.photo}: --swap needs a reference")
        size, *_ = map(check_photo, filter(None, [*job.inputs, options.never_copy]))
        check_export(job.output, size, fill_only=options.fill_only)
        check_output(job.output, overwrite=options.force)

    def _read(self, job: Job) -> Scene:
        options = self._options
        # A batch may use the same references for every photo.
        shots = self._last_shots = {path: self._last_shots[path] for path, _ in job.shots if path in self._last_shots}
        with ThreadPoolExecutor(READING_THREADS) as pool:
            target = pool.submit(read_photo, job.photo)

            def reference_of(shot: Shot) -> Reference | None:
                photo = shots[shot.path] = shots.get(shot.path) or read_photo(shot.path)
                if photo.data == target.result().data:
                    return None
                exclude = read_mask(shot.never_copy, photo.size) if shot.never_copy else None
                return as_reference(photo, target.result(), exclude=exclude)

            reading = pool.map(reference_of, job.shots)
            photo = target.result()
            hole = self._hole(job, photo)
            references = list(reading)
        exclude = read_mask(options.never_copy, photo.size) if options.never_copy else None
        if photo.alpha is not None and (invisible := transparent_part(photo, below=INVISIBLE)).any():
            exclude = invisible if exclude is None else exclude | invisible
        guidance = Guidance(options.mirror_axis, options.direction, exclude, frozenset(Family) - set(options.leave_out))
        # It would match perfectly, and put back what is to be removed.
        selves = [shot.path for shot, reference in zip(job.shots, references, strict=True) if reference is None]
        notes = [f"{path} is the photo itself, and was not used as a reference" for path in selves]
        return Scene(photo, hole, [reference for reference in references if reference], guidance, notes)

    def _hole(self, job: Job, photo: Photo) -> Mask | None:
        if job.mask is None:
            return None
        if job.mask != ALPHA:
            return read_mask(Path(job.mask), photo.size, invert=self._options.invert_mask)
        hole = transparent_part(photo)
        if not hole.any():
            raise InputError(f"{job.photo}: has no transparent pixels for --mask {ALPHA} to fill")
        return ~hole if self._options.invert_mask else hole

    def _fill(self, engine: "Engine", job: Job, scene: Scene, progress: Progress) -> tuple[Mask, "Result"]:
        options, pixels, hole = self._options, scene.photo.pixels, scene.hole
        if hole is None:
            hole = engine.find_moved(pixels, scene.references, progress=lambda stage, _: progress(stage, 0))
            if not hole.any():
                raise InputError("nothing in it has moved between the references, so there is no hole")
        if options.grow:
            hole = grow_mask(hole, options.grow)
        result = engine.fill(
            pixels, hole, scene.references, guidance=scene.guidance, swap=options.swap, progress=progress
        )
        names = [proposal.name for proposal in result.proposals]
        for name in filter(None, [*job.off, job.solo]):
            if name not in names:
                raise InputError(f"there is no proposal {name}; there are {', '.join(names)}")
        if job.off or job.solo:
            result = result.steered(replace(result.steering, off=frozenset(job.off), solo=job.solo))
        if result.unfilled_share:
            share = f"{result.unfilled_share:.0%}" if result.unfilled_share >= 0.01 else "under 1%"
            raise InputError(f"no proposal that is on covers {share} of the hole, so nothing was written")
        return hole, result
