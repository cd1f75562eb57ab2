"""Running the pretrained models on images."""

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Image, Point
from twinfill.networks.pretrained.outputs import Detection, Embedding, Outlines
from twinfill.networks.pretrained.store import (
    DETR,
    DINOV2,
    SAM2,
    DownloadError,
    ModelMissing,
    ModelSpec,
    ModelStore,
    first_line,
)
from twinfill.progress import NEVER_CANCELLED, CancelToken, Progress

Answer = TypeVar("Answer")

log = logging.getLogger(__name__)

_unreachable: set[ModelStore] = set()
"""Stores for which a download has failed. Offline, only the first fill of a process waits to find that out."""
_failed_devices: dict[str, str] = {}
"""GPUs that have failed in this process, each with a sentence that says so."""
_fetching, _loading = threading.Lock(), threading.Lock()


@dataclass(frozen=True)
class Pretrained:
    """A cheap handle on the models. Running one that is missing raises `ModelMissing`."""

    store: ModelStore = field(default_factory=ModelStore)
    device: str = "cpu"
    download: bool = False
    """Whether `available` may fetch a model. It logs a warning that names it."""

    @property
    def device_note(self) -> str:
        """Says that the GPU has failed, so that the models run on the CPU. Empty while all is well."""
        return _failed_devices.get(self.device, "")

    def available(
        self, spec: ModelSpec, token: CancelToken = NEVER_CANCELLED, progress: Progress | None = None
    ) -> bool:
        with _fetching:
            if self.download and self.store not in _unreachable and self.store.missing([spec]):
                log.warning(
                    "Fetching %s (%d MB), to %s. This is done once.", spec.repository, spec.megabytes, spec.purpose
                )
                try:
                    self.store.fetch([spec], progress, token)
                except DownloadError as error:
                    _unreachable.add(self.store)
                    log.warning("%s", error)
        return not self.store.missing([spec])

    def missing_note(self, specs: Iterable[ModelSpec]) -> str:
        """A sentence for each of these that is missing."""
        return str(ModelMissing(self.store.missing(specs)))

    def patch_features(self, image: Image, patches: int = 700) -> np.ndarray:
        """DINOv2's last layer, as (rows, columns, 384) unit vectors on a grid that stretches over the whole image."""
        return self.batch_features([image], patches)[0]

    def batch_features(self, images: Sequence[Image], patches: int) -> list[np.ndarray]:
        """`patch_features` of images of any shapes, in one pass."""
        from twinfill.networks.pretrained import dinov2

        return self._run(DINOV2, dinov2.load, lambda network: dinov2.patch_features(network, images, patches))

    def detect(self, image: Image, side: int = 1066, min_score: float = 0.5) -> list[Detection]:
        """DETR's boxes, the surest first. The image is scaled until its longer side is `side`."""
        from twinfill.networks.pretrained import detr

        return self._run(DETR, detr.load, lambda network: detr.detect(network, image, side, min_score))

    def embed(self, image: Image, side: int = 1024) -> Embedding:
        """`side` is a multiple of 256. SAM learned at 1024; 512 is five times as quick, and serves for a close crop."""
        from twinfill.networks.pretrained import sam

        return self._run(SAM2, sam.load, lambda network: sam.embed(network, image, side), side)

    def segment_points(
        self,
        embedding: Embedding,
        points: Sequence[Point],
        inside: Sequence[bool] | None = None,
        box: Box | None = None,
    ) -> Outlines:
        """Three candidates for one object. `inside` says which points are on it; by default all are."""
        from twinfill.networks.pretrained import sam

        labels = [True] * len(points) if inside is None else inside
        return self._run(
            SAM2, sam.load, lambda network: sam.segment_points(network, embedding, points, labels, box), embedding.side
        )

    def segment_boxes(self, embedding: Embedding, boxes: Sequence[Box]) -> Outlines:
        """One outline for each box."""
        from twinfill.networks.pretrained import sam

        return self._run(SAM2, sam.load, lambda network: sam.segment_boxes(network, embedding, boxes), embedding.side)

    def _run(self, spec: ModelSpec, load: Callable[..., Any], work: Callable[[Any], Answer], *options: int) -> Answer:
        import torch

        from twinfill.networks.device import GPU_LOCK

        folder = self.store.locate(spec)
        if folder is None:
            raise ModelMissing([spec])

        def run_on(device: str) -> Answer:
            with _loading:
                network = _network(spec, load, folder, device, *options)
            with torch.inference_mode():
                return work(network)

        if self.device == "cpu" or self.device_note:
            return run_on("cpu")
        try:
            with GPU_LOCK:
                return run_on(self.device)
        except Exception as error:  # Backends raise all kinds. One that the CPU raises too is not the GPU's fault.
            note = f"{spec.title} failed on the GPU ({first_line(error)}), so the pretrained models run on the CPU."
        answer = run_on("cpu")
        _failed_devices[self.device] = note
        log.warning("%s", note)
        return answer


def _network(spec: ModelSpec, load: Callable[..., Any], folder: Path, device: str, *options: int) -> Any:
    """On the CPU, DINOv2 and DETR are only their mapped files. Dropping them gives that memory back."""
    try:
        return (load if device == "cpu" and spec != SAM2 else partial(_kept, load))(folder, device, *options)
    except Exception as error:
        if device != "cpu":  # The CPU will show whether the files are at fault.
            raise
        raise InputError(f"{folder}: holds no usable {spec.title} model ({first_line(error)})") from error


@cache
def _kept(load: Callable[..., Any], *arguments: Any) -> Any:
    return load(*arguments)
