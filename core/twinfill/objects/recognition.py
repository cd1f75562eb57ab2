"""The pretrained models' answers, each worked out once for a picture and kept."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from twinfill.imaging.boxes import Box, Image, Mask, Point
from twinfill.imaging.filters import resize
from twinfill.networks.pretrained import DETR, DINOV2, MODELS, SAM2, Detection, Embedding, ModelSpec, Pretrained
from twinfill.progress import NEVER_CANCELLED, CancelToken, Progress

Answer = TypeVar("Answer")

MAX_KEPT = 24
"""Answers, of at most 4 MB each."""
DETECTION_SIDE = 800
"""Longer finds smaller people, in a time that goes with its square."""
MIN_SCORE = 0.5
OUTLINE_SIDE = 512
WITHOUT = {
    DINOV2: "Without it, what you paint over may come back from a reference in which it has moved only a little.",
    DETR: "Without it, things are known only by how the shots differ, and part of a slow mover may be missed.",
    SAM2: "Without it, things are outlined by their boxes.",
}


class AnswerCache:
    """The latest answers. Pictures are known by their pixels, so it serves whatever array they come in."""

    def __init__(self) -> None:
        self._kept: dict[tuple, Any] = {}
        self._lock = threading.Lock()

    def recall(self, images: list[Image], question: tuple, work: Callable[[list[Image]], list[Answer]]) -> list[Answer]:
        """An answer for each image. `work` is given those that have none yet, all at once."""
        keys = [(*question, image.shape, fingerprint(image)) for image in images]
        with self._lock:
            answers = {key: self._kept[key] for key in keys if key in self._kept}
        if missing := {key: image for key, image in zip(keys, images, strict=True) if key not in answers}:
            answers.update(zip(missing, work(list(missing.values())), strict=True))
        with self._lock:
            older = [item for item in self._kept.items() if item[0] not in answers]
            self._kept = dict([*older, *answers.items()][-MAX_KEPT:])
        return [answers[key] for key in keys]


@dataclass(frozen=True, eq=False)
class Recogniser:
    """The models as one piece of work sees them."""

    models: Pretrained
    cache: AnswerCache = field(default_factory=AnswerCache)
    token: CancelToken = NEVER_CANCELLED
    progress: Progress | None = None
    """Of a download."""
    enabled: bool = True
    _missed: set[ModelSpec] = field(default_factory=set, init=False)

    def has(self, model: ModelSpec) -> bool:
        """It is fetched if that is allowed. If it stays missing, `notes` says so."""
        if not self.enabled:
            return False
        if not (is_available := self.models.available(model, self.token, self.progress)):
            self._missed.add(model)
        return is_available

    @property
    def notes(self) -> tuple[str, ...]:
        missing = (f"{self.models.missing_note([each])} {WITHOUT[each]}" for each in MODELS if each in self._missed)
        return tuple(filter(None, (*missing, self.models.device_note)))

    def patch_features(self, image: Image, patches: int) -> np.ndarray:
        return self.batch_features([image], patches)[0]

    def batch_features(self, images: list[Image], patches: int) -> list[np.ndarray]:
        self.token.check()
        return self.cache.recall(images, ("features", patches), lambda new: self.models.batch_features(new, patches))

    def detections(self, image: Image, side: int = DETECTION_SIDE) -> list[Detection]:
        return self._recall(image, ("detections", side), lambda: self.models.detect(image, side, MIN_SCORE))

    def outlines(self, image: Image, boxes: list[Box], side: int = OUTLINE_SIDE) -> list[Mask]:
        """Of what each box holds. Without SAM, the box itself."""
        if not boxes or not self.has(SAM2):
            return [_box_mask(box, image) for box in boxes]
        embedding = self._embedding(image, side)
        found = self._recall(image, ("outlines", side, *boxes), lambda: self.models.segment_boxes(embedding, boxes))
        return [found.mask(index) for index in range(len(boxes))]

    def outlines_at(self, image: Image, point: Point) -> list[Mask]:
        """What may be meant by a point: a part, a whole, and something between."""
        found = self.models.segment_points(self._embedding(image, OUTLINE_SIDE), [point])
        return [found.mask(index) for index in range(len(found))]

    def _embedding(self, image: Image, side: int) -> Embedding:
        return self._recall(image, ("embedding", side), lambda: self.models.embed(image, side))

    def _recall(self, image: Image, question: tuple, work: Callable[[], Answer]) -> Answer:
        self.token.check()
        return self.cache.recall([image], question, lambda _: [work()])[0]


def fingerprint(image: Image) -> bytes:
    """Of as much detail as any model sees."""
    box = Box.of(image)
    small = resize(image, box.scaled_size(min(1066 / max(box.size), 1)))
    return hashlib.sha256(np.ascontiguousarray(small).data).digest()


def _box_mask(box: Box, image: Image) -> Mask:
    mask = np.zeros(image.shape[:2], bool)
    mask[box.slices] = True
    return mask
