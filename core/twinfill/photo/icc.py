"""Converting between depths, and between ICC profiles. A profile of None is sRGB."""

import functools
import hashlib
import threading

import cv2
import numpy as np
import pyvips

from twinfill.imaging.pixels import white_of
from twinfill.photo import vips
from twinfill.photo.profiles import LEVELS, REC_709, rgb_profile
from twinfill.photo.scratch import scratch_folder

# Two profiles are one if no colour of this grid moves by more than a level in 255.
PROBE = np.moveaxis(np.mgrid[16:256:44, 16:256:44, 16:256:44], 0, -1).reshape(36, 6, 3).astype(np.uint8)
OPENCV_DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U, "float32": cv2.CV_32F}
INTENT = {"intent": "relative", "black_point_compensation": True}
SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}

_writing = threading.Lock()


def at_depth(values: np.ndarray, dtype: np.dtype | type) -> np.ndarray:
    """Rounded and clipped, with no floating-point copy in between."""
    dtype = np.dtype(dtype)
    if values.dtype == dtype:
        return values
    rows = values.reshape(len(values), -1)
    gain = white_of(dtype) / white_of(values.dtype)
    return cv2.addWeighted(rows, gain, rows, 0, 0, dtype=OPENCV_DEPTHS[dtype.name]).reshape(values.shape)


@functools.lru_cache(maxsize=32)
def describes(profile: bytes | None, channels: int) -> bool:
    """Viewers ignore a profile that is damaged, or a grey one left on a colour file."""
    if profile is None or profile[16:20] != SPACES.get(channels) or int.from_bytes(profile[:4]) > len(profile):
        return False
    try:
        converted(np.zeros((1, 1, channels), np.uint8), profile, None, np.uint8)
    except pyvips.Error:
        return False
    return True


def converted(
    samples: np.ndarray, source: bytes | None, destination: bytes | None, dtype: np.dtype | type, *, exact: bool = False
) -> np.ndarray:
    """Relative colorimetric with black point compensation, as photo editors do it.

    Deep samples go through a coarse table, which dulls the purest colours. `exact` avoids it, at seven times the time.
    """
    if samples.dtype.kind == "f":
        samples = at_depth(samples, np.uint16)
    image, depth = vips.from_array(samples), 8 if np.dtype(dtype) == np.uint8 else 16
    profile = "cmyk" if source is None and samples.shape[2] == 4 else _file_of(source)
    if exact and samples.itemsize > 1:
        light = image.icc_import(input_profile=profile, pcs="xyz", **INTENT)
        image = light.icc_export(output_profile=_file_of(destination), pcs="xyz", depth=depth, **INTENT)
    else:
        image = image.icc_transform(_file_of(destination), input_profile=profile, depth=depth, **INTENT)
    return at_depth(vips.to_array(image), dtype)


@functools.lru_cache(maxsize=32)
def same_colours(first: bytes | None, second: bytes | None) -> bool:
    return first == second or cv2.norm(converted(PROBE, first, second, np.uint8), PROBE, cv2.NORM_INF) <= 1


@functools.cache
def default_cmyk() -> bytes:
    return vips.Image.profile_load("cmyk")


def grey_as_rgb(profile: bytes) -> bytes:
    """The RGB profile under which three equal channels look as one does under this grey profile."""
    ramp = vips.from_array(at_depth(LEVELS.astype(np.float32).reshape(1, -1, 1), np.uint16))
    light = vips.to_array(ramp.icc_import(input_profile=_file_of(profile), pcs="xyz", intent="relative"))[0, :, 1]
    return rgb_profile("Grey as RGB", REC_709, np.clip(light / light[-1], 0, 1))


def from_lab(lab: np.ndarray, profile: bytes) -> np.ndarray:
    """From float32 CIELAB under D50, to uint16."""
    image = vips.Image.new_from_array(lab, interpretation="lab")
    return vips.to_array(image.icc_export(output_profile=_file_of(profile), depth=16, intent="relative"))


def to_lab(pixels: np.ndarray, profile: bytes) -> np.ndarray:
    return vips.to_array(vips.from_array(pixels).icc_import(input_profile=_file_of(profile), intent="relative"))


def _file_of(profile: bytes | None) -> str:
    """libvips takes a profile only by its file's name."""
    if profile is None:
        return "srgb"
    with _writing:
        path = scratch_folder() / f"{hashlib.sha256(profile).hexdigest()}.icc"
        if not path.is_file() or path.stat().st_size != len(profile):
            path.write_bytes(profile)
    return str(path)
