"""From files to a filled file, for `fill` and `batch` alike."""

import argparse
import gc
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from twinfill.cli.job import FileJob, LoadedJob, check_job, load_job
from twinfill.errors import InputError
from twinfill.imaging.boxes import Mask
from twinfill.inputs import Family
from twinfill.photo import Photo, check_output, cut_patch, export_photo, grow_mask
from twinfill.progress import Progress

if TYPE_CHECKING:
    from twinfill.engine import Engine
    from twinfill.result import Result

READ, FILLED = 0.1, 0.85  # Of the progress bar.


@dataclass(frozen=True)
class JobOutcome:
    photo: Photo
    hole: Mask
    result: "Result"
    notes: list[str]
    timings: dict[str, float]


class JobRunner:
    """Runs jobs under one set of options. Several may read and write at once; they take turns on the engine."""

    def __init__(self, options: argparse.Namespace) -> None:
        if options.invert_mask and options.auto:
            raise InputError("--invert-mask needs --mask")
        if options.weights and not options.learned:
            raise InputError("--weights has no use with --no-networks")
        if set(options.leave_out) == set(Family):
            raise InputError("--leave-out must leave at least one family in")
        self.known: Mapping[Path, Photo] = {}
        """The photos that every job uses, read once."""
        self._options, self._turn = options, threading.Lock()

    @cached_property
    def engine(self) -> "Engine":
        # Torch's import makes a million objects that never die. Sweeping them, now and at exit, is a third of a start.
        gc.disable()
        try:
            from twinfill.engine import Engine
        finally:
            gc.freeze()
            gc.enable()
        return Engine(learned=self._options.learned, device=self._options.device, weights=self._options.weights)

    def run(self, job: FileJob, progress: Progress) -> JobOutcome:
        options, started = self._options, time.perf_counter()
        check_job(job, options)
        progress("Reading", 0)
        with ThreadPoolExecutor(1) as pool:  # The files are decoded while torch is imported.
            reading = pool.submit(load_job, job, options, self.known)
            engine = self.engine
            loaded = reading.result()
        read = time.perf_counter()

        try:
            with self._turn:
                hole = self._hole(engine, loaded, lambda stage, _: progress(stage, READ))
                result = self._fill(engine, job, loaded, hole, progress)
                patches = [cut_patch(tile, hole, loaded.photo.alpha) for tile in result.tiles()]
        except InputError as error:
            raise InputError(f"{job.photo}: {error}") from error
        except MemoryError as error:
            raise InputError(f"{job.photo}: there is not enough memory to fill it") from error
        filled = time.perf_counter()

        progress("Writing", FILLED)
        check_output(job.output, overwrite=options.force)  # Another program may have made it meanwhile.
        losses = export_photo(
            loaded.photo,
            patches,
            job.output,
            strip_metadata=options.strip_metadata,
            quality=options.quality,
            fill_only=options.fill_only,
        )
        notes = [*loaded.notes, *_problems(result), *result.notes, *(f"{job.output}: {loss}" for loss in losses)]
        timings = {"start": read - started, "fill": filled - read, "export": time.perf_counter() - filled}
        return JobOutcome(loaded.photo, hole, result, notes, timings)

    def _hole(self, engine: "Engine", loaded: LoadedJob, progress: Progress) -> Mask:
        hole, grow = loaded.hole, self._options.grow
        if hole is None:
            hole = engine.find_moved(loaded.photo.pixels, loaded.inputs.references, progress=progress)
            if not hole.any():
                raise InputError("nothing in it has moved between the references, so there is no hole")
        if grow and not (hole := grow_mask(hole, grow)).any():
            raise InputError(f"--grow {grow} leaves nothing of the hole")
        return hole

    def _fill(self, engine: "Engine", job: FileJob, loaded: LoadedJob, hole: Mask, progress: Progress) -> "Result":
        result = engine.fill(
            loaded.photo.pixels,
            hole,
            loaded.inputs.references,
            guidance=loaded.inputs.guidance,
            steering=job.steering,
            swap=self._options.swap,
            progress=lambda stage, done: progress(stage, READ + done * (FILLED - READ)),
        )
        if self._options.swap and all(report.problem for report in result.references):
            raise InputError(f"there is nothing to swap in: {'; '.join([*loaded.notes, *_problems(result)])}")
        if result.unfilled_share:
            share = f"{result.unfilled_share:.0%}" if result.unfilled_share >= 0.01 else "under 1%"
            raise InputError(f"no proposal that is on covers {share} of the hole, so nothing was written")
        return result


def _problems(result: "Result") -> list[str]:
    return [f"{report.name} {report.problem}" for report in result.references if report.problem]
