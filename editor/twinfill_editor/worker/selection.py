"""Selecting an object with SAM 2, from a click or a box."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box, Point, Size, Tile
from twinfill.imaging.filters import resize
from twinfill.networks.pretrained import Embedding, Pretrained
from twinfill.photo import Photo, for_display
from twinfill_editor.worker.channel import TaskContext

SCORE_SLACK = 0.25
"""A click fits a part as well as the whole. People remove whole things, so the largest likely answer wins."""
MAX_COVER = 0.4
"""An answer that covers more of the view than this is the background."""
SPECK = 0.03
"""Pieces and gaps smaller than this share of the object are noise."""
MAX_REUSED_AREA = 4
"""Zoom in by more than this, and a new embedding is worth its seconds for a finer outline."""
SIDE = 1024


@dataclass(frozen=True)
class Prompt:
    points: tuple[Point, ...]
    """One click, or two opposite corners of a box."""
    visible: Box
    """What the user sees. The model's answer is coarse, so it looks only near this."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The outlines that a prompt may mean, from the smallest to the largest."""

    box: Box
    logits: np.ndarray
    """(outlines, height, width), stretched over `box`, and positive inside."""
    likeliest: int

    def contours(self) -> list[np.ndarray]:
        """Of the likeliest, in the photo's pixels."""
        inside = (self.logits[self.likeliest] > 0).view(np.uint8)
        scale = np.divide(self.box.size, inside.shape[::-1])
        found = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        return [(each[:, 0] + 0.5) * scale + self.box[:2] - 0.5 for each in found]

    def mask(self, index: int, size: Size, margin: int) -> TiledMask:
        inside = cv2.resize(self.logits[index], self.box.size, interpolation=cv2.INTER_LINEAR) > 0
        return TiledMask.of_tile(size, Tile(self.box, inside)).dilated(margin)


class Selector:
    """Keeps the embedding of what the user last looked at, in the target and in a reference."""

    def __init__(self) -> None:
        self._seen: deque[tuple[np.ndarray, Box, Embedding]] = deque(maxlen=2)

    def select(self, models: Pretrained, photo: Photo, prompt: Prompt, task: TaskContext) -> Selection:
        box, embedding = self._embedded(models, photo, prompt.visible, task)
        task.token.check()
        points = (np.array(prompt.points) - box[:2]) / box.size * SIDE
        if len(points) == 1:
            outlines = models.segment_points(embedding, points.tolist())
        else:
            outlines = models.segment_points(embedding, [], box=Box(*points.min(0).round(), *points.max(0).round()))
        cover = (outlines.logits > 0).mean((1, 2))
        order = np.argsort(cover)
        cover, scores = cover[order], outlines.scores[order]
        likely = np.flatnonzero((scores >= scores.max() - SCORE_SLACK) & (cover < MAX_COVER))
        logits = np.stack([_without_specks(outlines.logits[index]) for index in order])
        return Selection(box, logits, int(likely[-1] if likely.size else scores.argmax()))

    def _embedded(self, models: Pretrained, photo: Photo, visible: Box, task: TaskContext) -> tuple[Box, Embedding]:
        wanted = visible.grown(max(visible.size) // 4).clipped(Box.of(photo.pixels))
        for pixels, box, embedding in reversed(self._seen):
            if pixels is photo.pixels and visible.clipped(box) == visible and box.area <= MAX_REUSED_AREA * wanted.area:
                return box, embedding
        task.progress("Looking at the photo", 0.3)
        embedding = models.embed(for_display(resize(photo.pixels[wanted.slices], (SIDE, SIDE)), photo), SIDE)
        self._seen.append((photo.pixels, wanted, embedding))
        return wanted, embedding


def _without_specks(logits: np.ndarray) -> np.ndarray:
    """Drop stray pieces, and close pinholes, through which the object would stay in the photo."""
    from twinfill.objects.matting import without_specks  # The window has no use for it.

    inside = logits > 0
    return np.where(without_specks(inside, SPECK * inside.sum()) == inside, logits, -logits)
