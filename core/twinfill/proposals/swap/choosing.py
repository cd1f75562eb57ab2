"""Which take each subject gets, under the user's steering."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from twinfill.imaging.boxes import Mask, Point, Tile
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.inputs import Nudge, Steering
from twinfill.proposals.swap.joining import Graft, join
from twinfill.proposals.swap.site import Site
from twinfill.proposals.swap.takes import Subject, Take


def take_name(index: int) -> str:
    return f"ref{index + 1}-swap"


@dataclass(frozen=True, eq=False)
class Options:
    """All the takes of one subject."""

    site: Site
    takes: Sequence[Graft | str]
    """For each reference a graft, or why it offers none."""

    @cached_property
    def grafts(self) -> dict[str, Graft]:
        return {take_name(index): take for index, take in enumerate(self.takes) if isinstance(take, Graft)}


@dataclass(frozen=True, eq=False)
class Choice:
    options: Options
    name: str | None
    graft: Graft | None
    """As the user has nudged and painted it."""
    is_explicit: bool

    @property
    def problems(self) -> list[str | None]:
        """For each reference."""
        return [take if isinstance(take, str) else take.flaws.problem for take in self._takes]

    def describe(self) -> Subject:
        takes = (
            Take(take_name(index), index, problem, None if isinstance(take, str) else take.thumbnail)
            for index, (take, problem) in enumerate(zip(self._takes, self.problems, strict=True))
        )
        site = self.options.site
        return Subject(site.point, site.portrait, site.original, tuple(takes), self.name)

    @property
    def _takes(self) -> list[Graft | str]:
        takes = enumerate(self.options.takes)
        return [self.graft if self.graft and take_name(index) == self.name else take for index, take in takes]


def choose(options: Options, steering: Steering) -> Choice:
    site = options.site
    enabled = [name for name in options.grafts if name not in steering.off]
    asked = [name for point, name in reversed([*steering.takes.items()]) if _is_on(site, point)]
    asked += [name for name, tile in steering.use_here.items() if _painted(tile, site.frame)[site.core].mean() > 0.5]
    asked += [steering.solo] if steering.solo else []
    if asked:
        name = asked[0] if asked[0] in enabled else None
    else:
        # Without a person's outline nothing can be done about a poor join, so a patch takes the least poor.
        fit = [name for name in enabled if not (site.bust and options.grafts[name].flaws.problem)]
        name = max(fit, key=lambda name: options.grafts[name].merit, default=None)
    graft = steered(options.grafts[name], name, steering) if name else None
    return Choice(options, name, graft, bool(asked))


def steered(graft: Graft, name: str, steering: Steering) -> Graft:
    """A nudge or a stroke moves the seam too."""
    if not any(name in each for each in (steering.nudges, steering.not_here, steering.use_here)):
        return graft
    site, donor, nudge = graft.site, graft.donor, steering.nudges.get(name, Nudge())
    forward = np.vstack([cv2.getRotationMatrix2D(site.point, -nudge.degrees, nudge.scale), [0, 0, 1]])
    forward[:2, 2] += nudge.right, nudge.down
    exposure = donor.exposure.weakened(nudge.colour)
    donor = replace(donor, homography=donor.homography @ np.linalg.inv(forward), exposure=exposure)
    if name in steering.not_here:
        site = replace(site, allowed=site.allowed & ~_painted(steering.not_here[name], site.frame))
    return join(site, donor, _painted(steering.use_here[name], site.frame) if name in steering.use_here else None)


def _is_on(site: Site, point: Point) -> bool:
    region = site.bust.head > 0 if site.bust else site.allowed
    return point == site.point or bool(site.frame.read(region, np.array([point], np.float32))[0])


def _painted(tile: Tile, frame: Frame) -> Mask:
    """With a pixel to spare, so that it still holds exactly at full size."""
    return dilate(Frame(tile.box, tile.pixels.shape[1::-1]).read(np.ascontiguousarray(tile.pixels), frame.points), 1)
