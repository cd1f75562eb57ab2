"""Opening a project file, which may be damaged, newer than this program, or far larger inside than out."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from twinfill.document import project
from twinfill.document.fill import Fill
from twinfill.document.state import MAX_FEATHER, FillJob, Shot, State, check_reference_count
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import CELL, CELL_BYTES, EMPTY, TiledMask, box_of
from twinfill.errors import InputError
from twinfill.imaging.boxes import Segment, Size
from twinfill.inputs import Family, Nudge, Pin
from twinfill.photo import MAX_FILE_BYTES, Photo, check_size, decode_photo

T = TypeVar("T")
Decoder = Callable[[bytes, str], Photo]

FARTHEST = 1e7
"""No position or distance in a photo is larger."""
SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


def load_project(path: Path, decode: Decoder = decode_photo) -> State:
    try:
        with zipfile.ZipFile(path) as archive:
            project.check_bytes(path, archive)
            manifest = json.loads(archive.read(project.MANIFEST))
            _check_header(path, manifest)
            try:
                return _Reader(archive, decode).state(manifest)
            except InputError as error:
                raise InputError(f"{path.name}: {error}") from error
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path.name}: cannot be read ({error.strerror or error})") from error
    except SIGNS_OF_DAMAGE as error:
        raise InputError(f"{path.name}: is damaged, or is not a Twinfill project") from error


def _check_header(path: Path, manifest: Any) -> None:
    _require(manifest["format"] == project.FORMAT and manifest["version"] >= 1)
    if manifest["version"] > project.VERSION:
        raise InputError(f"{path.name}: was saved by a newer Twinfill; update Twinfill to open it")
    sizes = [(_typed(int, shot["size"][0]), _typed(int, shot["size"][1])) for shot in manifest["shots"]]
    for size in sizes:
        _require(min(size) > 0)
        check_size(path.name, size)
    project.check_pixels_in_all(path, sizes)


class _Reader:
    """The inverse of the project's writer. Members are found by place, so none can be unpacked twice."""

    def __init__(self, archive: zipfile.ZipFile, decode: Decoder) -> None:
        self._archive, self._decode = archive, decode

    def state(self, manifest: Any) -> State:
        check_reference_count(len(manifest["shots"]) - 1)
        target, *references = (self.shot(f"shots/{index}", shot) for index, shot in enumerate(manifest["shots"]))
        size = target.photo.size
        axis, direction = (manifest[key] and _segment(manifest[key]) for key in ("mirror_axis", "direction"))
        job = FillJob(
            target,
            tuple(references),
            self.mask("hole", manifest["hole"], size),
            int(_number(manifest["feather"], 0, MAX_FEATHER)),
            _typed(bool, manifest["swap"]),
            axis or None,
            direction or None,
            frozenset(map(Family, manifest["families"])),
        )
        _require(bool(job.families))
        filling = _typed(bool, manifest["filling"]) and bool(job.hole)
        fill = self.fill("fill", manifest["fill"], target.photo) if filling and manifest["fill"] else None
        return State(job, self.steering(manifest["steering"], size), filling, job, fill)

    def steering(self, entry: Any, size: Size) -> TiledSteering:
        not_here, use_here = (
            {name: self.mask(f"{kind}/{i}", cells, size) for i, (name, cells) in enumerate(entry[kind].items())}
            for kind in ("not_here", "use_here")
        )
        nudges = {name: Nudge(**{k: _number(v) for k, v in each.items()}) for name, each in entry["nudges"].items()}
        _require(all(nudge.scale > 0 and 0 <= nudge.colour <= 1 for nudge in nudges.values()))
        solo = None if entry["solo"] is None else _typed(str, entry["solo"])
        return TiledSteering(frozenset(_typed(str, name) for name in entry["off"]), solo, not_here, use_here, nudges)

    def shot(self, place: str, entry: Any) -> Shot:
        name = _typed(str, entry["name"])
        if self._archive.getinfo(f"{place}/photo").file_size > MAX_FILE_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**9} GB")
        photo = self._decode(self._archive.read(f"{place}/photo"), name)
        _require(list(photo.size) == entry["size"])
        return Shot(
            photo,
            self.mask(f"{place}/exclude", entry["exclude"], photo.size),
            tuple(Pin(*_segment(pin)) for pin in entry["pins"]),
            tuple(self.fill(f"{place}/fills/{index}", fill, photo) for index, fill in enumerate(entry["fills"])),
        )

    def fill(self, place: str, entry: Any, photo: Photo) -> Fill:
        hole = self.mask(f"{place}/hole", entry["hole"], photo.size)
        _require(bool(hole))
        shape, kind = (len(hole.cells), CELL, CELL), photo.pixels.dtype
        alpha = None if photo.alpha is None else self._stack(f"{place}/alpha", shape, kind)
        pixels = self._stack(f"{place}/pixels", (*shape, 3), kind)
        return Fill(hole, pixels, alpha, _number(entry["unfilled_share"], 0, 1))

    def mask(self, place: str, entry: Any, size: Size) -> TiledMask:
        cells = [(_typed(int, column), _typed(int, row)) for column, row in entry]
        with self._open(place, len(cells) * CELL_BYTES) as member:
            mask = TiledMask(size, {cell: member.read(CELL_BYTES) for cell in cells})
        for cell, bits in mask.cells.items():
            _require(len(bits) == CELL_BYTES and bits != EMPTY)
            if box_of(cell).clipped(mask.bounds) != box_of(cell):
                _require(not TiledMask(size, {cell: bits}) - TiledMask.of_box(size, box_of(cell)))
        return mask

    def _stack(self, name: str, shape: tuple[int, ...], kind: np.dtype) -> np.ndarray:
        with self._open(name, math.prod(shape) * kind.itemsize) as member:
            stack = np.empty(shape, kind)
            for square in stack:
                square[...] = np.frombuffer(member.read(square.nbytes), kind.newbyteorder("<")).reshape(square.shape)
        return stack

    def _open(self, name: str, length: int) -> IO[bytes]:
        _require(self._archive.getinfo(name).file_size == length)
        return self._archive.open(name)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the project contradicts itself")


def _typed(kind: type[T], value: Any) -> T:
    _require(type(value) is kind)
    return value


def _number(value: Any, least: float = -FARTHEST, most: float = FARTHEST) -> float:
    _require(least <= value <= most)
    return float(value)


def _segment(entry: Any) -> Segment:
    (x0, y0), (x1, y1) = entry
    return (_number(x0), _number(y0)), (_number(x1), _number(y1))
