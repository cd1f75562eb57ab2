"""Drawing one window's fill, square by square, so that cost and memory follow the hole and not its box."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor

from twinfill.align.window import Window
from twinfill.fusion.weights import Blend
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.filters import dilate, resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import transform_points
from twinfill.imaging.pixels import white_of
from twinfill.imaging.rim import RIM_SIGMA, RIM_WIDTH, rim_correction, rim_weights
from twinfill.imaging.sampling import sample_mask
from twinfill.imaging.tensors import blur
from twinfill.imaging.threads import parallel_map
from twinfill.networks.device import Runtime
from twinfill.progress import NEVER_CANCELLED, CancelToken
from twinfill.proposals.single_photo import SinglePhotoFill
from twinfill.proposals.spec import ProposalSpec
from twinfill.render.compositing import Compositor, to_device

CPU_SQUARE, GPU_SQUARE = 400, 3072
"""A CPU wants squares that fit its cache, and a GPU few launches."""
TILE_SIDE = 4096
SPARSE = 0.1
"""A hole that covers less of its box, as a wire does, is given in tiles of at most `TILE_SIDE`."""
CHEQUER = 12


@dataclass(frozen=True, eq=False)
class Composite:
    window: Window
    specs: list[ProposalSpec]
    blend: Blend
    single: SinglePhotoFill | None
    finished: bool = True
    """Whether to match sharpness and grain."""
    meets_rim: bool = True
    """Whether to hide the step that is left at the rim."""

    @cached_property
    def float_range(self) -> tuple[float, float]:
        """A float fill is clipped at black or white only if the photos that it is made from keep within that."""
        crops = [self.window.wide.image, *(spec.source.crop.image for spec in self.specs)]
        darkest, lightest = min(crop.min() for crop in crops), max(crop.max() for crop in crops)
        return 0.0 if darkest >= 0 else -math.inf, 1.0 if lightest <= 1 + 1e-5 else math.inf

    def draw(
        self,
        scale: float,
        runtime: Runtime,
        token: CancelToken = NEVER_CANCELLED,
        reach: int = 0,
        part: Box | None = None,
    ) -> list[Tile]:
        """In the target's type. At full size it goes on for `reach` pixels beyond the hole, and may be only `part`."""
        window, whole = self.window, Box.of(self.window.hole)
        if scale == 1:
            frame, pixels, hole = Frame(whole, whole.size), window.target, window.hole
            box = window.box.clipped(part or whole)
            boxes = _squares(hole, box, TILE_SIDE) if window.area < SPARSE * window.box.area else [box]
            boxes = [box.grown(reach).clipped(whole) for box in boxes]
        else:
            frame, reach = Frame(window.box, window.box.scaled_size(scale)), 0
            pixels, hole = resize(window.target[window.box.slices], frame.size), frame.mask(window.hole)
            boxes = [Box.of(hole)]

        def draw_on(device: str, _: object) -> list[Image]:
            compositor = Compositor(self.specs, self.blend, window.close.frame, frame, device, finished=self.finished)
            canvas = _Canvas(self, frame, pixels, hole, reach, compositor, device, token)
            return [canvas.draw(box) for box in boxes]

        drawn = runtime.run(draw_on)
        return [Tile(box if scale == 1 else window.box, part) for box, part in zip(boxes, drawn, strict=True)]


@dataclass(frozen=True, eq=False)
class _Canvas:
    """The target and its hole at the size to be drawn."""

    composite: Composite
    frame: Frame
    pixels: Image
    hole: Mask
    reach: int
    compositor: Compositor
    device: str
    token: CancelToken

    def draw(self, box: Box) -> Image:
        drawn, draw_square = self.pixels[box.slices].copy(), partial(self._draw_square, box)
        if self.device == "cpu":
            parallel_map(partial(draw_square, drawn), _squares(self.hole, box, CPU_SQUARE, self.reach))
        else:
            for square in _squares(self.hole, box, GPU_SQUARE, self.reach):
                draw_square(drawn, square)
        return drawn

    def _draw_square(self, box: Box, drawn: Image, square: Box) -> None:
        self.token.check()
        composite, single = self.composite, self.composite.single
        sigma = max(RIM_SIGMA, single.plan.rim_sigma / self.frame.step if single and not composite.specs else 0)
        padded = square.grown(max(math.ceil(3 * sigma), self.reach, RIM_WIDTH)).clipped(Box.of(self.hole))
        hole, white = self.hole[padded.slices], white_of(self.pixels.dtype)
        filled, covered = self.compositor.paint(padded, self._single_photo(padded, hole))
        if composite.meets_rim and composite.window.has_rim and not hole.all():
            target = to_device(self.pixels[padded.slices], self.device).permute(2, 0, 1).contiguous() / white
            rim = to_device(rim_weights(hole), self.device) * (covered > 0.99)
            filled += rim_correction((target - filled).permute(1, 2, 0), rim, sigma, _blur).permute(2, 0, 1)
        if composite.blend.weights.sum(0).min() < 0.999:
            filled = torch.where(covered > 0.999, filled, self._chequerboard(padded))
        inner = square.within(padded).slices
        written = (dilate(hole, self.reach) if self.reach else hole)[inner]
        cv2.copyTo(self._download(filled[:, *inner] * white), written.view(np.uint8), drawn[square.within(box).slices])

    def _single_photo(self, square: Box, hole: Mask) -> Tensor | None:
        """It is drawn on the CPU, and only where it has weight."""
        composite, close = self.composite, self.composite.window.close.frame
        support = dilate(composite.blend.weights[-1] > 0, 1)
        if composite.single is None or not self.compositor.where_weighted(support, square).area:
            return None
        rows, columns = np.nonzero(dilate(hole, max(RIM_WIDTH, self.reach)))
        points = np.stack([columns + square.left, rows + square.top], 1).astype(np.float32)
        points = transform_points(self.frame.to_photo, points)
        on_maps = transform_points(close.from_photo, points).clip(0, np.subtract(close.size, 1).astype(np.float32))
        shows = sample_mask(support, on_maps)
        colours = np.zeros((3, *hole.shape), np.float32)
        colours[:, rows[shows], columns[shows]] = composite.single.colours_at(points[shows], self.frame.step).T
        return torch.from_numpy(colours).to(self.device)

    def _chequerboard(self, square: Box) -> Tensor:
        columns, rows = (torch.arange(*span, device=self.device) // CHEQUER for span in (square[::2], square[1::2]))
        return 0.45 + 0.2 * ((columns + rows[:, None]) % 2)

    def _download(self, colours: Tensor) -> Image:
        """From (3, h, w) in the target's range."""
        dtype = self.pixels.dtype
        if dtype.kind == "f":
            colours = colours.clamp_(*self.composite.float_range)
        else:
            colours = colours.add_(0.5).clamp_(0, white_of(dtype)).to(torch.uint8 if dtype == np.uint8 else torch.int32)
        return colours.permute(1, 2, 0).contiguous().cpu().numpy().astype(dtype, copy=False)


def _blur(picture: Tensor, sigma: float) -> Tensor:
    """Of (h, w) or (h, w, 3)."""
    return blur(torch.atleast_3d(picture).permute(2, 0, 1), sigma).permute(1, 2, 0).view_as(picture)


def _squares(hole: Mask, box: Box, side: int, reach: int = 0) -> list[Box]:
    """Tight boxes around what lies within `reach` of the hole, in each cell of an even grid over `box`."""
    across, down = (
        np.linspace(*span, math.ceil((span[1] - span[0]) / side) + 1).astype(int).tolist()
        for span in (box[::2], box[1::2])
    )
    cells = [Box(left, top, right, bottom) for top, bottom in pairwise(down) for left, right in pairwise(across)]
    squares = []
    for cell in cells:
        seen = cell.grown(reach).clipped(Box.of(hole))
        if (tight := Box.around(hole[seen.slices])).area:
            squares.append(tight.shifted(seen.left, seen.top).grown(reach).clipped(cell))
    return [square for square in squares if square.area]
