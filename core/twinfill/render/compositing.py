"""Blending the references through their maps, at a list of points."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from twinfill.fusion.weights import Blend
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, area_scale, to_unit, transform_points
from twinfill.imaging.reading import read_pixels
from twinfill.imaging.tensors import grid_sample
from twinfill.proposals.spec import ProposalSpec, Source


class Compositor:
    """Holds a blend's maps on the device. `spacing` is the distance between the points that it will be asked for."""

    def __init__(self, specs: list[ProposalSpec], blend: Blend, frame: Frame, spacing: float, device: str) -> None:
        self.specs, self.frame, self.spacing, self.device = specs, frame, spacing, device
        self._weights, flows = blend.weights, [spec.warp.flow for spec in specs]
        self._maps = self._on_device(np.concatenate([self._weights, blend.tone.transpose(2, 0, 1)]))
        self._flows = [self._on_device(flow.transpose(2, 0, 1)) for flow in flows]

    def paint(self, target_points: Positions) -> tuple[np.ndarray, dict[Source, np.ndarray], np.ndarray]:
        """For (points, 2): the weighted colours with the tone, each reference's weight, and the single photo's."""
        used = self._used_near(target_points)
        points = torch.from_numpy(target_points).to(self.device)[None, None]
        places = to_unit(points, self.frame.box)
        maps = grid_sample(self._maps[:, [*used, -4, -3, -2, -1]], places)[0, :, 0]
        colours, by_source = maps[-3:], defaultdict(list)
        for index, weight in zip(used, maps, strict=False):
            by_source[self.specs[index].source].append((index, weight))
        shares = {}
        for source, members in by_source.items():
            share = torch.stack([weight for _, weight in members]).sum(0)
            strength = sum(weight * self.specs[index].colour_strength for index, weight in members)
            seen = sum(self._read(index, weight, points, places) for index, weight in members)
            mean = seen / share.clamp(min=1e-9)
            graded = source.colour.apply(mean[None, :, None], points)[0, :, 0]
            colours = colours + seen + strength * (graded - mean)
            shares[source] = share.cpu().numpy()
        return colours.T.cpu().numpy(), shares, maps[-4].cpu().numpy()

    def _used_near(self, target_points: Positions) -> list[int]:
        corners = transform_points(
            self.frame.from_photo,
            np.asarray([[axis.min(), axis.max()] for axis in target_points.T], np.float32).T.copy(),
        )
        (left, top), (right, bottom) = np.maximum(corners + np.array([[-1], [2]]), 0).astype(int)
        return np.flatnonzero(self._weights[:-1, top:bottom, left:right].any((1, 2))).tolist()

    def _read(self, index: int, weight: Tensor, points: Tensor, places: Tensor) -> Tensor:
        """(3, points): one proposal's colours times its weight. It is read only where it has some."""
        spec, chosen = self.specs[index], weight.nonzero()[:, 0]
        colours = weight.new_zeros(3, len(weight))
        if not len(chosen):
            return colours
        flow = grid_sample(self._flows[index], places.index_select(2, chosen))[0, :, 0]
        target_points = points[0, 0].index_select(0, chosen).T + flow
        homography = target_points.new_tensor(spec.warp.homography)
        reference_points = homography[:, :2] @ target_points + homography[:, 2:]
        zoom = abs(area_scale(spec.warp.homography, target_points.mean(1).cpu().numpy())) ** 0.5
        reference_points = (reference_points[:2] / reference_points[2]).nan_to_num().T[None, None]
        seen = read_pixels(spec.source.reference.image, reference_points, self.spacing * float(zoom))[0, :, 0]
        return colours.index_copy_(1, chosen, seen * weight.index_select(0, chosen))

    def _on_device(self, maps: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(maps))[None].to(self.device)
