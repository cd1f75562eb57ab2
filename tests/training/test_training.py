import json
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from safetensors import numpy as arrays
from safetensors.torch import load_file, save_file

from tests.scenes import Scene, covered, make_hole, psnr
from twinfill import InputError, fill
from twinfill.cli import main
from twinfill.networks.bundle import Networks
from twinfill.training.loop import plan_phases
from twinfill.training.options import WorkFolder
from twinfill.training.perceptual import STAGES
from twinfill.training.phases import train_phase
from twinfill.training.scenes import find_scenes


def write_scene(folder):
    folder.mkdir(parents=True)
    for step in (0, 1):
        cv2.imwrite(str(folder / f"{step}.png"), Scene().shot(step))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A whole run of `twinfill train`, with a random stand-in for the loss network."""
    root = tmp_path_factory.mktemp("training")
    write_scene(root / "photos" / "wall")
    work = WorkFolder(root / "work")
    save_file(random_resnet(), root / "resnet")
    options = ["--work", str(work.folder), "--steps", "30", "2", "2", "--batch", "1"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("twinfill.training.pipeline.fetch_resnet", lambda: root / "resnet")
        assert main(["train", str(root / "photos"), *options]) == 0
    return work


def random_resnet(width=8):
    torch.manual_seed(0)
    tensors = {}
    for name in ["conv1", *(f"{stage}.{block}.conv{n}" for stage in STAGES for block in (0, 1) for n in (1, 2))]:
        tensors[f"{name}.weight"] = torch.randn(width, 3 if name == "conv1" else width, 3, 3) / 8
        for part in ("weight", "bias", "running_mean", "running_var"):
            tensors[f"{name.replace('conv', 'bn')}.{part}"] = torch.rand(width)
    return tensors


def test_the_command_gives_weights_that_fill(work):
    scene, hole = Scene(seed=2), make_hole("large", 400, 300)
    image = fill(covered(scene.shot(), hole), hole, [scene.shot(1)], weights=work.weights).image
    assert psnr(image, scene.shot(), hole) > 25


def phase_for(name, work, steps):
    torch.manual_seed(0)
    return next(phase for phase in plan_phases(Networks(8), work, [steps] * 3, 1) if phase.name == name)


@pytest.mark.parametrize("name", ["completion", "cst", "whole"])
def test_a_few_steps_lower_the_loss(work, tmp_path, name):
    phase = phase_for(name, work, 12)
    stored = arrays.load_file(min((phase.samples / "train").glob("*.safetensors")))
    sample = next(filter(None, (phase.cut(stored, np.random.default_rng(seed)) for seed in range(99))))
    batch = {key: torch.from_numpy(np.stack([values])) for key, values in sample.items()}
    before = phase.loss(batch)[0].item()
    train_phase(replace(phase, cut=lambda *_: sample), tmp_path / "checkpoint", 0)
    assert phase.loss(batch)[0].item() < before - 1e-3


def test_a_resumed_run_equals_an_unbroken_one(work, tmp_path, monkeypatch):
    monkeypatch.setattr("twinfill.training.phases.CHECKPOINT_SECONDS", 0)
    unbroken, broken, resumed = (phase_for("cst", work, 6) for _ in range(3))
    train_phase(unbroken, tmp_path / "unbroken", 0)

    def interrupted(*arguments):
        if (tmp_path / "broken").exists() and load_file(tmp_path / "broken")["step"] == 3:
            raise KeyboardInterrupt
        return broken.loss(*arguments)

    with pytest.raises(KeyboardInterrupt):
        train_phase(replace(broken, loss=interrupted), tmp_path / "broken", 0)
    train_phase(resumed, tmp_path / "broken", 0)
    assert all(map(torch.equal, unbroken.network.parameters(), resumed.network.parameters()))


def test_the_loop_needs_only_torch_numpy_and_safetensors(work):
    barred = ["cv2", "numba", "maxflow", "scipy", "PySide6", "PIL", "pyvips", "lazy_loader", "threadpoolctl"]
    barred += ["twinfill_weights", "twinfill_resources"]
    code = f"import runpy, sys; sys.modules |= dict.fromkeys({barred}); "
    code += "runpy.run_module('twinfill.training.loop', run_name='__main__')"
    ran = subprocess.run(
        [sys.executable, "-c", code, work.folder, "--steps", "2", "2", "3", "--batch", "1"],
        capture_output=True,
        text=True,
    )
    assert "whole: step 3 of 3" in ran.stderr
    assert ran.returncode == 0


def test_scenes_of_one_place_stay_on_one_side_of_the_split(tmp_path):
    for name in ("north", "south"):
        write_scene(tmp_path / name)
    groups = json.dumps({"north": {"group": "square"}, "south": {"group": "square"}})
    (tmp_path / "SOURCES.json").write_text(groups, encoding="utf-8-sig")
    assert [scene.group for scene in find_scenes(tmp_path)] == ["square", "square"]


def test_a_video_gives_overlapping_frames(tmp_path):
    video, scene = cv2.VideoWriter(str(tmp_path / "walk.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (400, 300)), Scene()
    for frame in range(40):
        video.write(scene.shot(frame / 20))
    video.release()
    assert len(find_scenes(tmp_path)[0].photos()) == 3


def test_a_folder_without_scenes_is_refused(tmp_path):
    with pytest.raises(InputError, match="no folder with two or more photos"):
        find_scenes(tmp_path)


def test_a_checkpoint_of_another_size_is_refused(work):
    with pytest.raises(InputError, match="another width"):
        train_phase(phase_for("cst", work, 3), work.checkpoint("cst"), 0)
