"""SAM 2 (Ravi et al., 2024), through transformers."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from twinfill.imaging.boxes import Box, Image, Point
from twinfill.networks.pretrained.outputs import Embedding, Outlines
from twinfill.networks.pretrained.store import CONFIG, SAM2
from twinfill.networks.pretrained.tensors import as_array, mixed_precision, normalised

BOXES_AT_ONCE = 8
"""The decoder copies the embedding for each box, so more take more memory and are no quicker."""


def load(folder: Path, device: str, side: int) -> Any:
    model_type = json.loads((folder / CONFIG).read_bytes())["model_type"]
    if not model_type.startswith(SAM2.model_type):
        raise ValueError(f"it is a {model_type} model")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config: Any = transformers.Sam2Config.from_pretrained(folder)
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    loaded: Any = transformers.Sam2Model.from_pretrained(
        folder, config=config, use_safetensors=True, output_loading_info=True
    )
    network, found = loaded
    if found["missing_keys"]:
        raise ValueError("some of its weights are missing")
    return network.to(device).eval()


def embed(network: Any, image: Image, side: int) -> Embedding:
    with mixed_precision(network.device):
        features = network.get_image_embeddings(normalised(image, (side, side), network.device))
    return Embedding(Box.of(image).size, side, [level.float() for level in features])


def segment_points(
    network: Any, embedding: Embedding, points: Sequence[Point], inside: Sequence[bool], box: Box | None
) -> Outlines:
    prompts = {}
    if len(points):
        prompts["input_points"] = _in_square(np.array(points) + 0.5, embedding)[None, None]
        prompts["input_labels"] = torch.tensor(list(map(int, inside)))[None, None]
    if box is not None:
        prompts["input_boxes"] = _in_square(np.reshape(box, (2, 2)), embedding).reshape(1, 1, 4)
    return Outlines(embedding.size, *_decode(network, embedding, prompts, candidates=True))


def segment_boxes(network: Any, embedding: Embedding, boxes: Sequence[Box]) -> Outlines:
    logits = np.empty((len(boxes), embedding.side // 4, embedding.side // 4), np.float32)
    scores = np.empty(len(boxes), np.float32)
    for start in range(0, len(boxes), BOXES_AT_ONCE):
        batch = slice(start, start + BOXES_AT_ONCE)
        corners = _in_square(np.reshape(boxes[batch], (-1, 2)), embedding).reshape(1, -1, 4)
        logits[batch], scores[batch] = _decode(network, embedding, {"input_boxes": corners}, candidates=False)
    return Outlines(embedding.size, logits, scores)


def _in_square(places: np.ndarray, embedding: Embedding) -> Tensor:
    """From distances to the image's corner, to the pixels of the square that the model saw."""
    return torch.tensor(places / embedding.size * embedding.side - 0.5, dtype=torch.float32)


def _decode(
    network: Any, embedding: Embedding, prompts: dict[str, Tensor], candidates: bool
) -> tuple[np.ndarray, np.ndarray]:
    device = network.device
    answer = network(
        image_embeddings=[level.to(device) for level in embedding.features],
        multimask_output=candidates,
        **{name: prompt.to(device) for name, prompt in prompts.items()},
    )
    return as_array(answer.pred_masks[0].flatten(0, 1)), as_array(answer.iou_scores.flatten())
