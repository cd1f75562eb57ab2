"""Proposals that are not planes: the measured parallax, completed through the hole and seen from the target."""

import numpy as np
import torch

from twinfill.align.stereo.dense import DenseMatches
from twinfill.align.stereo.pair import StereoPair
from twinfill.align.stereo.upright import frontal_slope
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, norm, transform_points
from twinfill.imaging.jit import compiled, jitable
from twinfill.networks.bundle import Networks
from twinfill.networks.completion import NODE_PIXELS, CompletionInputs, complete, grid_shape
from twinfill.networks.device import upload

MARCH = 1.5
"""Pixels between the tries along each line of sight."""


def complete_parallax(
    pair: StereoPair, dense: DenseMatches, rounds: int, device: str, networks: Networks | None
) -> np.ndarray:
    """Parallax on a coarse grid over the reference's window: one that follows its edges, and a smooth one."""
    nodes = node_frame(pair.usable.shape)
    size = NODE_PIXELS * nodes.size[0], NODE_PIXELS * nodes.size[1]
    arrays = {
        "reference": resize(pair.reference, size).transpose(2, 0, 1),
        "hole": resize(pair.crop.hole.astype(np.float32), size)[None],
        "direction": dense.epipolar.direction(nodes.points).transpose(2, 0, 1),
        "spacing": np.full((1, 1, 1), nodes.step),
        "frontal": ((nodes.points - nodes.points.mean((0, 1))) @ frontal_slope(pair, dense.epipolar))[None],
        "places": transform_points(nodes.from_photo, dense.epipolar_matches.reference_points),
        "parallax": dense.parallax[None],
        "quality": np.stack(dense.quality),
        "count": np.ones_like(dense.parallax)[None],
    }
    tensors = upload([array[None] for array in arrays.values()], device)
    inputs = CompletionInputs(**dict(zip(arrays, tensors, strict=True)))
    surfaces = complete(inputs, networks.completion if networks else None, rounds)
    return torch.cat([surfaces[-1], surfaces[0]], 1)[0].cpu().numpy()


def node_frame(shape: tuple[int, ...]) -> Frame:
    return Frame(Box(0, 0, shape[1], shape[0]), grid_shape(*shape)[::-1])


def reproject(
    pair: StereoPair, dense: DenseMatches, surface: np.ndarray, target_points: Positions
) -> tuple[np.ndarray, np.ndarray]:
    """The parallax at which each point of the window first meets the surface, and how stretched the reference is there.

    Much stretch marks what the reference does not see, behind the edge of something nearer.
    """
    nodes, on_plane = node_frame(pair.usable.shape), transform_points(dense.epipolar.homography, target_points)
    direction = dense.epipolar.direction(on_plane)
    start, way = (
        transform_points(nodes.from_photo, on_plane),
        direction * np.asarray(np.diag(nodes.from_photo)[:2], np.float32),
    )
    return _march(surface, start, way, MARCH / np.maximum(norm(direction), 0.2))


@jitable
def _height(surface: np.ndarray, x: float, y: float) -> float:
    """Bilinear, and going on straight for a node past the edges."""
    rows, columns = surface.shape
    x, y = min(max(x, -1), columns), min(max(y, -1), rows)
    column, row = min(max(int(x), 0), columns - 2), min(max(int(y), 0), rows - 2)
    upper = surface[row, column] + (x - column) * (surface[row, column + 1] - surface[row, column])
    lower = surface[row + 1, column] + (x - column) * (surface[row + 1, column + 1] - surface[row + 1, column])
    return upper + (y - row) * (lower - upper)


@compiled
def _march(surface: np.ndarray, start: Positions, way: np.ndarray, stride: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parallax, stretch = np.zeros_like(stride), np.ones_like(stride)
    nearest = min(surface.max(), 4.0 * max(surface.shape)) + 1
    for y in range(stride.shape[0]):
        for x in range(stride.shape[1]):
            (u, v), (du, dv) = start[y, x], way[y, x]
            level = nearest
            above = max(level - _height(surface, u + level * du, v + level * dv), 1e-3)
            for _ in range(500):
                step = max(stride[y, x], above / 3)
                level -= step
                below = level - _height(surface, u + level * du, v + level * dv)
                if below <= 0:
                    parallax[y, x], stretch[y, x] = level - step * below / (above - below), (above - below) / step
                    break
                above = below
    return parallax, stretch
