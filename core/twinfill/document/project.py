"""The project file: a zip of the photos' own files, the fills' pixels and a JSON manifest. See docs/project-file.md."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from twinfill.document.fill import Fill
from twinfill.document.state import Shot, State
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.photo import atomic_write

SUFFIX = ".twinfill"
FORMAT = "twinfill project"
VERSION = 1
MANIFEST = "project.json"
MAX_MANIFEST_BYTES = 8 << 20
MAX_BYTES = 8 << 30
"""Of all the members together, unpacked."""
MAX_PIXELS_IN_ALL = 2_000_000_000


def save_project(state: State, path: Path) -> None:
    check_pixels_in_all(path, [shot.photo.size for shot in (state.job.target, *state.job.references)])
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, json.dumps(_Writer(archive).state(state), default=np.generic.item))
        check_bytes(path, archive)


def check_bytes(path: Path, archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"{path.name}: holds more than a project's limit of {MAX_BYTES >> 30} GB")
    if archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise InputError(f"{path.name}: its manifest is larger than the limit of {MAX_MANIFEST_BYTES >> 20} MB")


def check_pixels_in_all(path: Path, sizes: list[tuple[int, int]]) -> None:
    if sum(width * height for width, height in sizes) > MAX_PIXELS_IN_ALL:
        raise InputError(f"{path.name}: its photos pass a project's limit of {MAX_PIXELS_IN_ALL // 10**6} MP in all")


class _Writer:
    """Each method stores the bulk of a value under `place`, and returns its part of the manifest."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def state(self, state: State) -> dict[str, Any]:
        job, steering = state.job, state.steering
        painted = {
            kind: {name: self.mask(f"{kind}/{index}", each) for index, (name, each) in enumerate(regions.items())}
            for kind, regions in (("not_here", steering.not_here), ("use_here", steering.use_here))
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            "shots": [self.shot(f"shots/{index}", shot) for index, shot in enumerate((job.target, *job.references))],
            "hole": self.mask("hole", job.hole),
            "feather": job.feather,
            "swap": job.swap,
            "mirror_axis": job.mirror_axis,
            "direction": job.direction,
            "families": sorted(job.families),
            "steering": {
                "off": sorted(steering.off),
                "solo": steering.solo,
                "nudges": {name: vars(nudge) for name, nudge in steering.nudges.items()},
                **painted,
            },
            "filling": state.filling,
            "fill": state.fill and self.fill("fill", state.fill),
        }

    def shot(self, place: str, shot: Shot) -> dict[str, Any]:
        self._archive.writestr(f"{place}/photo", shot.photo.data, zipfile.ZIP_STORED)
        return {
            "name": shot.photo.name,
            "size": shot.photo.size,
            "exclude": self.mask(f"{place}/exclude", shot.exclude),
            "pins": shot.pins,
            "fills": [self.fill(f"{place}/fills/{index}", fill) for index, fill in enumerate(shot.fills)],
        }

    def fill(self, place: str, fill: Fill) -> dict[str, Any]:
        for name, stack in (("pixels", fill.pixels), ("alpha", fill.alpha)):
            if stack is not None:
                with self._archive.open(f"{place}/{name}", "w", force_zip64=True) as member:
                    for square in stack:
                        member.write(square.astype(stack.dtype.newbyteorder("<")).tobytes())
        return {"hole": self.mask(f"{place}/hole", fill.hole), "unfilled_share": fill.unfilled_share}

    def mask(self, place: str, mask: TiledMask) -> list[tuple[int, int]]:
        cells = sorted(mask.cells)
        self._archive.writestr(place, b"".join(mask.cells[cell] for cell in cells))
        return cells
