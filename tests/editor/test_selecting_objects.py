from types import SimpleNamespace

import cv2
import numpy as np
import torch

from tests.editor.shots import MIDDLE, write
from tests.editor.user import ALT
from twinfill.document.tiled_mask import TiledMask
from twinfill_editor.worker import selection
from twinfill_editor.worker.service import Service


class FlatColourModel(torch.nn.Module):
    """Answers as SAM 2 does, but its object is whatever has the colour that was clicked."""

    config = SimpleNamespace(prompt_encoder_config=SimpleNamespace(image_size=512))

    def get_image_embeddings(self, picture):
        return picture[0]

    def forward(self, image_embeddings, multimask_output, input_points=None, input_boxes=None):
        x, y = (input_boxes if input_points is None else input_points).reshape(-1, 2).mean(0).long()
        likeness = 0.1 - (image_embeddings - image_embeddings[:, y, x, None, None]).abs().amax(0)
        everything = torch.ones_like(likeness)
        return SimpleNamespace(
            pred_masks=torch.stack([everything, likeness])[None, None], iou_scores=torch.ones(1, 1, 2)
        )


class EngineInThisProcess:
    def __init__(self):
        self._service = Service()

    def call(self, task, method, *arguments):
        return method(self._service, task, *arguments)


def test_a_click_selects_an_object_with_a_margin_and_another_adds_its_shadow(arrive, shots, monkeypatch):
    monkeypatch.setattr(selection, "_load_model", lambda source: FlatColourModel())
    shadow = cv2.ellipse(np.zeros(shots.thing.shape, np.uint8), (200, 130), (30, 10), 0, 0, 360, 1, -1) > 0
    user = arrive(process=EngineInThisProcess())
    user.drop(write(shots.target, shots.pixels * ~shadow[..., None]))
    user.press("W")
    user.click(MIDDLE)
    thing = TiledMask.of(shots.thing)
    assert user.hole[thing.dilated(1).to_array()].all() and not user.hole[~thing.dilated(4).to_array()].any()
    user.drag((165, 115), (235, 145))
    assert user.hole[shadow | shots.thing].all()
    user.click(MIDDLE, keys=ALT)
    assert user.hole[shadow].all() and not user.hole[shots.thing].any()


def test_the_model_is_fetched_only_with_consent_and_failures_are_messages(opened, tmp_path):
    opened.press("W")
    opened.answers = ["Cancel", "Download", "Choose a Folder…", tmp_path]
    opened.click(MIDDLE)
    assert opened.questions == ["Download the Selection Model?"] and not opened.message
    opened.click(MIDDLE)
    assert "could not be downloaded" in opened.message
    opened.click(MIDDLE)
    assert "holds no usable SAM 2 model" in opened.message and not opened.hole.any()
