"""Getting a job ready to travel to the engine's process."""

import threading
from dataclasses import replace
from typing import Any

from twinfill.document.fill import Fill, lay_fills
from twinfill.document.job import FillJob, Shot
from twinfill.imaging.boxes import Box
from twinfill.photo import Photo
from twinfill_editor.worker.sharing import shared_photo


class JobPacker:
    """The engine needs neither files nor history: only each photo as it now looks, which it reads in place."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: tuple[Photo, tuple[Fill, ...], Photo] | None = None

    def pack(self, value: object) -> Any:
        if isinstance(value, Shot):
            return replace(value, photo=self._photo(value), layers=())
        if isinstance(value, FillJob):
            references = tuple(replace(shot, photo=shot.photo.without_file(), layers=()) for shot in value.references)
            return replace(value, target=self.pack(value.target), references=references)
        return value

    def _photo(self, target: Shot) -> Photo:
        """With its applied fills."""
        with self._lock:
            if not target.fills:
                self._latest = None
                return target.photo.without_file()
            if self._latest is None or self._latest[:2] != (target.photo, target.fills):
                self._latest = None
                photo = shared_photo(target.photo.without_file())
                lay_fills(target.fills, Box.of(photo.pixels), photo)
                self._latest = target.photo, target.fills, photo
            return self._latest[2]
