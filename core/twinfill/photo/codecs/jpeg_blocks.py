"""Changing a JPEG only in the blocks that a hole touches. Every other block keeps its coefficients."""

import errno
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import jpeglib
import numpy as np

from twinfill.imaging.boxes import Box, Mask
from twinfill.imaging.threads import parallel_map
from twinfill.photo.codecs import jpeg_segments
from twinfill.photo.codecs.jpeg_segments import HUFFMAN_FRAMES
from twinfill.photo.scratch import scratch_folder

SIDE = 8
DCT = cv2.dct(np.eye(SIDE, dtype=np.float32), flags=cv2.DCT_ROWS).T
TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32)
BLOCKS_AT_ONCE = 4096
MAX_COEFFICIENT = 1023

_jpeglib = threading.Lock()


class JpegBlocks(NamedTuple):
    """A JPEG's coefficients. Patching changes them, so they serve once."""

    image: jpeglib.DCTJPEG
    library: str


class _Uncopied(np.ndarray):
    """jpeglib casts the coefficients to the type that they have. That copy is six bytes a pixel, at the peak."""

    def astype(self, dtype: Any) -> np.ndarray:  # type: ignore[override]
        return np.asarray(self, dtype)


def can_patch(data: bytes) -> bool:
    """All but the rare arithmetic-coded files."""
    return any(kind in HUFFMAN_FRAMES for kind, _ in jpeg_segments.split(data)[0])


def read_blocks(data: bytes, library: str = "turbo210") -> JpegBlocks:
    bare = jpeg_segments.bare(data)  # jpeglib overruns its table on a file with many segments.
    with _jpeglib_folder(library, room=2 * len(bare)) as folder:
        (path := folder / "photo.jpg").write_bytes(bare)
        image = jpeglib.read_dct(path)
        image.markers = None
        image.jpeg_color_space = _colour_space(jpeg_segments.split(data)[0], image)
        image.load()
    return JpegBlocks(image, library)


def patched(data: bytes, samples: np.ndarray, changed: Mask, blocks: JpegBlocks | None = None) -> bytes:
    """`data`, with `samples` coded into the blocks that `changed` touches. Both are as stored, not upright."""
    channels = samples.shape[2]
    if channels < 4:
        return _rewritten(blocks or read_blocks(data), samples, changed, list(range(channels)))
    # jpeglib writes only the first three channels, so black takes a turn in front. Only libjpeg 6b lets it.
    for channels_in_front in ([3], [0, 1, 2]):
        data = _rewritten(read_blocks(_black_swapped(data), "6b"), samples, changed, channels_in_front)
    return data


def _black_swapped(data: bytes) -> bytes:
    """Exchange the first and fourth channel in the frame's header. Scans name theirs by id, so they still decode."""
    segments, scans = jpeg_segments.split(data)
    for index, (kind, body) in enumerate(segments):
        if kind in HUFFMAN_FRAMES:
            segments[index] = kind, body[:6] + body[15:18] + body[9:15] + body[6:9]
    return jpeg_segments.joined(segments, scans)


def _rewritten(source: JpegBlocks, samples: np.ndarray, changed: Mask, channels: list[int]) -> bytes:
    image = source.image
    space, planes = image.jpeg_color_space.name, (image.Y, image.Cb, image.Cr)

    def code(slot: int) -> None:
        span = image.samp_factor.max(axis=0) // image.samp_factor[slot] * SIDE
        rows, columns = _touched(changed, span)
        for start in range(0, len(rows), BLOCKS_AT_ONCE):
            some = rows[start : start + BLOCKS_AT_ONCE], columns[start : start + BLOCKS_AT_ONCE]
            levels = _centred_levels(_pixels_of(samples, *some, span), channels[slot], space)
            levels = levels.reshape(-1, SIDE, span[0] // SIDE, SIDE, span[1] // SIDE).mean(axis=(2, 4))
            steps = np.rint(DCT @ levels @ DCT.T / np.maximum(image.get_component_qt(slot), 1))
            planes[slot][some] = np.clip(steps, -MAX_COEFFICIENT, MAX_COEFFICIENT)

    parallel_map(code, range(len(channels)))
    image.Y, image.Cb, image.Cr = (each if each is None else each.view(_Uncopied) for each in planes)
    image.qt = -1  # Copy the tables from the source.
    room = 3 * len(image.content) + 4 * int(np.count_nonzero(changed)) + 2**20
    with _jpeglib_folder(source.library, room=room) as folder:
        image.write_dct(path := folder / "photo.jpg", flags=["+OPTIMIZE_CODING"])
        return path.read_bytes()


@contextmanager
def _jpeglib_folder(library: str, *, room: int) -> Iterator[Path]:
    """jpeglib works only through files. The copies that it makes for itself go here too, where a sweep finds them."""
    with _jpeglib, jpeglib.version(library), tempfile.TemporaryDirectory(dir=scratch_folder()) as folder:
        if shutil.disk_usage(folder).free < room:  # libjpeg ends the process if a write fails.
            raise OSError(errno.ENOSPC, f"{os.strerror(errno.ENOSPC)} in {scratch_folder().parent}")
        jpeglib.dct_jpeg.tempfile = SimpleNamespace(NamedTemporaryFile=partial(tempfile.NamedTemporaryFile, dir=folder))
        try:
            yield Path(folder)
        finally:
            jpeglib.dct_jpeg.tempfile = tempfile


def _colour_space(segments: list[jpeg_segments.Segment], image: jpeglib.DCTJPEG) -> jpeglib.Colorspace:
    """jpeglib overlooks the two segments that say whether the channels are luma and chroma."""
    adobe, channels = dict(jpeg_segments.needed_to_decode(segments)).get(jpeg_segments.ADOBE), image.num_components
    if channels == 3 and jpeg_segments.bodies(segments, jpeg_segments.JFIF, b"JFIF"):
        return jpeglib.JCS_YCbCr
    if adobe is None or channels == 1:
        return image.jpeg_color_space
    if adobe[11:12] == b"\0":
        return jpeglib.JCS_RGB if channels == 3 else jpeglib.JCS_CMYK
    return jpeglib.JCS_YCbCr if channels == 3 else jpeglib.JCS_YCCK


def _touched(changed: Mask, span: np.ndarray) -> tuple[np.ndarray, ...]:
    """The row and column of each block."""
    box = Box.around(changed)
    top, left = box.top // span[0], box.left // span[1]
    part = changed[top * span[0] : box.bottom, left * span[1] : box.right]
    for axis in (0, 1):
        part = np.logical_or.reduceat(part, np.arange(0, part.shape[axis], span[axis]), axis)
    rows, columns = np.nonzero(part)
    return rows + top, columns + left


def _pixels_of(samples: np.ndarray, rows: np.ndarray, columns: np.ndarray, span: np.ndarray) -> np.ndarray:
    """(blocks, span, span, channels). Past the photo's edge its last pixel repeats."""
    ys = np.minimum(rows[:, None] * span[0] + np.arange(span[0]), samples.shape[0] - 1)
    xs = np.minimum(columns[:, None] * span[1] + np.arange(span[1]), samples.shape[1] - 1)
    return samples[ys[:, :, None], xs[:, None, :]].astype(np.float32)


def _centred_levels(pixels: np.ndarray, channel: int, space: str) -> np.ndarray:
    if space in ("JCS_YCbCr", "JCS_YCCK") and channel < 3:
        return pixels[..., :3] @ TO_YCC[channel] - (128 if channel == 0 else 0)
    # Inks are stored inverted.
    return 127 - pixels[..., channel] if pixels.shape[-1] == 4 else pixels[..., channel] - 128
