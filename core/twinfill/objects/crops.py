"""The crops that the models are shown, and boxes carried between a crop and its photo."""

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import Homography, Positions, transform_points
from twinfill.objects.stack.tones import to_levels


def closeup(photo: Image, box: Box, pixels: int) -> np.ndarray:
    return to_levels(Frame.fitting(box, pixels).image(photo))


def box_through(homography: Homography, box: Box, within: Box) -> Box:
    """Around where the box lands, never empty, and grown to a grid so that a small stroke does not change it."""
    corners = np.array([(x, y) for y in (box.top, box.bottom) for x in (box.left, box.right)], np.float32)
    landed = transform_points(homography, corners).clip(0, np.subtract(within.size, 1))
    cell = 2 ** int(np.log2(max(np.ptp(landed, axis=0).max() / 8, 1)))
    first, last = (landed.min(0) // cell * cell).astype(int), ((landed.max(0) // cell + 1) * cell).astype(int)
    return Box(*first.tolist(), *last.tolist()).clipped(within)


def box_in_photo(frame: Frame, box: Box) -> Box:
    scale = np.tile(np.divide(frame.box.size, frame.size), 2)
    return Box(*np.round(box * scale).astype(int).tolist()).shifted(*frame.box[:2])


def box_in_frame(frame: Frame, box: Box) -> Box:
    """Never empty."""
    scaled = box.within(frame.box) * np.tile(np.divide(frame.size, frame.box.size), 2)
    corner = np.clip(np.floor(scaled[:2]), 0, np.subtract(frame.size, 1))
    return Box(*np.r_[corner, np.clip(np.ceil(scaled[2:]), corner + 1, frame.size)].astype(int).tolist())


def in_box(places: Positions, box: Box) -> Mask:
    x, y = places[..., 0], places[..., 1]
    return (x >= box.left) & (x < box.right) & (y >= box.top) & (y < box.bottom)
