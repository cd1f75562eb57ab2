"""Other people's models: where they are kept, and running them. Torch is imported only when one is first run."""

from twinfill.networks.pretrained.outputs import Detection, Embedding, Outlines
from twinfill.networks.pretrained.running import Pretrained
from twinfill.networks.pretrained.store import (
    DETR,
    DINOV2,
    MODELS,
    SAM2,
    DownloadError,
    ModelMissing,
    ModelSpec,
    ModelStore,
)

__all__ = [
    "DETR",
    "DINOV2",
    "MODELS",
    "SAM2",
    "Detection",
    "DownloadError",
    "Embedding",
    "ModelMissing",
    "ModelSpec",
    "ModelStore",
    "Outlines",
    "Pretrained",
]
