"""Finding overlapping photos to train on: each folder of photos is a scene, and so is each stretch of a video."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image
from twinfill.imaging.frames import Frame
from twinfill.photo import OPEN_SUFFIXES, read_photo

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm")
FRAMES_APART = 15
STRETCH = 120
"""A video gives one scene in this many frames."""
MAX_PHOTOS = 4
PHOTO_PIXELS = 400_000
VALIDATION_ONE_IN = 10


@dataclass(frozen=True)
class Scene:
    name: str
    group: str
    """Scenes of one place share a group, which is trained on or validated on as a whole."""
    files: tuple[Path, ...]
    frames: tuple[int, ...] = ()
    """If the one file is a video."""

    @property
    def split(self) -> str:
        return "train" if zlib.crc32(self.group.encode()) % VALIDATION_ONE_IN else "validation"

    def photos(self) -> list[Image]:
        photos = self._video_frames() if self.frames else [read_photo(file).pixels for file in self.files]
        return [Frame.fitting(Box.of(photo), PHOTO_PIXELS).image(photo) for photo in photos]

    def _video_frames(self) -> list[Image]:
        video, photos = cv2.VideoCapture(str(self.files[0])), []
        for frame in self.frames:
            video.set(cv2.CAP_PROP_POS_FRAMES, frame)
            found, picture = video.read()
            if found:
                photos.append(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        return photos


def find_scenes(root: Path) -> list[Scene]:
    if not root.is_dir():
        raise InputError(f"{root}: not a folder")
    groups, scenes = _read_groups(root.resolve()), []
    for folder in [root, *sorted(path for path in root.rglob("*") if path.is_dir())]:
        name = folder.relative_to(root).as_posix()
        files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
        photos = [file for file in files if file.suffix.lower() in OPEN_SUFFIXES]
        group = groups.get(folder.resolve(), name)
        for start in range(0, len(photos) - 1, MAX_PHOTOS):
            scenes.append(Scene(f"{name}/{start}", group, tuple(photos[start : start + MAX_PHOTOS])))
        for video in (file for file in files if file.suffix.lower() in VIDEO_SUFFIXES):
            clip, count = f"{name}/{video.name}", int(cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT))
            for start in range(0, count - FRAMES_APART, STRETCH):
                frames = tuple(range(start, count, FRAMES_APART)[:3])
                scenes.append(Scene(f"{clip}/{start}", groups.get(video.resolve(), clip), (video,), frames))
    if not scenes:
        raise InputError(f"{root}: holds no folder with two or more photos, and no video")
    return scenes


def _read_groups(root: Path) -> dict[Path, str]:
    """From a SOURCES.json in the folder or its parent: {"path/from/there": {"group": "name"}}."""
    groups: dict[Path, str] = {}
    for file in (root.parent / "SOURCES.json", root / "SOURCES.json"):
        if file.is_file():
            try:
                entries = json.loads(file.read_bytes()).items()
                named = {path: entry["group"] for path, entry in entries if entry.get("group")}
                groups |= {(file.parent / path).resolve(): str(group).strip() for path, group in named.items()}
            except (ValueError, AttributeError, TypeError) as error:
                raise InputError(f"{file}: not a JSON object of paths and their groups ({error})") from error
    return groups
