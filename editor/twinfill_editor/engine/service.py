"""What the window can ask of the engine's process. Each method takes the call's `Watch` first."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import twinfill
from twinfill.document.choices import Choices
from twinfill.document.fill import Fill
from twinfill.document.state import Job
from twinfill.document.stencil import Stencil
from twinfill.imaging.boxes import Mask, Point, Size, Tile
from twinfill.inputs import Guidance, Reference
from twinfill.photo import Photo, as_reference, transparent_part
from twinfill_editor.engine.answers import Devices, Lens, Outline, Preview, ResultLost, Setup, Thumbnail
from twinfill_editor.engine.objects import ObjectFinder, Prompt, download_model
from twinfill_editor.engine.solution import Solution
from twinfill_editor.engine.watch import Watch
from twinfill_editor.engine.writing import Export, ExportOptions

if TYPE_CHECKING:
    from twinfill.engine import Engine

INVISIBLE = 0.02
"""The colours of a target's pixels that are more transparent than this mean nothing, and are not copied."""


class Service:
    def __init__(self) -> None:
        self._starting = threading.Lock()
        self._started: tuple[Setup, Engine] | None = None
        self._solutions: dict[int, Solution] = {}
        self._converted: dict[tuple[int, bytes | None, bool], tuple[Photo, Reference]] = {}
        self._finder: ObjectFinder | None = None

    def start(self, watch: Watch, setup: Setup) -> Devices:
        import torch

        engine = self._engine(setup)
        engine.warm_up()
        present = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        return Devices(engine.device, tuple(device for device in present if present[device]))

    def solve(self, watch: Watch, setup: Setup, job: Job, token: int, basis: int | None) -> Outline:
        """Keep the result under `token`, and forget all others but `basis`, from which steering will be carried."""
        self._solutions = {key: kept for key, kept in self._solutions.items() if key in (token, basis)}
        if token not in self._solutions:
            target = job.target.photo
            hidden = None if target.alpha is None else transparent_part(target, below=INVISIBLE)
            exclude = _joined(job.target.exclude, hidden)
            result = self._engine(setup).fill(
                target.pixels,
                job.hole.grown(job.feather).mask(),
                self._references(job),
                guidance=Guidance(job.mirror_axis, job.direction, exclude, job.families),
                swap=job.swap,
                progress=watch.report,
                cancelled=lambda: watch.cancelled,
            )
            self._solutions[token] = Solution(job, result)
        solution = self._solutions[token]
        result = solution.result
        return Outline(
            token, solution.proposals, result.references, result.structure_lines, result.notes, result.device
        )

    def carry(self, watch: Watch, token: int, basis: int | None, choices: Choices, size: Size) -> Choices:
        if basis is None or basis not in self._solutions:
            return Choices()
        old = self._solutions[basis]
        steering = choices.among([proposal.name for proposal in old.proposals]).steering()
        return Choices.of(self._solution(token).result.carry(steering, old.result), size)

    def preview(self, watch: Watch, token: int, choices: Choices, screen: bytes | None) -> Preview:
        return self._solution(token).preview(choices, screen)

    def render(self, watch: Watch, token: int, choices: Choices) -> Fill:
        return self._solution(token).fill(choices, watch.check)

    def thumbnails(self, watch: Watch, token: int, choices: Choices, screen: bytes | None) -> dict[str, Thumbnail]:
        return self._solution(token).thumbnails(choices, screen, watch.check)

    def overlay(
        self, watch: Watch, token: int, choices: Choices, lens: Lens, name: str | None, side: int, screen: bytes | None
    ) -> list[Tile]:
        return self._solution(token).overlay(choices, lens, name, side, screen)

    def proposal_at(self, watch: Watch, token: int, choices: Choices, point: Point) -> str | None:
        return self._solution(token).proposal_at(choices, point)

    def find_moved(self, watch: Watch, setup: Setup, job: Job) -> Stencil:
        moved = self._engine(setup).find_moved(
            job.target.photo.pixels, self._references(job), progress=watch.report, cancelled=lambda: watch.cancelled
        )
        return Stencil.of(moved)

    def prepare_to_select(self, watch: Watch, setup: Setup, model: str) -> None:
        self._object_finder(watch, setup, model)

    def select(self, watch: Watch, setup: Setup, model: str, photo: Photo, prompt: Prompt) -> Stencil:
        return self._object_finder(watch, setup, model).select(photo, prompt, watch)

    def download(self, watch: Watch) -> None:
        download_model(watch)

    def export(self, watch: Watch, export: Export, path: Path, options: ExportOptions) -> list[str]:
        return export.write(path, options)

    def _engine(self, setup: Setup) -> "Engine":
        with self._starting:
            if self._started is None or self._started[0] != setup:
                self._started = setup, twinfill.Engine(device=setup.device, weights=setup.weights)
            return self._started[1]

    def _object_finder(self, watch: Watch, setup: Setup, model: str) -> ObjectFinder:
        device = self._engine(setup).device
        if self._finder is None or (self._finder.source, self._finder.device) != (model, device):
            watch.report("Loading the selection model", 0.0)
            self._finder = ObjectFinder(model, device)
        return self._finder

    def _solution(self, token: int) -> Solution:
        if token not in self._solutions:
            raise ResultLost
        return self._solutions[token]

    def _references(self, job: Job) -> list[Reference]:
        """Converting a reference to the target's colours is slow, so each is kept for as long as it is in use."""
        target, converted, references = job.target.photo, {}, []
        for shot in job.references:
            key = id(shot.photo.pixels), target.profile, target.is_grey
            converted[key] = self._converted.get(key) or (shot.photo, as_reference(shot.photo, target))
            reference = converted[key][1]
            references.append(replace(reference, exclude=_joined(shot.exclude, reference.exclude), pins=shot.pins))
        self._converted = converted
        return references


def _joined(painted: Stencil, transparent: Mask | None) -> Mask | None:
    if not painted:
        return transparent
    return painted.mask() if transparent is None else painted.mask() | transparent
