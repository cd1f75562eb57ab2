"""Blending the references through their maps, over one square. It is the same code on the CPU and on a GPU."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from twinfill.adjust.colour import apply_table
from twinfill.adjust.finish import GRAIN_PERIOD, grain_pattern
from twinfill.fusion.weights import Blend
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.frames import Frame
from twinfill.imaging.pixels import white_of
from twinfill.imaging.resampling import resample, resample_tensor
from twinfill.imaging.tensors import interpolation_matrix
from twinfill.networks.device import upload
from twinfill.proposals.spec import ProposalSpec

FOCUS_REACH = 9
"""How far around its weight a proposal is read, for the blur that matches its focus."""


@dataclass(frozen=True, eq=False)
class _Layer:
    """A proposal that has some weight, on the device."""

    spec: ProposalSpec
    support: np.ndarray
    """Over the maps: where it has weight."""
    maps: Tensor
    """(3, h, w): its weight and its flow."""
    homography: Tensor
    colour: Tensor
    read: Callable[[Tensor], Tensor]
    """From (h, w, 2) positions in the reference to (3, h, w) colours."""


class Compositor:
    """Paints squares of `frame`. The maps of `blend` cover `close`, and go to the device once."""

    def __init__(
        self, specs: list[ProposalSpec], blend: Blend, close: Frame, frame: Frame, device: str, *, finished: bool
    ) -> None:
        self._frame, self._device, self._finished = frame, device, finished and frame.step == 1
        self._to_maps = close.from_photo @ frame.to_photo
        used = [(spec, weight) for spec, weight in zip(specs, blend.weights, strict=False) if weight.any()]
        shared = np.dstack([blend.gain, blend.tone, blend.weights[-1], blend.weights.sum(0)]).transpose(2, 0, 1)
        self._shared, self._grain = upload([shared, grain_pattern()], device)
        self._layers = []
        for source in dict.fromkeys(spec.source for spec, _ in used):
            own = [(spec, weight) for spec, weight in used if spec.source is source]
            read = _reader(source.reference.image, own, frame, device)
            maps = np.stack([np.dstack([weight, spec.warp.flow]).transpose(2, 0, 1) for spec, weight in own])
            homographies = np.stack([spec.warp.homography for spec, _ in own])
            all_maps, matrices, colour = upload([maps, homographies, source.colour.table], device)
            self._layers += [_Layer(s, w > 0, all_maps[n], matrices[n], colour, read) for n, (s, w) in enumerate(own)]

    def paint(self, square: Box, single: Tensor | None) -> tuple[Tensor, Tensor]:
        """(3, h, w) colours and their (h, w) total weight. `single` is the single-photo fill there, if it shows."""
        gain, tone, own, total = self._enlarge(self._shared, square).split([3, 3, 1, 1])
        colours = torch.zeros_like(tone) if single is None else single * own
        for layer in self._layers:
            if (box := self.where_weighted(layer.support, square)).area:
                colours[:, *box.within(square).slices] += self._paint_layer(layer, box)
        return tone.addcmul(colours, gain), total[0]

    def _paint_layer(self, layer: _Layer, box: Box) -> Tensor:
        spec, finish = layer.spec, layer.spec.source.finish
        weight, right, down = self._enlarge(layer.maps, box)
        columns, rows = self._axes(box, self._frame.to_photo)
        x, y = right + columns, down + rows[:, None]
        u, v, w = (torch.addcmul(row[2], x, row[0]).addcmul_(y, row[1]) for row in layer.homography)
        seen = layer.read(torch.stack([u / w, v / w], -1))
        colours = apply_table(layer.colour, seen)
        if spec.colour_strength < 1:
            colours = torch.lerp(seen, colours, spec.colour_strength)
        if self._finished:
            colours = finish.refocus(colours)
            if finish.grain:
                columns, rows = (axis.long() % GRAIN_PERIOD for axis in (columns, rows))
                colours = colours.add_(self._grain[rows][:, columns], alpha=finish.grain)
        return colours.mul_(weight)

    def _axes(self, box: Box, transform: np.ndarray) -> list[Tensor]:
        """Where the box's columns and rows lie, after a scale and shift."""
        spans = (torch.arange(*span, device=self._device) for span in (box[::2], box[1::2]))
        return [span * float(transform[axis, axis]) + float(transform[axis, 2]) for axis, span in enumerate(spans)]

    def _under(self, box: Box, shape: tuple[int, ...]) -> Box:
        """The part of the maps that a box reads."""
        corners = np.reshape(box, (2, 2)) * np.diag(self._to_maps)[:2] + self._to_maps[:2, 2]
        left, top, right, bottom = np.clip(corners, 0, np.subtract(shape[::-1], 1)).astype(int).ravel().tolist()
        return Box(left, top, min(right + 2, shape[1]), min(bottom + 2, shape[0]))

    def _enlarge(self, maps: Tensor, box: Box) -> Tensor:
        """Bilinear, as two matrix products, which a CPU does many times quicker than `grid_sample`."""
        part, (columns, rows) = self._under(box, tuple(maps.shape[1:])), self._axes(box, self._to_maps)
        across = interpolation_matrix(columns - part.left, part.width)
        return interpolation_matrix(rows - part.top, part.height) @ (maps[:, *part.slices] @ across.T)

    def where_weighted(self, support: np.ndarray, square: Box) -> Box:
        """The part of a square that holds `support`, a mask over the maps."""
        part = self._under(square, support.shape)
        used = Box.around(support[part.slices]).shifted(part.left, part.top)
        if not used.area:
            return used
        corners = (np.reshape(used.grown(1), (2, 2)) - self._to_maps[:2, 2]) / np.diag(self._to_maps)[:2]
        # Past their edges the maps go on as they end.
        corners[0, np.equal(used[:2], 0)], corners[1, np.equal(used[2:], support.shape[::-1])] = -1e9, 1e9
        return Box(*corners.astype(int).ravel().tolist()).grown(FOCUS_REACH).clipped(square)


def _reader(
    photo: Image, used: list[tuple[ProposalSpec, np.ndarray]], frame: Frame, device: str
) -> Callable[[Tensor], Tensor]:
    """A GPU is sent only the part of the photo that the weighted proposals read."""
    spacing = frame.step * used[0][0].warp.zoom
    if device == "cpu":
        return lambda points: torch.from_numpy(resample(photo, points.numpy(), spacing)).permute(2, 0, 1).contiguous()
    points = np.vstack([spec.warp.reference_points[weight > 0] for spec, weight in used]).clip(0, Box.of(photo).size)
    margin = round((2 * used[0][0].warp.frame.step + 4 * FOCUS_REACH) * max(spacing, 1))
    box = (
        Box(*points.min(0).astype(int).tolist(), *points.max(0).astype(int).tolist())
        .grown(margin)
        .clipped(Box.of(photo))
    )
    part, white = to_device(photo[box.slices], device), white_of(photo.dtype)

    def read(points: Tensor) -> Tensor:
        x, y = points.unbind(-1)
        colours = resample_tensor(part, torch.stack([x - box.left, y - box.top], -1), spacing)
        return colours.permute(2, 0, 1).contiguous().div_(white)

    return read


def to_device(pixels: np.ndarray, device: str) -> Tensor:
    """In their own range. Bytes travel as they are, but torch can do little with 16-bit numbers."""
    return torch.from_numpy(np.array(pixels, np.float32 if pixels.dtype == np.uint16 else None)).to(device)
