"""What a folder's filmstrip needs of each photo, without reading all of it."""

import mmap
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyvips

from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.photo import vips
from twinfill.photo.codecs import raw
from twinfill.photo.colour import for_display
from twinfill.photo.metadata import exif
from twinfill.photo.metadata.ifd import Tag, Tags
from twinfill.photo.orientation import upright
from twinfill.photo.reading import DAMAGE, check_photo, is_raw_file, read_photo


def read_thumbnail(path: Path, side: int) -> np.ndarray:
    """Upright sRGB bytes, at most `side` pixels each way. A RAW file shows its camera's preview."""
    path = Path(path)
    check_photo(path)
    with suppress(*DAMAGE):
        if is_raw_file(path):
            preview, orientation = raw.preview(path)
            return upright(_shrunk_on_load(preview, side, no_rotate=True), orientation)
        if vips.format_of(path) in ("jpeg", "webp"):
            return _shrunk_on_load(path, side)
    photo = read_photo(path)
    whole = Box.of(photo.pixels)
    return for_display(resize(photo.pixels, whole.scaled_size(whole.scale_to(side))), photo)


def capture_time(path: Path) -> float | None:
    """In seconds, by the camera's own clock: good for comparing shots, and not for telling the date."""
    with suppress(*DAMAGE):
        with Path(path).open("rb") as file:
            tags = Tags(exif.gathered_from(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        details = tags.child(tags.first, Tag.EXIF)
        time, fraction = (
            tags.content(details, tag).strip(b"\0 ").decode() for tag in (Tag.TIME_TAKEN, Tag.FRACTION_TAKEN)
        )
        taken = datetime.strptime(time, "%Y:%m:%d %H:%M:%S").replace(tzinfo=UTC)
        return taken.timestamp() + (float(f"0.{fraction}") if fraction.isdecimal() else 0)
    return None


def _shrunk_on_load(file: Path | bytes, side: int, **options: bool) -> np.ndarray:
    source = vips.source_of(file)
    image = pyvips.Image.thumbnail_source(source, side, size="down", output_profile="srgb", **options)
    return vips.to_array(image.colourspace("srgb")[:3])
