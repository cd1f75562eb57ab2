import cv2
import numpy as np

from tests.editor.shots import MIDDLE, write
from tests.editor.user import ALT
from twinfill.document.tiled_mask import TiledMask
from twinfill.networks.pretrained import Outlines
from twinfill_editor.worker import service
from twinfill_editor.worker.service import Service


class FlatColourModels:
    """Answers as SAM 2 does, but its object is whatever has the colour that was clicked."""

    def __init__(self, *_, **__):
        pass

    def embed(self, image, side):
        return image.astype(np.float32)

    def segment_points(self, image, points, box=None):
        x, y = np.mean(points or np.reshape(box, (2, 2)), axis=0).astype(int)
        likeness = 6 - np.abs(image - image[y, x]).max(-1)
        return Outlines(None, np.stack([np.ones_like(likeness), likeness]), np.ones(2))


class EngineInThisProcess:
    pid = None

    def __init__(self):
        self._service = Service()

    def call(self, task, method, *arguments):
        return method(self._service, task, *arguments)


def test_a_click_selects_an_object_with_a_margin_and_another_adds_its_shadow(arrive, shots, monkeypatch):
    monkeypatch.setattr(service, "Pretrained", FlatColourModels)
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
    opened.answers = ["Not Now", "Download", "Choose a Folder…", tmp_path]
    (tmp_path / "config.json").write_text('{"model_type": "sam2"}')
    (tmp_path / "model.safetensors").touch()
    opened.click(MIDDLE)
    assert opened.questions == ["Download the Models?"] and not opened.message
    opened.click(MIDDLE)
    assert "could not be downloaded" in opened.message
    opened.click(MIDDLE)
    assert "holds no usable SAM 2 model" in opened.message and not opened.hole.any()
