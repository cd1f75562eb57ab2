"""What the window can ask of the engine's process. Each method takes the call's `TaskContext` first.

The methods of a `SolvedFill` can be called too, with its id as the first argument.
"""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

import twinfill
from twinfill.document.state import FillJob, Shot
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Mask, Size
from twinfill.inputs import Guidance
from twinfill.networks.pretrained import ModelStore, Pretrained
from twinfill.photo import EngineInputs, ReferenceCache, ReferencePhoto, engine_inputs
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.export import ExportJob, ExportOptions
from twinfill_editor.worker.messages import (
    EngineConfig,
    EngineStatus,
    FillSummary,
    ResultLost,
)
from twinfill_editor.worker.selection import Prompt, Selection, Selector
from twinfill_editor.worker.solved_fill import SolvedFill

if TYPE_CHECKING:
    from twinfill.engine import Engine


class Service:
    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._started: tuple[EngineConfig, Engine] | None = None
        self._fills: dict[int, SolvedFill] = {}
        self._converted: ReferenceCache = {}
        self._selector = Selector()

    def start(self, task: TaskContext, config: EngineConfig) -> EngineStatus:
        import torch

        engine = self._engine(config)
        engine.warm_up()
        present = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        missing = ModelStore(config.models).missing()
        return EngineStatus(engine.device, tuple(device for device in present if present[device]), tuple(missing))

    def solve(
        self, task: TaskContext, config: EngineConfig, job: FillJob, fill_id: int, basis: int | None
    ) -> FillSummary:
        """Keep the result under `fill_id`, and forget all others but `basis`, from which steering will be carried."""
        self._fills = {key: kept for key, kept in self._fills.items() if key in (fill_id, basis)}
        if fill_id not in self._fills:
            inputs = self._inputs(job)
            result = self._engine(config).fill(
                inputs.target,
                job.hole.dilated(job.feather).to_array(),
                inputs.references,
                guidance=inputs.guidance,
                swap=job.swap,
                progress=task.progress,
                cancelled=task.token.is_cancelled,
            )
            self._fills[fill_id] = SolvedFill(job, result)
        solved = self._fills[fill_id]
        result = solved.result
        return FillSummary(
            fill_id, solved.proposals, result.references, result.structure_lines, result.notes, result.device
        )

    def carry(
        self, task: TaskContext, fill_id: int, basis: int | None, steering: TiledSteering, size: Size
    ) -> TiledSteering:
        if basis is None or basis not in self._fills:
            return TiledSteering()
        old = self._fills[basis]
        known = steering.among([proposal.name for proposal in old.proposals]).for_engine()
        return TiledSteering.of(self.solved(fill_id).result.carry(known, old.result), size)

    def find_moved(self, task: TaskContext, config: EngineConfig, job: FillJob) -> TiledMask:
        inputs = self._inputs(job)
        moved = self._engine(config).find_moved(
            inputs.target, inputs.references, progress=task.progress, cancelled=task.token.is_cancelled
        )
        return TiledMask.of(moved)

    def select(self, task: TaskContext, config: EngineConfig, target: Shot, prompt: Prompt) -> Selection:
        models = Pretrained(ModelStore(config.models), self._engine(config).device)
        return self._selector.select(models, target.photo, prompt, task)

    def download(self, task: TaskContext, config: EngineConfig) -> None:
        ModelStore(config.models).fetch(progress=task.progress, token=task.token)

    def export(self, task: TaskContext, export: ExportJob, path: Path, options: ExportOptions) -> list[str]:
        return export.write(path, options)

    def _engine(self, config: EngineConfig) -> "Engine":
        with self._starting:
            if self._started is None or self._started[0] != config:
                self._started = config, twinfill.Engine(device=config.device, weights=config.weights)
            return self._started[1]

    def solved(self, fill_id: int) -> SolvedFill:
        if fill_id not in self._fills:
            raise ResultLost
        return self._fills[fill_id]

    def _inputs(self, job: FillJob) -> EngineInputs:
        references = [ReferencePhoto(shot.photo, _array(shot.exclude), shot.pins) for shot in job.references]
        guidance = Guidance(job.mirror_axis, job.direction, _array(job.target.exclude), job.families)
        return engine_inputs(job.target.photo, references, guidance, cache=self._converted)


def _array(mask: TiledMask) -> Mask | None:
    return mask.to_array() if mask else None
