"""Selecting an object with SAM 2, from a click or a box."""

import importlib.util
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from twinfill.document.tiled_mask import TiledMask
from twinfill.errors import Cancelled, InputError
from twinfill.imaging.boxes import Box, Point, Tile
from twinfill.imaging.filters import resize
from twinfill.imaging.pixels import as_float
from twinfill.photo import Photo, for_display
from twinfill_editor.worker.channel import EngineError, TaskContext

MODEL = "facebook/sam2.1-hiera-tiny"
MODEL_FILES = ("config.json", "model.safetensors")
MODEL_MEGABYTES = 150
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
SCORE_SLACK = 0.25
"""A click fits a part as well as the whole. People remove whole things, so the largest likely answer wins."""
MAX_COVER = 0.4
"""An answer that covers more of the view than this is the background."""
SPECK = 0.03
"""Pieces and gaps smaller than this share of the object are noise."""
MAX_REUSED_AREA = 4


class ModelMissing(EngineError):
    """The model has not been downloaded, which needs the user's consent."""


@dataclass(frozen=True)
class Prompt:
    points: tuple[Point, ...]
    """One click, or two opposite corners of a box."""
    view: Box
    """What the user sees. The model's answer is coarse, so it looks only near this."""
    margin: int
    """By how many pixels to grow the selection."""


class ObjectFinder:
    def __init__(self, source: str, device: str) -> None:
        """`source` is a folder, or `MODEL`."""
        self.source, self.device = source, device
        self._model = _load_model(source).to(device).eval()
        self._side = self._model.config.prompt_encoder_config.image_size
        self._seen: tuple[np.ndarray, Box, Any] | None = None

    def select(self, photo: Photo, prompt: Prompt, task: TaskContext) -> TiledMask:
        import torch

        with torch.inference_mode():
            task.progress("Looking at the photo", 0.3)
            box, embeddings = self._embedded(photo, prompt.view)
            task.token.check()
            task.progress("Selecting the object", 0.9)
            points = torch.tensor((np.array(prompt.points) - box[:2]) / box.size * self._side).float().to(self.device)
            if len(points) == 1:
                asked = {"input_points": points[None, None]}
            else:
                asked = {"input_boxes": torch.cat([points.amin(0), points.amax(0)])[None, None]}
            answer = self._model(image_embeddings=embeddings, multimask_output=len(points) == 1, **asked)
        logits = _likeliest(answer.pred_masks[0, 0].cpu().numpy(), answer.iou_scores[0, 0].cpu().numpy())
        mask = cv2.resize(_without_specks(logits), box.size, interpolation=cv2.INTER_LINEAR) > 0
        return TiledMask.of_tile(photo.size, Tile(box, mask)).dilated(prompt.margin)

    def _embedded(self, photo: Photo, view: Box) -> tuple[Box, Any]:
        import torch

        wanted = view.grown(max(view.size) // 4).clipped(Box.of(photo.pixels))
        if self._seen is not None:
            pixels, box, embeddings = self._seen
            if pixels is photo.pixels and view.clipped(box) == view and box.area <= MAX_REUSED_AREA * wanted.area:
                return box, embeddings
        small = as_float(for_display(resize(photo.pixels[wanted.slices], (self._side, self._side)), photo))
        picture = torch.from_numpy((small - MEAN) / DEVIATION).permute(2, 0, 1)[None].to(self.device)
        self._seen = photo.pixels, wanted, self._model.get_image_embeddings(picture)
        return self._seen[1:]


def download_model(task: TaskContext) -> None:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            task.token.check()
            task.progress("Downloading the selection model", self.n / (self.total or MODEL_MEGABYTES << 20))

    try:
        for name in MODEL_FILES:
            hf_hub_download(MODEL, name, tqdm_class=Reporter)
    except Cancelled:
        raise
    except Exception as error:
        raise InputError(f"{MODEL}: could not be downloaded ({_first_line(error)})") from error


def _load_model(source: str) -> Any:
    if importlib.util.find_spec("transformers") is None:
        raise InputError("Selecting objects needs an optional extra. Install it with: pip install 'twinfill[select]'")
    from huggingface_hub import try_to_load_from_cache

    folder = Path(source)
    if source == MODEL:
        cached = [try_to_load_from_cache(MODEL, name) for name in MODEL_FILES]
        if not all(isinstance(path, str) for path in cached):
            raise ModelMissing
        folder = Path(str(cached[0])).parent
    try:
        return _read_model(folder)
    except Exception as error:
        raise InputError(f"{source}: holds no usable SAM 2 model ({_first_line(error)})") from error


def _read_model(folder: Path) -> Any:
    settings = json.loads((folder / "config.json").read_bytes())
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not settings["model_type"].startswith("sam2"):
        raise ValueError(f"it is a {settings['model_type']} model")
    loaded: Any = transformers.Sam2Model.from_pretrained(folder, use_safetensors=True, output_loading_info=True)
    model, found = loaded
    if found["missing_keys"]:
        raise ValueError("some of its weights are missing")
    return model


def _likeliest(logits: np.ndarray, scores: np.ndarray) -> np.ndarray:
    cover = (logits > 0).mean((1, 2))
    likely = (scores >= scores.max() - SCORE_SLACK) & (cover < MAX_COVER)
    return logits[np.argmax(np.where(likely, cover, -1)) if likely.any() else np.argmax(scores)]


def _without_specks(logits: np.ndarray) -> np.ndarray:
    """Drop stray pieces, and close pinholes, through which the object would stay in the photo."""
    logits = logits.copy()
    object_area = np.count_nonzero(logits > 0)
    for sign in (1, -1):
        _, labels, statistics, _ = cv2.connectedComponentsWithStats((sign * logits > 0).view(np.uint8))
        specks = statistics[:, cv2.CC_STAT_AREA] < SPECK * object_area
        specks[0] = False
        logits[specks[labels]] *= -1
    return logits


def _first_line(error: Exception) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0]
