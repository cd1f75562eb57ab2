"""The pictures of a swap, in one group of holes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Segment, Tile
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import as_float, from_float
from twinfill.inputs import SINGLE_PHOTO, Steering
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.swap.choosing import Choice, choose, steered, take_name
from twinfill.proposals.swap.joining import Graft
from twinfill.proposals.swap.site import AS_SHOT, scaled_box
from twinfill.reports import View

MAX_SKETCH = 1024


@dataclass(frozen=True, eq=False)
class SwapFill:
    """A `result.WindowFill`. Whatever of the hole no take needs stays as it is in the target."""

    target: Image
    hole: Mask
    box: Box
    names: Sequence[str]
    """Of the references."""
    choices: Sequence[Choice]
    """From the back of the group to the front."""
    steering: Steering

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.hole[self.box.slices]))

    @property
    def references(self) -> dict[str, int | None]:
        offered = {name for choice in self.choices for name in choice.options.grafts}
        indices = [index for index in range(len(self.names)) if take_name(index) in offered]
        return {**{take_name(index): index for index in indices}, SINGLE_PHOTO: None}

    @property
    def proposal_sets(self) -> list[ProposalSet]:
        return []

    @property
    def notes(self) -> list[str]:
        notes = []
        for choice in self.choices:
            x, y = choice.options.site.point
            what = f"{'face' if choice.options.site.bust else 'patch'} at {x:.0f}, {y:.0f}"
            problems = enumerate(choice.problems)
            flawed = {take_name(index): f"{self.names[index]} {problem}" for index, problem in problems if problem}
            if choice.name in flawed:
                notes.append(f"Look closely at the {what}: {flawed[choice.name]}.")
            elif choice.name is None and flawed and not choice.is_explicit:
                notes.append(f"The {what} was left as it is: {'; '.join(flawed.values())}.")
        return notes

    def share_of(self, name: str) -> float:
        """Of the subjects."""
        return sum(choice.name == name for choice in self.choices) / max(len(self.choices), 1)

    def steered(self, steering: Steering) -> Self:
        return replace(self, choices=[choose(each.options, steering) for each in self.choices], steering=steering)

    def tiles(self, longest: int | None, token: CancelToken, reach: int = 0) -> list[Tile]:
        return [self._draw([each.graft for each in self.choices if each.graft], longest, token, reach)]

    def sketches(self) -> list[Tile]:
        step = min((each.options.site.frame.step for each in self.choices), default=1)
        frame = Frame(self.box, self.box.scaled_size(min(1 / step, self.box.scale_to(MAX_SKETCH))))
        picture = frame.image(self.target)
        for graft in (each.graft for each in self.choices if each.graft):
            if found := _part_of(frame, graft.box):
                picture[found[0].slices] += graft.site.frame.read(graft.change, found[1].points)
        return [Tile(self.box, picture.clip(0))]

    def views(self, name: str, view: View, longest: int | None) -> list[Tile]:
        return [self._view(name, view, longest)]

    def unfilled(self) -> list[Tile]:
        return []

    def lines(self) -> list[Segment]:
        return []

    def families(self, longest: int | None) -> list[Tile]:
        return []

    def _view(self, name: str, view: View, longest: int | None) -> Tile:
        offered = [each for each in self.choices if name in each.options.grafts]
        grafts = [steered(each.options.grafts[name], name, self.steering) for each in offered]
        if view is View.IMAGE:
            return Tile(self.box, as_float(self._draw(grafts, longest, NEVER_CANCELLED).pixels))
        frame = Frame(self.box, self.box.scaled_size(self.box.scale_to(longest)))
        hole = frame.mask(self.hole)
        if view is View.WARP:
            picture = frame.image(self.target)
            for graft in grafts:
                shown = graft.site.frame.read(graft.site.allowed, frame.points) & hole
                picture[shown] = replace(graft.donor, exposure=AS_SHOT).colours(frame)[shown]
            return Tile(self.box, picture)
        levels = np.zeros(frame.shape, np.float32)
        for choice, graft in zip(offered, grafts, strict=True):
            level = choice.name == name if view is View.WEIGHT else 1 / (1 + graft.flaws.severity**2)
            levels = np.maximum(levels, graft.site.frame.read(graft.weights, frame.points) * np.float32(level))
        return Tile(self.box, levels * hole)

    def _draw(self, grafts: Iterable[Graft], longest: int | None, token: CancelToken, reach: int = 0) -> Tile:
        box = self.box.grown(reach).clipped(Box.of(self.target))
        frame = Frame(box, box.scaled_size(box.scale_to(longest)))
        pixels = resize(self.target[box.slices], frame.size).copy()
        hole = frame.mask(self.hole) | (reach > 0)
        for graft in grafts:
            token.check()
            if found := _part_of(frame, graft.box):
                part, part_frame = found
                drawn = from_float(graft.draw(as_float(pixels[part.slices]), part_frame), pixels.dtype)
                np.copyto(pixels[part.slices], drawn, where=hole[part.slices][..., None])
        return Tile(box, pixels)


def _part_of(frame: Frame, box: Box) -> tuple[Box, Frame] | None:
    """The pixels of a frame that show a box of the photo, and a frame of those alone."""
    part = scaled_box(frame.from_photo, box).clipped(Box(0, 0, *frame.size))
    covered = np.multiply(part, np.tile(np.divide(frame.box.size, frame.size), 2)).round().astype(int)
    return (part, Frame(Box(*covered.tolist()).shifted(*frame.box[:2]), part.size)) if min(part.size) > 2 else None
