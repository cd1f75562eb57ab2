"""What the window can ask of the engine's process. Each method takes the call's `TaskContext` first.

The methods of a `SolvedFill` can be called too, with its id as the first argument.
"""

import gc
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import twinfill
from twinfill.document.fill import Fill, FillKind
from twinfill.document.job import FillJob, Shot
from twinfill.document.reading import load_project
from twinfill.document.retouching import StrokeCrop
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.inputs import Guidance
from twinfill.networks.pretrained import ModelSpec, ModelStore, Pretrained
from twinfill.photo import EngineInputs, HiddenLayer, Patch, Photo, ReferenceCache, ReferencePhoto, engine_inputs
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.export import ExportJob, ExportOptions
from twinfill_editor.worker.found import FoundObject, found_objects
from twinfill_editor.worker.messages import (
    EngineConfig,
    EngineStatus,
    FillSummary,
    ProposalColours,
    ResultLost,
    Suggestion,
)
from twinfill_editor.worker.selection import Prompt, Selection, Selector
from twinfill_editor.worker.solved_fill import SolvedFill

if TYPE_CHECKING:
    from twinfill.engine import Engine
    from twinfill.result import Result
    from twinfill_editor.worker.suggesting import Suggester

T = TypeVar("T")


class Service:
    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._started: tuple[EngineConfig, Engine] | None = None
        self._fills: dict[int, SolvedFill] = {}
        self._latest: Result | None = None
        self._converted: ReferenceCache = {}
        self._selector = Selector()
        self._colours = ProposalColours()
        self._suggester: Suggester | None = None

    def call(self, task: TaskContext, method: Callable[..., T], *arguments: Any) -> T:
        if method not in vars(SolvedFill).values():
            return method(self, task, *arguments)
        return method(self._solved(arguments[0]), task, *arguments[1:])

    def start(self, task: TaskContext, config: EngineConfig) -> EngineStatus:
        from twinfill.networks.device import present_devices

        return EngineStatus(self._engine(config).device, tuple(present_devices()))

    def warm_up(self, task: TaskContext, config: EngineConfig) -> None:
        self._engine(config).warm_up(lambda stage, done: task.progress("Preparing the engine", done))
        gc.freeze()  # The libraries' million objects would slow every later collection.

    def missing_models(self, task: TaskContext, config: EngineConfig) -> list[ModelSpec]:
        return ModelStore(config.models).missing()

    def forget(self, task: TaskContext) -> None:
        """Let go of every photo."""
        self._fills, self._converted, self._latest = {}, {}, None
        self._selector, self._colours = Selector(), ProposalColours()
        if self._started:
            self._started[1].forget()
        gc.collect()

    def solve(
        self, task: TaskContext, config: EngineConfig, job: FillJob, fill_id: int, basis: int | None
    ) -> FillSummary:
        """Keep the result under `fill_id`, and forget all others but `basis`, from which steering will be carried."""
        self._fills = {key: kept for key, kept in self._fills.items() if key in (fill_id, basis)}
        if fill_id not in self._fills:
            self._fills[fill_id] = SolvedFill(job, self._fill(task, config, job, follows=True), self._colours)
        solved = self._fills[fill_id]
        result = self._latest = solved.result
        return FillSummary(
            fill_id, solved.proposals, result.references, result.structure_lines, result.notes, result.device
        )

    def prepare(self, task: TaskContext, config: EngineConfig, job: FillJob) -> None:
        """Work on a job only for what the engine keeps of it."""
        self._fill(task, config, job)

    def carry(
        self,
        task: TaskContext,
        config: EngineConfig,
        fill_id: int,
        basis: int | None,
        steered_for: FillJob,
        steering: TiledSteering,
    ) -> TiledSteering:
        """Steering for the nearest proposals of a new fill. The fill it was given for is made again if it has gone."""
        new = self._solved(fill_id).result
        old = self._fills[basis].result if basis in self._fills else self._fill(task, config, steered_for)
        known = replace(steering, off=steering.off - steering.references_off).among(
            [each.name for each in old.proposals]
        )
        carried = TiledSteering.of(new.carry(known.for_engine(), old), steered_for.hole.size)
        return replace(carried, off=carried.off | steering.references_off)

    def fill_spot(self, task: TaskContext, config: EngineConfig, crop: StrokeCrop, exclude: TiledMask) -> Fill:
        """From the photo itself, near the stroke. `exclude` has the whole photo's size."""
        inputs = engine_inputs(crop.photo, [], Guidance(exclude=exclude.crop(crop.box) if exclude else None))
        result = self._engine(config).fill(
            inputs.target, crop.stroke.to_array(), guidance=inputs.guidance, cancelled=task.token.is_cancelled
        )
        return crop.fill(FillKind.SPOT, exclude.size, 0, result.tiles())

    def find_objects(
        self, task: TaskContext, config: EngineConfig, job: FillJob, people: bool
    ) -> tuple[list[FoundObject], tuple[str, ...]]:
        """What moved, or else all the people; and notes for the user."""
        inputs, engine = self._inputs(job), self._engine(config)
        find = engine.find_people if people else partial(engine.find_objects, references=inputs.references)
        findings = find(inputs.target, progress=task.progress, cancelled=task.token.is_cancelled)
        found = [(each.tile, each.tile, each.removed) for each in findings.objects]
        return found_objects(findings.size, found), findings.notes

    def find_heads(self, task: TaskContext, config: EngineConfig, target: Shot) -> list[FoundObject]:
        engine, photo = self._engine(config), target.photo
        heads = engine.find_heads(photo.pixels, progress=task.progress, cancelled=task.token.is_cancelled)
        return found_objects(photo.size, [(head.outline, head.area, False) for head in heads])

    def find_shadow(self, task: TaskContext, config: EngineConfig, job: FillJob) -> TiledMask:
        """Of what the hole covers."""
        inputs, hole = self._inputs(job), job.hole.to_array()
        engine = self._engine(config)
        return TiledMask.of(
            engine.find_shadow(inputs.target, hole, inputs.references, cancelled=task.token.is_cancelled)
        )

    def align(
        self, task: TaskContext, config: EngineConfig, job: FillJob, index: int, box: Box, longest: int | None
    ) -> tuple[Image, Mask] | None:
        """One reference over a box of the target, and where it is valid. The hole is left out of the alignment."""
        inputs = self._inputs(job)
        hole = _array(job.hole) if job.hole.area < job.hole.bounds.area else None
        return self._engine(config).align_reference(
            inputs.target, inputs.references[index], box, hole=hole, longest=longest, cancelled=task.token.is_cancelled
        )

    def select(self, task: TaskContext, config: EngineConfig, shown: Shot | Photo, prompt: Prompt) -> Selection:
        models = Pretrained(ModelStore(config.models), self._engine(config).device)
        return self._selector.select(models, shown.photo if isinstance(shown, Shot) else shown, prompt, task)

    def download(self, task: TaskContext, config: EngineConfig) -> None:
        ModelStore(config.models).fetch(progress=task.progress, token=task.token)

    def export(self, task: TaskContext, export: ExportJob, path: Path, options: ExportOptions) -> list[str]:
        return export.write(path, options)

    def export_with_references(
        self,
        task: TaskContext,
        config: EngineConfig,
        job: FillJob,
        export: ExportJob,
        path: Path,
        options: ExportOptions,
    ) -> list[str]:
        box, layers, notes = job.hole.bounds, [], []
        for index, shot in enumerate(job.references):
            task.progress(f"Aligning {shot.photo.name}", index / len(job.references))
            if aligned := self.align(task, config, job, index, box, None):
                layers.append(HiddenLayer(shot.photo.name, Patch(box, *aligned)))
            else:
                notes.append(f"{shot.photo.name} does not match, so it has no layer.")
        return export.write(path, options, layers) + notes

    def export_project(self, task: TaskContext, project: Path, path: Path, options: ExportOptions) -> list[str]:
        return ExportJob.of(load_project(project)).write(path, options)

    def suggest(self, task: TaskContext, paths: list[Path], index: int) -> list[Suggestion]:
        from twinfill_editor.worker.suggesting import Suggester

        if self._suggester is None or self._suggester.paths != paths:
            self._suggester = Suggester(paths)
        return self._suggester.suggest(index, task.token)

    def _engine(self, config: EngineConfig) -> "Engine":
        with self._starting:
            if self._started is None or self._started[0] != config:
                models = Pretrained(ModelStore(config.models), download=False)  # The window asks first.
                self._latest = None  # Its alignments were made with other weights.
                self._started = config, twinfill.Engine(device=config.device, weights=config.weights, models=models)
            return self._started[1]

    def _solved(self, fill_id: int) -> SolvedFill:
        if fill_id not in self._fills:
            raise ResultLost
        return self._fills[fill_id]

    def _fill(self, task: TaskContext, config: EngineConfig, job: FillJob, *, follows: bool = False) -> "Result":
        """If it `follows` the latest fill, it may keep that one's alignments."""
        inputs, engine = self._inputs(job), self._engine(config)
        return engine.fill(
            inputs.target,
            job.hole.dilated(job.feather).to_array(),
            inputs.references,
            guidance=inputs.guidance,
            swap=job.swap,
            earlier=self._latest if follows else None,
            progress=task.progress,
            cancelled=task.token.is_cancelled,
        )

    def _inputs(self, job: FillJob) -> EngineInputs:
        references = [ReferencePhoto(shot.photo, _array(shot.exclude), shot.pins) for shot in job.references]
        guidance = Guidance(job.mirror_axis, job.direction, _array(job.target.exclude), job.families)
        inputs = engine_inputs(job.target.photo, references, guidance, cache=self._converted)
        pairs = zip(inputs.references, job.references, strict=True)
        return replace(inputs, references=[replace(each, allow=_array(shot.allow)) for each, shot in pairs])


def _array(mask: TiledMask) -> Mask | None:
    return mask.to_array() if mask else None
