"""One solved job, and the pictures of it that the window asks for."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from twinfill.document.fill import Fill, FillKind, cut_fill, opacity_over
from twinfill.document.job import FillJob
from twinfill.document.steering import TiledSteering
from twinfill.imaging.boxes import Box, Point, Size, Tile
from twinfill.imaging.filters import dilate, resize
from twinfill.imaging.pixels import as_bytes
from twinfill.inputs import Family
from twinfill.photo import PSD_REACH, for_display
from twinfill.proposals.swap.takes import Subject
from twinfill.reports import View
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.messages import (
    HEAT,
    INVENTED,
    PALETTE,
    PHOTOGRAPHED,
    Colour,
    Preview,
    ProposalColours,
    ProposalInfo,
    Thumbnail,
    ViewMode,
)

if TYPE_CHECKING:
    from twinfill.result import Result

THUMBNAIL_SIDE = 192
PICKING_SIDE = 768
TINT_OPACITY = 0.6


class SolvedFill:
    def __init__(self, job: FillJob, result: "Result", palette: ProposalColours) -> None:
        self.result = result
        ranked = sorted(result.proposals, key=lambda each: -each.share)
        colours = palette.assign([each.name for each in ranked])
        self.proposals = [ProposalInfo(each.name, each.reference, colours[each.name]) for each in ranked]
        self._job = job
        self._latest = TiledSteering(), result
        self._images: dict[str, tuple[object, np.ndarray]] = {}
        self._opacity = _opacity_cache(job)

    def steered(self, steering: TiledSteering) -> "Result":
        latest, result = self._latest
        if steering != latest:
            known = steering.among([proposal.name for proposal in self.proposals])
            result = self.result.steered(known.for_engine()) if known else self.result
            self._latest = steering, result
        return result

    def preview(self, task: TaskContext, steering: TiledSteering, screen: bytes | None) -> Preview:
        result = self.steered(steering)
        return Preview(
            [self._in_hole(tile.box, self._shown(tile.pixels, screen)) for tile in result.sketches()],
            {proposal.name: float(proposal.share) for proposal in result.proposals},
            frozenset(proposal.name for proposal in result.proposals if proposal.enabled),
            tuple(self._shown_subject(subject, screen) for subject in result.subjects),
        )

    def render(self, task: TaskContext, steering: TiledSteering) -> Fill:
        result, job = self.steered(steering), self._job
        fill = cut_fill(job.target.photo, job.hole, job.feather, result.tiles(token=task.token, reach=PSD_REACH))
        kind = FillKind.SWAP if job.swap else FillKind.REMOVAL
        return replace(fill, unfilled_share=float(result.unfilled_share), kind=kind)

    def thumbnails(self, task: TaskContext, steering: TiledSteering, screen: bytes | None) -> dict[str, Thumbnail]:
        thumbnails, side = {}, THUMBNAIL_SIDE
        for proposal in self.steered(steering).proposals:
            task.token.check()
            key = steering.nudges.get(proposal.name), screen
            if proposal.name not in self._images or self._images[proposal.name][0] != key:
                images = [self._shown(tile.pixels, screen) for tile in proposal.render(View.IMAGE, side)]
                self._images[proposal.name] = key, _mosaic(images)
            weights = [
                self._in_hole(t.box, HEAT[as_bytes(t.pixels)]).pixels for t in proposal.render(View.WEIGHT, side)
            ]
            thumbnails[proposal.name] = Thumbnail(self._images[proposal.name][1], _mosaic(weights))
        return thumbnails

    def overlay(
        self,
        task: TaskContext,
        steering: TiledSteering,
        mode: ViewMode,
        name: str | None,
        longest: int,
        screen: bytes | None,
    ) -> list[Tile]:
        """RGBA tiles to lay over the fill. `name` is the proposal, for a view mode that shows one."""
        result = self.steered(steering)
        if mode is ViewMode.FAMILIES:
            colours = np.array([*PALETTE[: len(Family)], (0, 0, 0)], np.uint8)
            return [
                self._in_hole(tile.box, colours[tile.pixels], (tile.pixels >= 0) * TINT_OPACITY)
                for tile in result.families(longest)
            ]
        if mode is ViewMode.PROPOSALS:
            return self._tinted(result, {each.name: each.colour for each in self.proposals}, longest)
        if mode is ViewMode.ORIGIN:
            origins = {each.name: INVENTED if each.reference is None else PHOTOGRAPHED for each in self.proposals}
            return self._tinted(result, origins, longest)
        if mode is ViewMode.USE:
            return self._tinted(
                result, {each.name: each.colour for each in self.proposals if each.answers_to(name)}, longest
            )
        tiles = next(each for each in result.proposals if each.name == name).render(View[mode.name], longest)
        if mode in (ViewMode.WARP, ViewMode.IMAGE):
            return [self._in_hole(tile.box, self._shown(tile.pixels, screen)) for tile in tiles]
        return [self._in_hole(tile.box, HEAT[as_bytes(tile.pixels)]) for tile in tiles]

    def proposal_at(self, task: TaskContext, steering: TiledSteering, point: Point) -> str | None:
        weights = {}
        for proposal in self.steered(steering).proposals:
            for tile in proposal.render(View.WEIGHT, PICKING_SIDE) if proposal.share else []:
                x, y = (np.add(point, 0.5) - tile.box[:2]) / tile.box.size
                if 0 <= x < 1 and 0 <= y < 1:
                    weights[proposal.name] = tile.pixels[int(y * len(tile.pixels)), int(x * tile.pixels.shape[1])]
        return max(weights, key=weights.__getitem__) if any(weights.values()) else None

    def _tinted(self, result: "Result", colours: dict[str, Colour], longest: int) -> list[Tile]:
        """Each pixel takes the colour with the most weight there, since a mixture would be in no legend."""
        weights: dict[Box, dict[Colour, np.ndarray]] = {}
        for proposal in result.proposals:
            if proposal.share and proposal.name in colours:
                for tile in proposal.render(View.WEIGHT, longest):
                    by_colour = weights.setdefault(tile.box, {})
                    by_colour[colours[proposal.name]] = by_colour.get(colours[proposal.name], 0) + tile.pixels
        tiles = []
        for box, by_colour in weights.items():
            stack = np.stack(list(by_colour.values()))
            leading = np.array(list(by_colour), np.uint8)[stack.argmax(0)]
            tiles.append(self._in_hole(box, leading, np.sqrt(stack.sum(0).clip(0, 1)) * TINT_OPACITY))
        return tiles

    def _shown_subject(self, subject: Subject, screen: bytes | None) -> Subject:
        takes = (
            take if take.thumbnail is None else replace(take, thumbnail=self._shown(take.thumbnail, screen))
            for take in subject.takes
        )
        return replace(subject, original=self._shown(subject.original, screen), takes=tuple(takes))

    def _shown(self, pixels: np.ndarray, screen: bytes | None) -> np.ndarray:
        return for_display(pixels, self._job.target.photo, screen)

    def _in_hole(self, box: Box, colours: np.ndarray, opacity: np.ndarray | float = 1.0) -> Tile:
        alpha = as_bytes(self._opacity(box, Box.of(colours).size) * opacity)
        return Tile(box, np.dstack([colours.astype(np.uint8), alpha]))


def _opacity_cache(job: FillJob) -> Callable[[Box, Size], np.ndarray]:
    @lru_cache(maxsize=256)
    def opacity(box: Box, size: Size) -> np.ndarray:
        if size == box.size:
            return opacity_over(box, job.hole, job.feather)
        # Whole small pixels, or the rim of what was removed would show through.
        touched = dilate(resize(job.hole.crop(box) * np.uint8(255), size) > 0, 1).astype(np.float32)
        if not job.feather:
            return touched
        return np.maximum(touched, resize(opacity_over(box, job.hole, job.feather), size))

    return opacity


def _mosaic(pictures: list[np.ndarray]) -> np.ndarray:
    """The parts of a split hole, each fitted into a square of one grid, as RGBA."""
    if len(pictures) == 1:
        return pictures[0]
    columns = math.ceil(math.sqrt(len(pictures)))
    side = max(THUMBNAIL_SIDE // columns, 3)
    mosaic = np.zeros((math.ceil(len(pictures) / columns) * side, columns * side, 4), np.uint8)
    for index, picture in enumerate(pictures):
        width, height = Box.of(picture).scaled_size((side - 2) / max(picture.shape[:2]))
        left, top = index % columns * side + (side - width) // 2, index // columns * side + (side - height) // 2
        part = mosaic[top : top + height, left : left + width]
        part[..., 3] = 255
        part[..., : picture.shape[2]] = resize(picture, (width, height))
    return mosaic
