"""Reading a photo's original pixels at any positions, once, without aliasing."""

import numpy as np
import torch
from torch import Tensor

from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Positions, to_unit
from twinfill.imaging.tensors import grid_sample

ALIASING_STEP = 1.4
"""Where positions lie farther apart than this, the photo is shrunk first."""


def read_pixels(photo: Image, reference_points: Tensor, spacing: float) -> Tensor:
    """(1, 3, h, w) at (1, h, w, 2) positions, which lie about `spacing` apart."""
    whole, listed = Box.of(photo), reference_points.reshape(-1, 2).T
    (left, top), (right, bottom) = (
        [int(min(max(value, 0), side - 1)) for value, side in zip(extreme.tolist(), whole.size, strict=True)]
        for extreme in (listed.amin(1), listed.amax(1))
    )
    box = Box(left, top, right, bottom).grown(3 * int(spacing + 1)).clipped(whole)
    frame = Frame(box, box.scaled_size(min(ALIASING_STEP / max(spacing, 1), 1)))
    part = torch.from_numpy(frame.image(photo)).to(reference_points.device).permute(2, 0, 1)[None]
    return grid_sample(part, to_unit(reference_points, box), "bicubic")


def read_photo_at(photo: Image, reference_points: Positions) -> Image:
    """The same, for a small picture of positions, on the CPU."""
    spacing = float(
        np.linalg.norm(reference_points[-1, -1] - reference_points[0, 0]) / np.hypot(*reference_points.shape[:2])
    )
    return read_pixels(photo, torch.from_numpy(reference_points)[None], spacing)[0].permute(1, 2, 0).numpy()
