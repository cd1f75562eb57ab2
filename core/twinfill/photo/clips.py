"""Reading videos: a file of its own, a Live Photo's partner, or the clip inside a motion photo."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Size
from twinfill.photo.atomic import naming_failures, permissions_of
from twinfill.photo.codecs import head_of, png, trailer
from twinfill.photo.formats import PNG, ColourModel
from twinfill.photo.limits import check_size
from twinfill.photo.orientation import turned, upright
from twinfill.photo.profiles import cicp_profile
from twinfill.photo.raster import Photo, Raster
from twinfill.photo.reading import read_file

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

CLIP_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".3gp")
# Some of FFmpeg's other formats are playlists, which would open further files and addresses.
CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts"}
MAX_LIVE_SECONDS = 10  # A longer video of the same name is a recording of its own.
SEEK_SECONDS = 2  # About the distance between key frames. Up to here, decoding on is quicker than seeking.
ORIENTATIONS = {90: 8, 180: 3, 270: 6}  # From degrees anticlockwise to EXIF's numbers.
UNSPECIFIED, MIN_HD_ROWS = 2, 720


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    source: Path | bytes = field(repr=False)
    seconds: float
    size: Size
    """Of an upright frame."""
    permissions: int


def is_clip(path: Path) -> bool:
    with suppress(OSError):
        return Path(path).is_file() and (
            Path(path).suffix.lower() in CLIP_SUFFIXES or bool(trailer.VIDEO_START.match(head_of(Path(path))))
        )
    return False


def open_clip(path: Path) -> Clip:
    return _clip(Path(path).name, Path(path), permissions_of(path))


def clip_of(path: Path, data: bytes | None = None) -> Clip | None:
    """The video that was recorded with a photo, if it has one that plays. `data` saves reading the photo again."""
    path = Path(path)
    with suppress(InputError):
        data = data or read_file(path)
        if (start := trailer.video_start(data)) is not None:
            return _clip(path.name, data[start:], permissions_of(path))
    partners = (path.with_suffix(suffix) for suffix in (".MOV", ".mov", ".MP4", ".mp4"))
    with suppress(InputError):
        clip = next((open_clip(partner) for partner in partners if partner != path and partner.is_file()), None)
        return clip if clip and clip.seconds <= MAX_LIVE_SECONDS else None
    return None


def frame_at(clip: Clip, seconds: float) -> Photo:
    """The frame that shows at that time."""
    if not 0 <= seconds <= clip.seconds:
        raise InputError(f"{clip.name}: has no frame at {seconds:g} s: it lasts {clip.seconds:.2f} s")
    return read_frames(clip, [seconds])[0]


def read_frames(clip: Clip, times: Iterable[float], *, with_file: bool = True) -> list[Photo]:
    """At full size and depth, in order of time. `with_file` gives each a PNG as its data, for a project to keep."""
    photos = []
    for seconds, frame in decoded_frames(clip, times):
        is_deep = frame.format.components[0].bits > 8
        pixels = frame_pixels(frame, clip.size, "rgb48le" if is_deep else "rgb24")
        cicp = int(frame.color_primaries), int(frame.color_trc)
        profile = cicp_profile(cicp)
        colours = {"implied_profile": profile, "cicp": cicp} if profile else {}
        raster = Raster(PNG, pixels, ColourModel.RGB, bits=16 if is_deep else 8, **colours)  # type: ignore[arg-type]
        file = io.BytesIO()
        if with_file:
            png.encode(raster, file, None)
        name = f"{Path(clip.name).stem} at {seconds:.2f} s.png"
        photos.append(Photo(name, file.getvalue(), pixels, None, profile, decoded=raster, permissions=clip.permissions))
    return photos


def decoded_frames(clip: Clip, times: Iterable[float]) -> Iterator[tuple[float, "VideoFrame"]]:
    """The frame that shows at each of these times, once, with the time at which it starts."""
    with _opened(clip.name, clip.source) as container:
        stream = container.streams.video[0]
        assert stream.time_base is not None
        origin, tick = stream.start_time or 0, stream.time_base

        def timed() -> Iterator[tuple[float, "VideoFrame"]]:
            for frame in container.decode(stream):
                yield float(((frame.pts or 0) - origin) * tick), frame

        frames, shown, given = timed(), None, None
        following = next(frames, None)
        for seconds in sorted(times):
            if following and seconds - following[0] > SEEK_SECONDS:
                # A transport stream has no index, and lands after the time that it is asked for.
                early = SEEK_SECONDS * (container.format.name == "mpegts")
                container.seek(origin + int((seconds - early) / tick), stream=stream)
                following = next(frames := timed(), None)
            while following and (shown is None or following[0] <= seconds + 1e-4):
                shown, following = following, next(frames, None)
            if shown is None:
                raise EOFError
            if shown is not given:
                yield (given := shown)


def frame_pixels(frame: "VideoFrame", size: Size, layout: str = "rgb24") -> np.ndarray:
    """Upright RGB of that size."""
    from av.video.reformatter import Interpolation

    orientation = _orientation_of(frame)
    width, height = turned(size, orientation)
    # Players take HD video that does not name its colour matrix for Rec. 709, and FFmpeg takes it for Rec. 601.
    matrix = "ITU709" if frame.colorspace == UNSPECIFIED and min(frame.width, frame.height) >= MIN_HD_ROWS else None
    # FFmpeg's quick conversion is a level too dark, and repeats each chroma sample.
    method = (
        Interpolation.AREA
        if width < frame.width
        else Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    )
    stored = frame.reformat(width, height, layout, src_colorspace=matrix, interpolation=method).to_ndarray()
    return np.ascontiguousarray(upright(stored, orientation))


def _clip(name: str, source: Path | bytes, permissions: int) -> Clip:
    with _opened(name, source) as container:
        stream = container.streams.video[0]
        check_size(name, (stream.cctx.width, stream.cctx.height))
        first = next(container.decode(stream))
        if stream.duration and stream.time_base:
            seconds = float(stream.duration * stream.time_base)
        else:
            seconds = (container.duration or 0) / 1e6
        stored = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        check_size(name, stored)
        return Clip(name, source, seconds, turned(stored, _orientation_of(first)), permissions)


def _orientation_of(frame: "VideoFrame") -> int:
    return ORIENTATIONS.get(frame.rotation % 360, 1)


@contextmanager
def _opened(name: str, source: Path | bytes) -> Iterator["InputContainer"]:
    import av

    with naming_failures(source if isinstance(source, Path) else name, "read"):
        file = source.open("rb") if isinstance(source, Path) else io.BytesIO(source)
    try:
        with file, av.open(file, "r", container_options=CONTAINERS) as container:
            container.streams.video[0].cctx.thread_type = "AUTO"
            yield container
    except (av.FFmpegError, OSError, EOFError, IndexError, StopIteration) as error:
        raise InputError(f"{name}: holds no video that can be played, or is damaged or cut off") from error
