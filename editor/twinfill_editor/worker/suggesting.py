"""Which other photos of a folder would serve as references: those taken near in time that also match."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from twinfill.align.matches import filter_by_neighbours, match_keypoints
from twinfill.align.sift import Keypoints, detect_keypoints
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import resize
from twinfill.photo import capture_time, read_thumbnail
from twinfill.progress import CancelToken
from twinfill_editor.worker.messages import Suggestion

MAX_SECONDS_APART = 600
MAX_CANDIDATES = 8
"""More finds a reference in a longer burst, and each costs a thumbnail and a match."""
MAX_SUGGESTIONS = 4
MIN_MATCHES = 25
MATCHING_SIDE, MAX_FEATURES = 512, 1500
"""Enough for shots from about one place. A fill matches harder, and may use a photo that is not suggested."""
THUMBNAIL_SIDE = 128


class Suggester:
    """For one folder. The next photo has nearly the same candidates, so their features are kept."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self._times: dict[Path, float | None] = {}
        self._describe = lru_cache(3 * MAX_CANDIDATES)(_describe)

    def suggest(self, index: int, token: CancelToken) -> list[Suggestion]:
        for path in self.paths[len(self._times) :]:
            token.check()
            self._times[path] = capture_time(path)
        own, found = self._describe(self.paths[index])[0], []
        for path, later in _candidates(self.paths, index, self._times):
            token.check()
            with suppress(InputError):
                keypoints, thumbnail = self._describe(path)
                matches = filter_by_neighbours(match_keypoints(own, keypoints, 1))
                found.append(Suggestion(path, thumbnail, len(matches), later))
        found.sort(key=lambda each: -each.matches)
        return [each for each in found if each.matches >= MIN_MATCHES][:MAX_SUGGESTIONS]


def _candidates(
    paths: Sequence[Path], index: int, times: Mapping[Path, float | None]
) -> list[tuple[Path, float | None]]:
    """The nearest in time, and then, of the photos that have no time, the nearest by name.

    Files that differ only in their suffix, as a RAW file and its JPEG do, are one shot.
    """
    own, ranked, stems = times[paths[index]], [], {paths[index].stem}
    for other, path in enumerate(paths):
        time = times[path]
        later = None if own is None or time is None else time - own
        if path.stem not in stems and abs(later or 0) <= MAX_SECONDS_APART:
            stems.add(path.stem)
            ranked.append(((math.inf if later is None else abs(later), abs(other - index)), path, later))
    return [(path, later) for _, path, later in sorted(ranked, key=lambda each: each[0])[:MAX_CANDIDATES]]


def _describe(path: Path) -> tuple[Keypoints, np.ndarray]:
    picture = read_thumbnail(path, MATCHING_SIDE)
    grey = cv2.equalizeHist(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
    box = Box.of(picture)
    thumbnail = resize(picture, box.scaled_size(box.scale_to(THUMBNAIL_SIDE)))
    return detect_keypoints(grey, np.ones(grey.shape, bool), np.eye(3), MAX_FEATURES), thumbnail
