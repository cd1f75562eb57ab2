"""One moment of the user's work. Nothing here changes: each edit gives a new state that shares the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from twinfill.document.fill import Fill
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.imaging.boxes import Segment
from twinfill.inputs import MAX_REFERENCES, Family, Pin
from twinfill.photo import Photo

MAX_FEATHER = 200


@dataclass(frozen=True)
class Shot:
    """A photo and what has been done to it. Fills count only while it is the target, and pins only while it is not."""

    photo: Photo
    exclude: TiledMask
    """What must never be copied."""
    pins: tuple[Pin, ...] = ()
    fills: tuple[Fill, ...] = ()
    path: Path | None = None
    """Unknown if it was pasted or came from a project."""

    @classmethod
    def of(cls, photo: Photo, path: Path | None = None) -> "Shot":
        return cls(photo, TiledMask(photo.size), path=path)


@dataclass(frozen=True)
class FillJob:
    """All that decides the proposals. Equal jobs have the same ones."""

    target: Shot
    references: tuple[Shot, ...]
    hole: TiledMask
    feather: int = 0
    swap: bool = False
    mirror_axis: Segment | None = None
    direction: Segment | None = None
    families: frozenset[Family] = frozenset(Family)


@dataclass(frozen=True)
class State:
    job: FillJob
    steering: TiledSteering = field(default_factory=TiledSteering)
    filling: bool = False
    """Whether the user has asked for this hole to be filled."""
    steered_for: FillJob | None = field(default=None, compare=False)
    """The job whose proposals `steering` names. After the job changes they must be carried over to the new ones."""
    fill: Fill | None = field(default=None, compare=False)
    """The pixels that the job and the choices gave, once the engine has made them."""

    @classmethod
    def of(cls, target: Shot, references: Sequence[Shot] = ()) -> "State":
        return cls(FillJob(target, (), TiledMask(target.photo.size))).with_references(references)

    @property
    def fills(self) -> tuple[Fill, ...]:
        """The applied fills, then the current one."""
        return self.job.target.fills + ((self.fill,) if self.fill else ())

    def with_job(self, **changes: Any) -> "State":
        job = replace(self.job, **changes)
        if job == self.job:
            return self
        if not job.hole or job.swap != self.job.swap:
            return State(job, filling=self.filling and bool(job.hole))
        return replace(self, job=job, fill=None)

    def with_steering(self, steering: TiledSteering) -> "State":
        fill = self.fill if steering == self.steering else None
        return replace(self, steering=steering, steered_for=self.job, fill=fill)

    def with_filling(self, filling: bool) -> "State":
        return replace(self, filling=filling, fill=self.fill if filling else None)

    def with_fill(self, fill: Fill) -> "State":
        return replace(self, fill=fill)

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
        return self.with_job(references=references, swap=self.job.swap and bool(references))

    def with_target(self, index: int) -> "State":
        """Let a reference and the target change places. The hole belonged to the old target, and goes."""
        target = self.job.references[index]
        former = replace(self.job.target, pins=tuple(Pin(pin.reference, pin.target) for pin in target.pins))
        references = [shot if shot is former else replace(shot, pins=()) for shot in self._replacing(index, former)]
        return State.of(replace(target, pins=()), references).with_job(feather=self.job.feather, swap=self.job.swap)

    def applied(self) -> "State":
        """Make the fill part of the target, ready for the next hole."""
        self.check_filled()
        references = tuple(replace(shot, pins=()) for shot in self.job.references)
        return self.with_job(
            target=replace(self.job.target, fills=self.fills),
            references=references,
            hole=TiledMask(self.job.hole.size),
            mirror_axis=None,
            direction=None,
        )

    def check_filled(self) -> None:
        if self.fill is None:
            raise InputError("The hole is not filled yet.")
        if self.fill.unfilled_share:
            raise InputError("Part of the hole is unfilled. Switch a proposal back on, or erase some “not here” paint.")

    def _replacing(self, index: int, *shots: Shot) -> tuple[Shot, ...]:
        return (*self.job.references[:index], *shots, *self.job.references[index + 1 :])


def check_reference_count(count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(f"{count} references are too many: the limit is {MAX_REFERENCES}.")
