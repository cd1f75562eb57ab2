"""The project file: a zip of the photos' own files, the fills' pixels and a JSON manifest. See docs/project-file.md."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from twinfill.document.fill import Fill
from twinfill.document.job import FillLayer, FillSettings, Shot
from twinfill.document.state import State
from twinfill.document.steering import TiledSteering
from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import InputError
from twinfill.photo import atomic_write, shared_permissions

SUFFIX = ".twinfill"
FORMAT = "twinfill project"
VERSION = 2
MANIFEST = "project.json"
MAX_MANIFEST_BYTES = 8 << 20
MAX_BYTES = 8 << 30
"""Of all the members together, unpacked."""
MAX_PIXELS_IN_ALL = 2_000_000_000


def save_project(state: State, path: Path) -> None:
    photos = [shot.photo for shot in (state.job.target, *state.job.references)]
    check_pixels_in_all(path, [photo.size for photo in photos])
    with (
        atomic_write(path, permissions=shared_permissions(photos)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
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
        job = state.job
        return {
            "format": FORMAT,
            "version": VERSION,
            "shots": [self.shot(f"shots/{index}", shot) for index, shot in enumerate((job.target, *job.references))],
            "job": self.settings("job", FillSettings.of(job, TiledSteering())),
            "steered": self.settings("steered", state.settings) if state.steering else None,
            "filling": state.filling,
            "fill": state.fill and self.fill("fill", state.fill),
            "reopened": [self.layer(f"reopened/{index}", layer) for index, layer in enumerate(state.reopened)],
        }

    def shot(self, place: str, shot: Shot) -> dict[str, Any]:
        self._archive.writestr(f"{place}/photo", shot.photo.data, zipfile.ZIP_STORED)
        return {
            "name": shot.photo.name,
            "key": shot.key,
            "size": shot.photo.size,
            "exclude": self.mask(f"{place}/exclude", shot.exclude),
            "allow": self.mask(f"{place}/allow", shot.allow),
            "fills": [self.layer(f"{place}/fills/{index}", layer) for index, layer in enumerate(shot.layers)],
        }

    def layer(self, place: str, layer: FillLayer) -> dict[str, Any]:
        settings = layer.settings and self.settings(f"{place}/settings", layer.settings)
        return {**self.fill(place, layer.fill), "hidden": layer.hidden, "settings": settings}

    def settings(self, place: str, settings: FillSettings) -> dict[str, Any]:
        steering = settings.steering
        painted = {
            kind: {name: self.mask(f"{place}/{kind}/{i}", mask) for i, (name, mask) in enumerate(regions.items())}
            for kind, regions in (("not_here", steering.not_here), ("use_here", steering.use_here))
        }
        return {
            "hole": self.mask(f"{place}/hole", settings.hole),
            "feather": settings.feather,
            "swap": settings.swap,
            "mirror_axis": settings.mirror_axis,
            "direction": settings.direction,
            "families": sorted(settings.families),
            "pins": settings.pins,
            "steering": {
                "off": sorted(steering.off),
                "solo": steering.solo,
                "nudges": {name: vars(nudge) for name, nudge in steering.nudges.items()},
                "takes": list(steering.takes.items()),
                **painted,
            },
        }

    def fill(self, place: str, fill: Fill) -> dict[str, Any]:
        for name, stack in (("pixels", fill.pixels), ("alpha", fill.alpha)):
            if stack is not None:
                with self._archive.open(f"{place}/{name}", "w", force_zip64=True) as member:
                    for square in stack:
                        member.write(square.astype(stack.dtype.newbyteorder("<")).tobytes())
        hole = self.mask(f"{place}/hole", fill.hole)
        return {"kind": fill.kind, "hole": hole, "cells": list(fill.places), "unfilled_share": fill.unfilled_share}

    def mask(self, place: str, mask: TiledMask) -> list[tuple[int, int]]:
        cells = sorted(mask.cells)
        self._archive.writestr(place, b"".join(mask.cells[cell] for cell in cells))
        return cells
