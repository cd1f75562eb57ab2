"""Blending the references through their maps, at a list of points."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from twinfill.fusion.weights import Blend
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, area_scale, to_unit, transform_points
from twinfill.imaging.tensors import grid_sample
from twinfill.recipe import Recipe, Source
from twinfill.render.joining import join_neighbours
from twinfill.render.reading import read_pixels


class Painter:
    """Holds a blend's maps on the device. `spacing` is the distance between the points that it will be asked for."""

    def __init__(self, recipes: list[Recipe], blend: Blend, frame: Frame, spacing: float, device: str) -> None:
        self.recipes, self.frame, self.spacing, self.device = recipes, frame, spacing, device
        self._weights, flows = join_neighbours(recipes, blend.weights, frame)
        self._maps = self._on_device(np.concatenate([self._weights, blend.tone.transpose(2, 0, 1)]))
        self._flows = [self._on_device(flow.transpose(2, 0, 1)) for flow in flows]

    def paint(self, here: Positions) -> tuple[np.ndarray, dict[Source, np.ndarray], np.ndarray]:
        """For (points, 2): the weighted colours with the tone, each reference's weight, and the single photo's."""
        used = self._used_near(here)
        points = torch.from_numpy(here).to(self.device)[None, None]
        places = to_unit(points, self.frame.box)
        maps = grid_sample(self._maps[:, [*used, -4, -3, -2, -1]], places)[0, :, 0]
        colours, by_source = maps[-3:], defaultdict(list)
        for index, weight in zip(used, maps, strict=False):
            by_source[self.recipes[index].source].append((index, weight))
        shares = {}
        for source, members in by_source.items():
            share = torch.stack([weight for _, weight in members]).sum(0)
            strength = sum(weight * self.recipes[index].colour_strength for index, weight in members)
            seen = sum(self._read(index, weight, points, places) for index, weight in members)
            mean = seen / share.clamp(min=1e-9)
            graded = source.colour.apply(mean[None, :, None], points)[0, :, 0]
            colours = colours + seen + strength * (graded - mean)
            shares[source] = share.cpu().numpy()
        return colours.T.cpu().numpy(), shares, maps[-4].cpu().numpy()

    def _used_near(self, here: Positions) -> list[int]:
        corners = transform_points(
            self.frame.from_photo, np.asarray([[axis.min(), axis.max()] for axis in here.T], np.float32).T.copy()
        )
        (left, top), (right, bottom) = np.maximum(corners + np.array([[-1], [2]]), 0).astype(int)
        return np.flatnonzero(self._weights[:-1, top:bottom, left:right].any((1, 2))).tolist()

    def _read(self, index: int, weight: Tensor, points: Tensor, places: Tensor) -> Tensor:
        """(3, points): one proposal's colours times its weight. It is read only where it has some."""
        recipe, chosen = self.recipes[index], weight.nonzero()[:, 0]
        colours = weight.new_zeros(3, len(weight))
        if not len(chosen):
            return colours
        flow = grid_sample(self._flows[index], places.index_select(2, chosen))[0, :, 0]
        here = points[0, 0].index_select(0, chosen).T + flow
        plane = here.new_tensor(recipe.warp.plane)
        there = plane[:, :2] @ here + plane[:, 2:]
        zoom = abs(area_scale(recipe.warp.plane, here.mean(1).cpu().numpy())) ** 0.5
        there = (there[:2] / there[2]).nan_to_num().T[None, None]
        seen = read_pixels(recipe.source.reference.image, there, self.spacing * float(zoom))[0, :, 0]
        return colours.index_copy_(1, chosen, seen * weight.index_select(0, chosen))

    def _on_device(self, maps: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(maps))[None].to(self.device)
