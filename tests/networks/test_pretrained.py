"""The real models, fetched if need be, against transformers' own versions."""

import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from twinfill.errors import InputError
from twinfill.imaging.boxes import Box
from twinfill.networks.pretrained import DETR, DINOV2, SAM2, ModelMissing, ModelStore, Pretrained, detr, running
from twinfill.networks.pretrained.tensors import normalised

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def models():
    ModelStore().fetch()
    return Pretrained()


@pytest.fixture(scope="module")
def shapes():
    """A picture, and the masks of the disc and the bar in it."""
    picture = cv2.resize(np.random.default_rng(0).integers(150, 200, (7, 10, 3), np.uint8), (280, 196))
    disc = cv2.circle(np.zeros((196, 280), np.uint8), (70, 90), 40, 1, -1) > 0
    bar = cv2.rectangle(np.zeros((196, 280), np.uint8), (170, 40), (230, 160), 1, -1) > 0
    picture[disc], picture[bar] = (200, 30, 30), (20, 60, 160)
    return picture, disc, bar


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def test_patch_features_are_those_of_transformers(models, shapes):
    from transformers import Dinov2Model

    with torch.inference_mode():
        theirs = Dinov2Model.from_pretrained(models.store.locate(DINOV2))(normalised(shapes[0], (280, 196), CPU))
    expected = torch.nn.functional.normalize(theirs.last_hidden_state[0, 1:], dim=1).numpy().reshape(14, 20, -1)
    found = models.patch_features(shapes[0], patches=14 * 20)
    assert (found * expected).sum(2).min() > 0.995


def test_pictures_of_any_shapes_are_described_together_as_they_are_alone(models, shapes):
    pictures = [shapes[0], shapes[0][:, :50], shapes[0][:90]]
    together = models.batch_features(pictures, 30)
    assert len({each.size for each in together}) > 1
    for picture, features in zip(pictures, together, strict=True):
        assert (features * models.patch_features(picture, 30)).sum(2).min() > 0.995


def test_the_detector_answers_as_that_of_transformers(models, shapes):
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    folder = models.store.locate(DETR)
    config = DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]), num_labels=91)
    renamings = [
        (r"conv_encoder\.model\.(conv|bn)1", r"model.embedder.embedder.\1"),
        (r"conv_encoder\.model\.layer(\d)", lambda found: f"model.encoder.stages.{int(found[1]) - 1}.layers"),
        (r"\.(conv|bn)(\d)", lambda found: f".layer.{int(found[2]) - 1}.{found[1]}"),
        (r"\.conv\.|(?<=downsample)\.0\.", ".convolution."),
        (r"\.bn\.|(?<=downsample)\.1\.", ".normalization."),
        ("downsample", "shortcut"),
        ("out_proj", "o_proj"),
        (r"\.fc", ".mlp.fc"),
    ]
    weights = load_file(folder / "model.safetensors")
    for old, new in renamings:
        weights = {re.sub(old, new, name): tensor for name, tensor in weights.items()}
    theirs = DetrForObjectDetection(config).eval()
    assert not theirs.load_state_dict(weights, strict=False).missing_keys
    with torch.inference_mode():
        picture = normalised(shapes[0], (280, 196), CPU)
        expected, (logits, boxes) = theirs(picture), detr.load(folder, "cpu")(picture)
    assert (logits.softmax(1) - expected.logits[0].softmax(1)).abs().amax(1).median() < 0.01
    assert (boxes - expected.pred_boxes[0]).abs().mean() < 0.01


def test_one_embedding_outlines_both_clicks_and_boxes(models, shapes):
    picture, disc, bar = shapes
    embedding = models.embed(picture, side=256)
    clicked = models.segment_points(embedding, [(70, 90)])
    assert len(clicked) == 3
    assert overlap(clicked.mask(clicked.scores.argmax()), disc) > 0.9
    boxed = models.segment_boxes(embedding, [Box.around(disc), Box.around(bar)] * 5)
    assert all(overlap(boxed.mask(index), (disc, bar)[index % 2]) > 0.9 for index in range(10))
    assert len(models.segment_boxes(embedding, [])) == 0


@pytest.fixture
def absent_gpu(monkeypatch):
    monkeypatch.setattr(running, "_failed_devices", {})
    return Pretrained(device="mps" if torch.cuda.is_available() else "cuda")


def test_work_that_fails_on_the_gpu_is_finished_on_the_cpu(models, shapes, absent_gpu, caplog):
    assert not absent_gpu.device_note
    found = absent_gpu.patch_features(shapes[0], patches=20)
    assert np.array_equal(found, models.patch_features(shapes[0], patches=20))
    assert "run on the CPU" in absent_gpu.device_note
    assert absent_gpu.device_note in caplog.text


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, NotImplementedError, ValueError, OSError])
def test_a_selection_outlives_any_error_of_the_gpu(models, shapes, absent_gpu, monkeypatch, error):
    def network_on(spec, load, folder, device, side):
        if device != "cpu":
            raise error("made up")
        return cached_network(spec, load, folder, device, side)

    embedding, cached_network = models.embed(shapes[0], side=256), running._network
    monkeypatch.setattr(running, "_network", network_on)
    clicked = absent_gpu.segment_points(embedding, [(70, 90)])
    assert overlap(clicked.mask(clicked.scores.argmax()), shapes[1]) > 0.9
    assert "SAM 2 failed on the GPU (made up)" in absent_gpu.device_note


def test_the_gpu_is_not_blamed_for_what_fails_on_the_cpu_too(models, absent_gpu):
    with pytest.raises(ValueError, match="broadcast"):
        absent_gpu.patch_features(np.zeros((20, 20, 2), np.uint8))
    assert not absent_gpu.device_note


def test_a_missing_or_damaged_model_is_named(tmp_path, shapes):
    models = Pretrained(ModelStore(tmp_path))
    with pytest.raises(ModelMissing, match=r"DETR model \(167 MB\)"):
        models.detect(shapes[0])
    (tmp_path / "config.json").write_text('{"model_type": "sam2"}')
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    assert models.store.missing() == [DINOV2, DETR]
    with pytest.raises(InputError, match="no usable SAM 2 model"):
        models.embed(shapes[0], side=256)
    assert models.available(SAM2)


def test_asking_what_is_missing_does_not_import_torch():
    code = "import sys, twinfill.networks.pretrained as p; p.ModelStore().missing(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
