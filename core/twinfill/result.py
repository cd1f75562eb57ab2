"""What a fill gives back: the picture, its proposals, and the ways to steer it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from twinfill.checks import check_steering
from twinfill.errors import InputError
from twinfill.fusion.fusing import Fused, Fusion
from twinfill.fusion.steering import is_enabled
from twinfill.imaging.boxes import Image, Mask, Segment, Tile
from twinfill.imaging.geometry import norm
from twinfill.imaging.threads import parallel_map
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.networks.device import Compute
from twinfill.recipe import Recipe
from twinfill.render import views
from twinfill.reports import ReferenceReport, View

SAME_PLACE = 0.004
"""Two proposals are one if they put the reference within this part of the photo's length of each other."""


@dataclass(frozen=True, eq=False)
class Proposal:
    name: str
    reference: int | None
    """Its index among the references; None for the single-photo fill."""
    share: float
    """Its part of the hole, from 0 to 1."""
    enabled: bool
    _fused: list[Fused]
    _compute: Compute

    def render(self, view: View = View.IMAGE, longest: int | None = None) -> list[Tile]:
        """Float32 pictures in 0..1, one for each group of holes that it serves, at most `longest` pixels a side."""
        return [
            views.draw_view(
                f, f.names.index(self.name), View(view), views.scale_for(f.window.box, longest), self._compute
            )
            for f in self._fused
        ]


class Result:
    """It reads the arrays that `fill` was given, so leave them unchanged while it is in use."""

    def __init__(
        self,
        fusions: list[Fusion],
        references: list[ReferenceReport],
        steering: Steering,
        timings: dict[str, float],
        nudged: list[Fusion] | None = None,
    ) -> None:
        self.references, self.steering, self.timings = references, steering, timings
        self._fusions, self._compute = fusions, fusions[0].compute
        self._check_names()
        check_steering(steering)
        self._nudged = nudged or [fusion.nudged(steering) for fusion in fusions]
        self._fused = parallel_map(lambda fusion: fusion.fuse(steering), self._nudged)

    @cached_property
    def image(self) -> Image:
        """Like the target, and identical to it outside the hole."""
        image = self._fused[0].window.target.copy()
        for tile in self.tiles():
            image[tile.box.slices] = tile.pixels
        return image

    def tiles(self, longest: int | None = None, check: Callable[[], None] = lambda: None) -> list[Tile]:
        """The filled photo around each group of holes, at full size or at most `longest` pixels a side.

        `check` is called now and then, and may raise to stop the work.
        """
        return [views.draw_fill(f, views.scale_for(f.window.box, longest), self._compute, check) for f in self._fused]

    def sketches(self) -> list[Tile]:
        """Small float32 likenesses of `tiles`, made in milliseconds. They hold only inside the hole."""
        return [views.sketch_fill(fused) for fused in self._fused]

    @cached_property
    def unfilled(self) -> Mask:
        """Hole pixels that no enabled proposal covers. They are drawn as a grey chequerboard."""
        unfilled = np.zeros(self._fused[0].window.hole.shape, bool)
        for fused, part in zip(self._fused, self._unfilled_parts, strict=True):
            if part is not None:
                unfilled[fused.window.box.slices] = part
        return unfilled

    @property
    def unfilled_share(self) -> float:
        missing = sum(np.count_nonzero(part) for part in self._unfilled_parts if part is not None)
        return missing / sum(fused.window.area for fused in self._fused)

    @cached_property
    def proposals(self) -> list[Proposal]:
        sources: dict[str, int | None] = {name: recipe.source.index for name, recipe in self._recipes.items()}
        whole, proposals = sum(fused.window.area for fused in self._fused), []
        for name in [*sorted(sources, key=lambda name: sources[name] or 0), SINGLE_PHOTO]:
            served = [fused for fused in self._fused if name in fused.names]
            area = sum(f.blend.weights[f.names.index(name)][f.window.close.hole].mean() * f.window.area for f in served)
            enabled = is_enabled(name, self.steering)
            proposals.append(Proposal(name, sources.get(name), float(area / whole), enabled, served, self._compute))
        return proposals

    def steered(self, steering: Steering) -> Self:
        """The same proposals under other steering. Nothing is aligned again."""
        nudged = self._nudged if steering.nudges == self.steering.nudges else None
        return type(self)(self._fusions, self.references, steering, self.timings, nudged)

    def without(self, name: str) -> Self:
        return self.steered(replace(self.steering, off=self.steering.off | {name}))

    def carry(self, steering: Steering, old: "Result") -> Steering:
        """Steering that was given to `old`, for the nearest of this result's proposals. The rest is dropped."""
        heirs = {SINGLE_PHOTO: SINGLE_PHOTO}
        for name, recipe in old._recipes.items():
            if heir := self._nearest(name, recipe):
                heirs[name] = heir

        def renamed(by_name: dict) -> dict:
            return {heirs[name]: value for name, value in by_name.items() if name in heirs}

        off = frozenset(heirs[name] for name in steering.off if name in heirs)
        painted = (renamed(dict(part)) for part in (steering.not_here, steering.use_here, steering.nudges))
        return Steering(off, heirs.get(steering.solo or ""), *painted)

    @property
    def structure_lines(self) -> list[Segment]:
        return [line for fused in self._fused for line in fused.single.plan(quick=fused.quick).lines]

    def families(self, longest: int | None = None) -> list[Tile]:
        """Which family of transforms the single-photo fill used at each pixel: an index into `Family`, or -1."""
        boxes = [(fused.single.plan(quick=fused.quick), fused.single.box) for fused in self._fused]
        return [Tile(box, plan.families(box.scaled_size(views.scale_for(box, longest)))) for plan, box in boxes]

    @property
    def device(self) -> str:
        return self._compute.device

    @property
    def notes(self) -> list[str]:
        return list(self._compute.notes)

    @cached_property
    def _recipes(self) -> dict[str, Recipe]:
        """By name; where several windows have one, that of the largest."""
        fusions = sorted(self._fusions, key=lambda fusion: fusion.window.area)
        return {recipe.name: recipe for fusion in fusions for recipe in fusion.recipes}

    @cached_property
    def _unfilled_parts(self) -> list[Mask | None]:
        return [views.unfilled_part(fused) for fused in self._fused]

    def _check_names(self) -> None:
        steering, known = self.steering, [*self._recipes, SINGLE_PHOTO]
        named = {*steering.off, *steering.not_here, *steering.use_here, *steering.nudges, steering.solo or SINGLE_PHOTO}
        if unknown := sorted(named - set(known)):
            raise InputError(f"{unknown[0]}: no such proposal; this fill has {', '.join(known)}")

    def _nearest(self, name: str, old: Recipe) -> str | None:
        if "plane" not in name:
            return name if name in self._recipes else None
        spots, limit = old.source.window.spots, SAME_PLACE * max(old.source.reference.image.shape)
        apart = {
            new.name: float(norm(new.warp.at(spots) - old.warp.at(spots)).mean())
            for new in self._recipes.values()
            if new.kind is old.kind and new.source.index == old.source.index
        }
        return min((name for name in apart if apart[name] < limit), key=apart.__getitem__, default=None)
