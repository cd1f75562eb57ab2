"""Which take each subject gets, under the user's steering."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Point, Tile
from twinfill.imaging.filters import dilate
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import as_bytes
from twinfill.inputs import Nudge, Steering
from twinfill.proposals.swap.joining import Graft, join
from twinfill.proposals.swap.site import Site
from twinfill.proposals.swap.takes import Subject, Take

THUMBNAIL = 192


def take_name(index: int) -> str:
    return f"ref{index + 1}-swap"


@dataclass(frozen=True, eq=False)
class Options:
    """All the takes of one subject."""

    site: Site
    grafts: Mapping[str, Graft]
    absences: Mapping[str, str]
    """Why each of the other references has none."""


@dataclass(frozen=True, eq=False)
class Choice:
    options: Options
    name: str | None
    graft: Graft | None
    """As the user has nudged and painted it."""
    is_explicit: bool

    @property
    def problems(self) -> dict[int, str | None]:
        """By reference."""
        names = [take_name(index) for index in range(len(self.options.grafts) + len(self.options.absences))]
        grafts = [self._graft_of(name) for name in names]
        return {
            index: graft.flaws.problem if graft else self.options.absences[names[index]]
            for index, graft in enumerate(grafts)
        }

    def describe(self) -> Subject:
        site, takes = self.options.site, []
        x, y = map(round, site.point)
        box = Box(x, y, x, y).grown(round(1.9 * site.radius * site.frame.step))
        places = Frame(box, (THUMBNAIL, THUMBNAIL)).points

        def thumbnail(change: Image | float) -> Image:
            return as_bytes(site.frame.read(site.picture + change, places))

        for index, problem in self.problems.items():
            graft = self._graft_of(take_name(index))
            takes.append(Take(take_name(index), index, problem, thumbnail(graft.change) if graft else None))
        return Subject(site.point, box, thumbnail(0), tuple(takes), self.name)

    def _graft_of(self, name: str) -> Graft | None:
        return self.graft if name == self.name else self.options.grafts.get(name)


def choose(options: Options, steering: Steering) -> Choice:
    site = options.site
    enabled = [name for name in options.grafts if name not in steering.off]
    asked = [name for point, name in steering.takes.items() if _is_on(site, point)]
    asked += [name for name, tile in steering.use_here.items() if _painted(tile, site.frame)[site.core].mean() > 0.5]
    asked += [steering.solo] if steering.solo else []
    if asked:
        name = asked[0] if asked[0] in enabled else None
    else:
        # Without a person's outline nothing can be done about a poor join, so a patch takes the least poor.
        fit = [name for name in enabled if not (site.bust and options.grafts[name].flaws.problem)]
        name = min(fit, key=lambda name: options.grafts[name].flaws.severity, default=None)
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
