"""From files to a filled file, for `fill` and `batch` alike."""

import argparse
import gc
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from twinfill.cli.console import say
from twinfill.cli.hardware import unused_gpu_hint
from twinfill.cli.job import FileJob, LoadedJob, check_job, load_job
from twinfill.cli.notes import finding_notes, reference_notes, swap_notes
from twinfill.document.fill import as_layers, cut_fill
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Mask
from twinfill.inputs import Family
from twinfill.photo import (
    PSD_REACH,
    HiddenLayer,
    JpegBlocks,
    Patch,
    Photo,
    check_output,
    cut_patch,
    export_photo,
    grow_mask,
    kept_original,
    read_blocks_ahead,
    same_file,
    sweep_leftovers,
)
from twinfill.photo.formats import PSD
from twinfill.progress import Progress
from twinfill.reports import Findings

if TYPE_CHECKING:
    from twinfill.engine import Engine
    from twinfill.result import Result

READ, FILLED = 0.1, 0.85  # Of the progress bar.


@dataclass(frozen=True)
class JobOutcome:
    photo: Photo
    hole: Mask
    found: Findings | None
    result: "Result"
    permissions: int
    notes: list[str]
    timings: dict[str, float]


class JobRunner:
    """Runs jobs under one set of options. Several may read and write at once; they take turns on the engine."""

    def __init__(self, options: argparse.Namespace) -> None:
        if options.keep and options.mask:
            raise InputError("--keep needs --auto or --people")
        if options.swap and not options.mask:
            raise InputError("--swap needs --mask")
        if options.invert_mask and not options.mask:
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
        sweep_leftovers()
        # Torch's import makes a million objects that never die. Sweeping them, now and at exit, is a third of a start.
        gc.disable()
        try:
            from twinfill.engine import Engine
            from twinfill.networks.pretrained import ModelStore, Pretrained
        finally:
            gc.freeze()
            gc.enable()
        options = self._options
        if options.device in ("auto", "cuda") and (hint := unused_gpu_hint()):
            if options.device == "cuda":
                raise InputError(hint)
            say(f"{hint} --device cpu hides this note.")
        models = Pretrained(ModelStore(options.models), download=not options.offline)
        return Engine(learned=options.learned, device=options.device, weights=options.weights, models=models)

    def run(self, job: FileJob, progress: Progress, tell: Callable[[str], None] = lambda note: None) -> JobOutcome:
        """`tell` hears each note as soon as it is known, and so hears what the file will lack before it is written."""
        options, started = self._options, time.perf_counter()
        check_job(job, options)
        progress("Reading", 0)
        with ThreadPoolExecutor(1) as pool:  # The files are decoded while torch is imported.
            reading = pool.submit(self._load, job)
            engine = self.engine
            loaded, blocks = reading.result()
        read = time.perf_counter()

        try:
            with self._turn:
                found = None if job.mask else self._find(engine, loaded, lambda stage, _: progress(stage, READ))
                hole = self._hole(loaded, found)
                result = self._fill(engine, job, loaded, hole, progress)
                patches = self._patches(result, loaded.photo, hole, job.output)
                layers = _reference_layers(engine, loaded, hole) if options.reference_layers else []
        except InputError as error:
            raise InputError(f"{job.photo}: {error}") from error
        except MemoryError as error:
            raise InputError(f"{job.photo}: there is not enough memory to fill it") from error
        filled, notes = time.perf_counter(), []

        def note(*messages: str) -> None:
            for message in messages:
                notes.append(message)
                tell(message)

        progress("Writing", FILLED)
        check_output(job.output, overwrite=options.force)  # Another program may have made it meanwhile.
        served = swap_notes(result) if options.swap else reference_notes(result)
        note(*dict.fromkeys([*loaded.notes, *finding_notes(found), *served, *result.notes]))
        with kept_original(job.output) if same_file(job.output, job.photo) else nullcontext() as original:
            export_photo(
                loaded.photo,
                patches,
                job.output,
                strip_metadata=options.strip_metadata,
                quality=options.quality,
                fill_only=options.fill_only,
                hidden_layers=layers,
                permissions=loaded.permissions,
                blocks=blocks,
                before_writing=lambda losses: note(*(f"{job.output}: {loss}" for loss in losses)),
            )
        if original:
            note(f'{job.output}: the photo as it was is beside it, as "{original.name}"')
        timings = {"start": read - started, "fill": filled - read, "export": time.perf_counter() - filled}
        return JobOutcome(loaded.photo, hole, found, result, loaded.permissions, notes, timings)

    def _load(self, job: FileJob) -> tuple[LoadedJob, JpegBlocks | None]:
        loaded = load_job(job, self._options, self.known)
        return loaded, read_blocks_ahead(loaded.photo, job.output, self._options.quality)

    def _find(self, engine: "Engine", loaded: LoadedJob, progress: Progress) -> Findings:
        target, references = loaded.inputs.target, loaded.inputs.references
        if self._options.people:
            return engine.find_people(target, keep=loaded.keep, progress=progress)
        return engine.find_objects(target, references, keep=loaded.keep, progress=progress)

    def _hole(self, loaded: LoadedJob, found: Findings | None) -> Mask:
        hole, grow = found.hole() if found else loaded.hole, self._options.grow
        assert hole is not None
        if found and not hole.any():
            nothing = "nobody was found in it" if self._options.people else "nothing in it has moved between the shots"
            cause = "all that was found is kept" if found.objects and loaded.keep is not None else nothing
            raise InputError(" ".join([f"{cause}, so there is no hole.", *found.notes]))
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
        if result.unfilled_share:
            share = f"{result.unfilled_share:.0%}" if result.unfilled_share >= 0.01 else "under 1%"
            raise InputError(f"no proposal that is on covers {share} of the hole, so nothing was written")
        return result

    def _patches(self, result: "Result", photo: Photo, hole: Mask, output: Path) -> list[Patch]:
        """A PSD gets the whole fill as one layer, which goes on past its mask."""
        is_swap = self._options.swap
        if output.suffix.lower() not in PSD.suffixes:
            return [cut_patch(tile, hole, photo.alpha, is_swap=is_swap) for tile in result.tiles()]
        [layer] = as_layers(photo, [cut_fill(photo, TiledMask.of(hole), 0, result.tiles(reach=PSD_REACH))])
        return [replace(layer, is_swap=is_swap)]


def _reference_layers(engine: "Engine", loaded: LoadedJob, hole: Mask) -> list[HiddenLayer]:
    """One that does not match has none. The fill names it."""
    target, box = loaded.inputs.target, Box.of(hole)
    return [
        HiddenLayer(reference.name, Patch(box, *aligned))
        for reference in loaded.inputs.references
        if (aligned := engine.align_reference(target, reference, box, hole=hole))
    ]
