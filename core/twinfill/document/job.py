"""What a fill is made from, and what is remembered of that so that it can be reopened."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from twinfill.document.fill import Fill
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Segment
from twinfill.inputs import Family, Pin
from twinfill.photo import Photo

MAX_FEATHER = 200


@dataclass(frozen=True)
class FillSettings:
    """A job and its steering, without the photos. References are known by their keys, so they may come and go."""

    hole: TiledMask
    feather: int = 0
    swap: bool = False
    mirror_axis: Segment | None = None
    direction: Segment | None = None
    families: frozenset[Family] = frozenset(Family)
    pins: Mapping[str, tuple[Pin, ...]] = field(default_factory=dict)
    """For each reference, in the order by which the steering numbers them."""
    steering: TiledSteering = field(default_factory=TiledSteering)

    @classmethod
    def of(cls, job: "FillJob", steering: TiledSteering) -> "FillSettings":
        pins = {shot.key: shot.pins for shot in job.references}
        return cls(job.hole, job.feather, job.swap, job.mirror_axis, job.direction, job.families, pins, steering)

    def job(self, target: "Shot", references: Sequence["Shot"]) -> "FillJob":
        pinned = tuple(replace(shot, pins=self.pins.get(shot.key, ())) for shot in references)
        swap = self.swap and bool(references)
        return FillJob(target, pinned, self.hole, self.feather, swap, self.mirror_axis, self.direction, self.families)

    def steering_for(self, references: Sequence["Shot"]) -> TiledSteering:
        now = {shot.key: index for index, shot in enumerate(references)}
        return self.steering.renumbered({then: now[key] for then, key in enumerate(self.pins) if key in now})


@dataclass(frozen=True)
class FillLayer:
    """A fill that has been applied."""

    fill: Fill
    settings: FillSettings | None = None
    """None for a retouching stroke, which has no hole to go back to."""
    hidden: bool = False


def shown(layers: Iterable[FillLayer]) -> tuple[Fill, ...]:
    return tuple(layer.fill for layer in layers if not layer.hidden)


@dataclass(frozen=True)
class Shot:
    """A photo and what has been done to it. Layers count only while it is the target, and pins only while it is not."""

    photo: Photo
    exclude: TiledMask
    """What must never be copied."""
    allow: TiledMask
    """What may be copied, even if the engine would set it aside."""
    pins: tuple[Pin, ...] = ()
    layers: tuple[FillLayer, ...] = ()
    path: Path | None = None
    """Unknown if it was pasted or came from a project."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)

    @classmethod
    def of(cls, photo: Photo, path: Path | None = None) -> "Shot":
        return cls(photo, TiledMask(photo.size), TiledMask(photo.size), path=path)

    @property
    def fills(self) -> tuple[Fill, ...]:
        return shown(self.layers)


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
