"""Which models Twinfill uses, and where their files are."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from twinfill.errors import InputError
from twinfill.progress import NEVER_CANCELLED, CancelToken, Progress

CONFIG, WEIGHTS = "config.json", "model.safetensors"
FOLDER_VARIABLE = "TWINFILL_MODELS"


@dataclass(frozen=True)
class ModelSpec:
    title: str
    purpose: str
    """Completes "It is used to ..."."""
    repository: str
    revision: str
    model_type: str
    """How `model_type` starts in its configuration."""
    megabytes: int

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


DINOV2 = ModelSpec(
    "DINOv2",
    "recognise the same thing in other shots",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "dinov2",
    88,
)
DETR = ModelSpec(
    "DETR",
    "find people, vehicles and animals",
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "detr",
    167,
)
SAM2 = ModelSpec(
    "SAM 2", "outline objects", "facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5", "sam2", 156
)
MODELS = (DINOV2, DETR, SAM2)


class ModelMissing(InputError):
    """Work cannot go on without these models."""

    def __init__(self, specs: Iterable[ModelSpec]) -> None:
        self.specs = tuple(specs)
        super().__init__(self.specs)

    def __str__(self) -> str:
        return " ".join(
            f"The {spec.title} model ({spec.megabytes} MB), used to {spec.purpose}, has not been downloaded."
            for spec in self.specs
        )


class DownloadError(InputError):
    """A model could not be fetched."""


@dataclass(frozen=True)
class ModelStore:
    """The model hub's cache, or a folder of the user's. Only `fetch` uses the network."""

    folder: str | Path | None = None
    """Holds a folder named after each model, or one model's files. None means $TWINFILL_MODELS, or else the cache."""

    def locate(self, spec: ModelSpec) -> Path | None:
        """The folder that holds the model's two files, if there is one."""
        if chosen := self._chosen:
            places = [chosen / spec.name, *([chosen] if _model_type(chosen).startswith(spec.model_type) else [])]
        else:
            from huggingface_hub import try_to_load_from_cache

            cached = try_to_load_from_cache(spec.repository, CONFIG, revision=spec.revision)
            places = [Path(cached).parent] if isinstance(cached, str) else []
        return next((place for place in places if (place / CONFIG).is_file() and (place / WEIGHTS).is_file()), None)

    def missing(self, specs: Iterable[ModelSpec] = MODELS) -> list[ModelSpec]:
        return [spec for spec in specs if self.locate(spec) is None]

    def fetch(
        self,
        specs: Iterable[ModelSpec] = MODELS,
        progress: Progress | None = None,
        token: CancelToken = NEVER_CANCELLED,
    ) -> None:
        """Download those that are missing. Raises `DownloadError` or `Cancelled`."""
        from twinfill.networks.pretrained.download import download

        wanted = self.missing(specs)
        total, done = sum(spec.megabytes for spec in wanted), 0
        for spec in wanted:
            into = self._chosen / spec.name if self._chosen else None
            try:
                for megabytes in download(spec.repository, spec.revision, (CONFIG, WEIGHTS), into, token):
                    if progress:
                        progress(f"Downloading {spec.title}", min((done + megabytes) / total, 1))
            except OSError as error:
                raise DownloadError(f"{spec.repository}: could not be downloaded ({first_line(error)})") from error
            done += spec.megabytes

    @property
    def _chosen(self) -> Path | None:
        folder = self.folder or os.environ.get(FOLDER_VARIABLE)
        return Path(folder).expanduser() if folder else None


def first_line(error: BaseException) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0]


def _model_type(folder: Path) -> str:
    try:
        return str(json.loads((folder / CONFIG).read_bytes())["model_type"])
    except (OSError, ValueError, LookupError, TypeError):
        return ""
