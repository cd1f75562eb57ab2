"""Finding what stands in the target but in none of the references."""

from collections.abc import Callable

import cv2
import numpy as np

from twinfill.align.dense import optical_flow
from twinfill.align.link import Pairing
from twinfill.align.planes import fit_plane
from twinfill.align.stereo import StereoPair, WorkingCopy
from twinfill.errors import InputError
from twinfill.frames import Frame, blurred, grey, grown, length, pixel_grid, sample, sample_mask
from twinfill.parallel import in_parallel
from twinfill.regions import Box, Image, Mask
from twinfill.window import Sight


def find_moved(target: Image, pairings: list[Pairing], check: Callable[[], None]) -> Mask:
    raise NotImplementedError
