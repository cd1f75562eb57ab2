"""One moment of the user's work. Nothing here changes: each edit gives a new state that shares the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from twinfill.document.fill import Fill, FillKind
from twinfill.document.job import FillJob, FillLayer, FillSettings, Shot, shown
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.inputs import MAX_REFERENCES, Pin


@dataclass(frozen=True)
class State:
    job: FillJob
    steering: TiledSteering = field(default_factory=TiledSteering)
    filling: bool = False
    """Whether the user has asked for this hole to be filled."""
    reopened: tuple[FillLayer, ...] = ()
    """The layer that this fill will replace, then those above it. The target has only the ones below."""
    steered_for: FillJob | None = field(default=None, compare=False)
    """The job whose proposals `steering` names. After the job changes they must be carried over to the new ones."""
    fill: Fill | None = field(default=None, compare=False)
    """The pixels that the job and the choices gave, once the engine has made them."""

    @classmethod
    def of(cls, target: Shot, references: Sequence[Shot] = ()) -> "State":
        return cls(FillJob(target, (), TiledMask(target.photo.size))).with_references(references)

    @property
    def layers(self) -> tuple[FillLayer, ...]:
        return self.job.target.layers + self.reopened

    @property
    def fills(self) -> tuple[Fill, ...]:
        """All that show, from the bottom up, with the current one in its place."""
        return self.job.target.fills + ((self.fill,) if self.fill else ()) + shown(self.reopened[1:])

    @property
    def settings(self) -> FillSettings:
        """With the job that the steering was given for."""
        return FillSettings.of(self.steered_for if self.steered_for and self.steering else self.job, self.steering)

    @property
    def unedited(self) -> FillJob:
        """For aligning a reference: the target as it was shot, with all that was painted over as the hole."""
        holes = (fill.hole for fill in self.job.target.fills if fill.kind is not FillKind.RESTORE)
        hole = reduce(TiledMask.__or__, holes, self.job.hole)
        return replace(self.job, target=replace(self.job.target, layers=()), hole=hole)

    def with_job(self, **changes: Any) -> "State":
        job = replace(self.job, **changes)
        if job == self.job:
            return self
        if not job.hole:
            return State(replace(job, target=replace(job.target, layers=job.target.layers + self.reopened)))
        if job.swap != self.job.swap:
            return State(job, filling=self.filling, reopened=self.reopened)
        return replace(self, job=job, fill=None)

    def with_steering(self, steering: TiledSteering) -> "State":
        fill = self.fill if steering == self.steering else None
        return replace(self, steering=steering, steered_for=self.job, fill=fill)

    def with_filling(self, filling: bool) -> "State":
        if self.reopened and not filling:
            return self._finished(self.layers)
        return replace(self, filling=filling, fill=self.fill if filling else None)

    def with_fill(self, fill: Fill) -> "State":
        return replace(self, fill=fill)

    def with_path(self, path: Path) -> "State":
        """Of the target's file, which no proposal depends on."""
        job = replace(self.job, target=replace(self.job.target, path=path))
        return replace(self, job=job, steered_for=self.steered_for and replace(self.steered_for, target=job.target))

    def shot(self, reference: int | None) -> Shot:
        """A reference, or the target for None."""
        return self.job.target if reference is None else self.job.references[reference]

    def with_shot(self, reference: int | None, **changes: Any) -> "State":
        shot = replace(self.shot(reference), **changes)
        if reference is None:
            return self.with_job(target=shot)
        return self.with_job(references=self._replacing(reference, shot))

    def with_references(self, added: Sequence[Shot]) -> "State":
        check_reference_count(len(self.job.references) + len(added))
        return self.with_job(references=(*self.job.references, *added))

    def without_reference(self, index: int) -> "State":
        references = self._replacing(index)
        state, settings = self.with_job(references=references, swap=self.job.swap and bool(references)), self.settings
        if not state.steering:
            return state
        steered_for = settings.job(self.job.target, references)
        return replace(state, steering=settings.steering_for(references), steered_for=steered_for)

    def with_target(self, index: int) -> "State":
        """Let a reference and the target change places. The hole belonged to the old target, and goes."""
        target = self.job.references[index]
        former = replace(self.job.target, layers=self.layers, pins=tuple(Pin(*pin[::-1]) for pin in target.pins))
        references = [shot if shot is former else replace(shot, pins=()) for shot in self._replacing(index, former)]
        return State.of(replace(target, pins=()), references).with_job(feather=self.job.feather, swap=self.job.swap)

    def applied(self) -> "State":
        """Make the fill part of the target, ready for the next hole."""
        layer = FillLayer(self.check_filled(), self.settings)
        return self._finished((*self.job.target.layers, layer, *self.reopened[1:]))

    def reopening(self, index: int) -> "State":
        """Take a layer back to being the current fill, with its hole, its steering and its pixels."""
        layers, references = self.layers, self.job.references
        if (settings := layers[index].settings) is None:
            raise InputError("A retouching stroke has no hole to reopen. Hide it or delete it instead.")
        job = settings.job(replace(self.job.target, layers=layers[:index]), references)
        return State(job, settings.steering_for(references), True, layers[index:], job, layers[index].fill)

    def with_layer(self, layer: FillLayer) -> "State":
        return self.with_shot(None, layers=(*self.job.target.layers, layer))

    def replacing_layer(self, index: int, *new: FillLayer) -> "State":
        layers, below = (*self.layers[:index], *new, *self.layers[index + 1 :]), len(self.job.target.layers)
        if index >= below:
            return replace(self, reopened=layers[below:])
        return self.with_shot(None, layers=layers[: len(layers) - len(self.reopened)])

    def check_filled(self) -> Fill:
        if self.fill is None:
            raise InputError("The hole is not filled yet.")
        if self.fill.unfilled_share:
            raise InputError("Part of the hole is unfilled. Switch a proposal back on, or erase some “not here” paint.")
        return self.fill

    def _finished(self, layers: tuple[FillLayer, ...]) -> "State":
        job = self.job
        references = tuple(replace(shot, pins=()) for shot in job.references)
        target, hole = replace(job.target, layers=layers), TiledMask(job.hole.size)
        return State(FillJob(target, references, hole, job.feather, job.swap, families=job.families))

    def _replacing(self, index: int, *shots: Shot) -> tuple[Shot, ...]:
        return (*self.job.references[:index], *shots, *self.job.references[index + 1 :])


def check_reference_count(count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(f"{count} references are too many: the limit is {MAX_REFERENCES}.")
