"""Exports are written in the engine's process: some encoders hold the interpreter, or end it when they fail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from twinfill.document.fill import Fill, as_layers, as_patches
from twinfill.document.state import State
from twinfill.photo import HiddenLayer, Photo, export_losses, export_photo, shared_permissions
from twinfill.photo.formats import PSD


@dataclass(frozen=True)
class ExportOptions:
    quality: int | None = None
    strip: bool = False
    fill_only: bool = False
    references: bool = False
    """Whether a PSD has them too, aligned, as hidden layers."""


@dataclass(frozen=True, eq=False)
class ExportJob:
    photo: Photo
    data: np.ndarray
    """The photo's file, apart from it and as an array, so that it travels in pieces."""
    fills: tuple[Fill, ...]
    permissions: int

    @classmethod
    def of(cls, state: State) -> "ExportJob":
        photo = state.job.target.photo
        permissions = shared_permissions(shot.photo for shot in (state.job.target, *state.job.references))
        return cls(replace(photo, data=b""), np.frombuffer(photo.data, np.uint8), state.fills, permissions)

    def write(self, path: Path, options: ExportOptions, hidden: Sequence[HiddenLayer] = ()) -> list[str]:
        photo = replace(self.photo, data=self.data.tobytes())
        patches = as_layers(photo, self.fills) if path.suffix.lower() in PSD.suffixes else as_patches(self.fills)
        return export_photo(
            photo,
            patches,
            path,
            strip_metadata=options.strip,
            quality=options.quality,
            fill_only=options.fill_only,
            hidden_layers=hidden,
            permissions=self.permissions,
        )


def losses(state: State, path: Path, options: ExportOptions) -> list[str]:
    """What the written file will lack."""
    return export_losses(
        state.job.target.photo,
        path,
        patches=as_patches(state.fills),
        strip_metadata=options.strip,
        quality=options.quality,
        fill_only=options.fill_only,
    )
