"""Opening a project file, which may be damaged, newer than this program, or far larger inside than out."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from twinfill.document import project
from twinfill.document.fill import Fill, FillKind
from twinfill.document.job import MAX_FEATHER, FillLayer, FillSettings, Shot
from twinfill.document.migration import from_version_1, member_in_version_1
from twinfill.document.state import State, check_reference_count
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import CELL, CELL_BYTES, EMPTY, Cell, TiledMask, box_of
from twinfill.errors import InputError
from twinfill.imaging.boxes import Segment, Size
from twinfill.inputs import Family, Nudge, Pin
from twinfill.photo import MAX_FILE_BYTES, Photo, check_size, decode_photo, permissions_of

T = TypeVar("T")
Decoder = Callable[[bytes, str], Photo]

MAX_DISTANCE = 1e7
"""No position or distance in a photo is larger."""
SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


def load_project(path: Path, decode: Decoder = decode_photo) -> State:
    def decode_as_private_as_the_project(data: bytes, name: str) -> Photo:
        return replace(decode(data, name), permissions=permissions_of(path))

    with _opened(path) as (archive, manifest):
        try:
            return _Reader(archive, manifest["version"], decode_as_private_as_the_project).state(manifest)
        except InputError as error:
            raise InputError(f"{path.name}: {error}") from error


def is_finished(path: Path) -> bool:
    """Whether the project has a fill and no hole that waits for one. Only its manifest is read."""
    with _opened(path) as (_, manifest):
        if manifest["job"]["hole"]:
            return bool(manifest["fill"]) and not manifest["fill"]["unfilled_share"]
        return not all(layer["hidden"] for layer in manifest["shots"][0]["fills"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            project.check_bytes(path, archive)
            manifest = json.loads(archive.read(project.MANIFEST))
            _check_header(path, manifest)
            yield archive, from_version_1(manifest) if manifest["version"] == 1 else manifest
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

    def __init__(self, archive: zipfile.ZipFile, version: int, decode: Decoder) -> None:
        self._archive, self._version, self._decode = archive, version, decode

    def state(self, manifest: Any) -> State:
        check_reference_count(len(manifest["shots"]) - 1)
        target, *references = (self.shot(f"shots/{index}", shot) for index, shot in enumerate(manifest["shots"]))
        _require(len({shot.key for shot in (target, *references)}) == len(references) + 1)
        photo = target.photo
        job = self.settings("job", manifest["job"], photo.size).job(target, references)
        filling = _typed(bool, manifest["filling"]) and bool(job.hole)
        fill = self.fill("fill", manifest["fill"], photo) if filling and manifest["fill"] else None
        reopened = self.layers("reopened", manifest["reopened"], photo)
        _require(filling or not reopened)
        state = State(job, TiledSteering(), filling, reopened, job, fill)
        if manifest["steered"] is None:
            return state
        steered = self.settings("steered", manifest["steered"], photo.size)
        return replace(state, steering=steered.steering_for(references), steered_for=steered.job(target, references))

    def settings(self, place: str, entry: Any, size: Size) -> FillSettings:
        axis, direction = (_segment(entry[key]) if entry[key] else None for key in ("mirror_axis", "direction"))
        _require(bool(entry["families"]))
        return FillSettings(
            self.mask(f"{place}/hole", entry["hole"], size),
            int(_number(entry["feather"], 0, MAX_FEATHER)),
            _typed(bool, entry["swap"]),
            axis,
            direction,
            frozenset(map(Family, entry["families"])),
            {key: tuple(Pin(*_segment(pin)) for pin in pins) for key, pins in entry["pins"].items()},
            self.steering(place, entry["steering"], size),
        )

    def steering(self, place: str, entry: Any, size: Size) -> TiledSteering:
        not_here, use_here = (
            {name: self.mask(f"{place}/{kind}/{i}", cells, size) for i, (name, cells) in enumerate(entry[kind].items())}
            for kind in ("not_here", "use_here")
        )
        nudges = {name: Nudge(**{k: _number(v) for k, v in each.items()}) for name, each in entry["nudges"].items()}
        _require(all(nudge.scale > 0 and 0 <= nudge.colour <= 1 for nudge in nudges.values()))
        solo = None if entry["solo"] is None else _typed(str, entry["solo"])
        takes = {(_number(x), _number(y)): name and _typed(str, name) for (x, y), name in entry["takes"]}
        return TiledSteering(
            frozenset(_typed(str, name) for name in entry["off"]), solo, not_here, use_here, nudges, takes
        )

    def shot(self, place: str, entry: Any) -> Shot:
        name = _typed(str, entry["name"])
        if self._archive.getinfo(f"{place}/photo").file_size > MAX_FILE_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**9} GB")
        photo = self._decode(self._archive.read(f"{place}/photo"), name)
        _require(list(photo.size) == entry["size"])
        exclude, allow = (self.mask(f"{place}/{name}", entry[name], photo.size) for name in ("exclude", "allow"))
        layers = self.layers(f"{place}/fills", entry["fills"], photo)
        return Shot(photo, exclude, allow, layers=layers, key=_typed(str, entry["key"]))

    def layers(self, place: str, entries: Any, photo: Photo) -> tuple[FillLayer, ...]:
        layers = []
        for index, entry in enumerate(entries):
            settings = None
            if entry["settings"] is not None:
                settings = self.settings(f"{place}/{index}/settings", entry["settings"], photo.size)
                _require(bool(settings.hole))
            fill = self.fill(f"{place}/{index}", entry, photo)
            layers.append(FillLayer(fill, settings, _typed(bool, entry["hidden"])))
        return tuple(layers)

    def fill(self, place: str, entry: Any, photo: Photo) -> Fill:
        hole = self.mask(f"{place}/hole", entry["hole"], photo.size)
        places = {cell: index for index, cell in enumerate(_cells(entry["cells"]))}
        _require(bool(hole) and hole.cells.keys() <= places.keys() and len(places) == len(entry["cells"]))
        shape, kind = (len(places), CELL, CELL), photo.pixels.dtype
        alpha = None if photo.alpha is None else self._stack(f"{place}/alpha", shape, kind)
        pixels = self._stack(f"{place}/pixels", (*shape, 3), kind)
        return Fill(hole, places, pixels, alpha, _number(entry["unfilled_share"], 0, 1), FillKind(entry["kind"]))

    def mask(self, place: str, entry: Any, size: Size) -> TiledMask:
        if not (cells := _cells(entry)):
            return TiledMask(size)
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
        name = member_in_version_1(name) if self._version == 1 else name
        _require(self._archive.getinfo(name).file_size == length)
        return self._archive.open(name)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the project contradicts itself")


def _typed(kind: type[T], value: Any) -> T:
    _require(type(value) is kind)
    return value


def _number(value: Any, least: float = -MAX_DISTANCE, most: float = MAX_DISTANCE) -> float:
    _require(least <= value <= most)
    return float(value)


def _cells(entry: Any) -> list[Cell]:
    return [(_typed(int, column), _typed(int, row)) for column, row in entry]


def _segment(entry: Any) -> Segment:
    (x0, y0), (x1, y1) = entry
    return (_number(x0), _number(y0)), (_number(x1), _number(y1))
