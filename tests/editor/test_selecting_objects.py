from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tests.editor.shots import MIDDLE, write
from tests.editor.user import ALT
from tests.editor.worker_calls import EngineInThisProcess
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box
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


def test_an_object_is_previewed_selected_with_a_margin_and_resized(arrive, shots, monkeypatch):
    monkeypatch.setattr(service, "Pretrained", FlatColourModels)
    monkeypatch.setattr(Service, "_engine", lambda self, config: SimpleNamespace(device="cpu"))
    shadow = cv2.ellipse(np.zeros(shots.thing.shape, np.uint8), (200, 130), (30, 10), 0, 0, 360, 1, -1) > 0
    user = arrive(process=EngineInThisProcess())
    user.drop(write(shots.target, shots.pixels * ~shadow[..., None]))
    user.press("W")
    plain = user.screen()
    user.move(MIDDLE)
    user.settle()
    rows, columns = np.nonzero((user.screen() != plain).any(-1))
    outline = user.pane.viewport.rect_of(Box.around(shots.thing)).getCoords()
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == pytest.approx(outline, abs=5)
    user.click(MIDDLE)
    thing = TiledMask.of(shots.thing)
    assert user.hole[thing.dilated(1).to_array()].all() and not user.hole[~thing.dilated(4).to_array()].any()
    user.click_on(user.window.top_bar.larger)
    assert user.hole.all()
    user.press("[")
    assert user.hole.mean() < 0.1 and not user.window.top_bar.smaller.isEnabled()
    user.drag((165, 115), (235, 145))
    assert user.hole[shadow | shots.thing].all()
    user.click(MIDDLE, keys=ALT)
    assert user.hole[shadow].all() and not user.hole[shots.thing].any()

    user.press("Ctrl+D")
    user.drop(write(shots.reference, shots.pixels))
    user.press("C")
    user.click(MIDDLE, pane=user.window.canvas.reference)
    assert user.state.job.references[0].exclude.to_array()[shots.thing].all() and not user.hole.any()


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
