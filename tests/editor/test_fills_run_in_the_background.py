from unittest.mock import Mock

import cv2
import numpy as np
import psutil
from PySide6.QtGui import QAction

from tests.editor.worker_calls import leave_the_gpu
from tests.scenes import psnr
from twinfill.inputs import SINGLE_PHOTO
from twinfill.progress import CancelToken
from twinfill.proposals import from_reference
from twinfill_editor.app import begin
from twinfill_editor.model.tasks import Lane
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.messages import EngineConfig
from twinfill_editor.worker.service import Service


def test_a_fill_names_its_stages(painted):
    status, stages = painted.window.status, set()
    painted.session.tasks.changed.connect(lambda: stages.add(status.stage.text()))
    painted.press("Return")
    assert {"Matching…", "Aligning…", "Rendering at full size…"} <= stages
    assert not status.progress.isVisible() and status.device.text() == "CPU"


def test_the_preview_resembles_the_fill_that_follows_it(filled):
    for _ in range(2):
        (sketch,), hole = filled.result.preview.tiles, filled.hole
        final = filled.photo_on_screen()[sketch.box.slices]
        assert psnr(cv2.resize(sketch.pixels[..., :3], sketch.box.size), final, hole[sketch.box.slices]) > 30
        filled.click_on(filled.cards[SINGLE_PHOTO].solo)


def test_a_cancelled_fill_never_lands(painted):
    before, engine = painted.state, painted.session.engine
    painted.press("Return", wait=False)
    painted.click_on(painted.window.status.cancel)
    engine.call(TaskContext(CancelToken()), Service.forget)  # It is answered only after the fill has been.
    painted.settle()
    assert painted.state == before and painted.result.picture is None


def test_alignments_are_kept_from_fill_to_fill_until_the_settings_change(painted, monkeypatch):
    matcher, service, task = Mock(wraps=from_reference.match_densely), Service(), TaskContext(CancelToken())
    monkeypatch.setattr(from_reference, "match_densely", matcher)
    counts = []
    for fill_id, device in enumerate(["auto", "auto", "cpu"]):
        service.solve(task, EngineConfig(device), painted.state.job, fill_id, None)
        counts.append(matcher.call_count)
    assert counts == [1, 1, 2]


def test_a_stale_result_never_lands_on_a_newer_hole(painted):
    landed = []
    painted.session.document_changed.connect(lambda: painted.state.fill and landed.append(painted.state))
    painted.press("Return", wait=False)
    painted.drag((40, 200), (80, 200))
    assert landed and all(state.fill.hole == state.job.hole for state in landed)
    assert (60, 200) in painted.state.fill.hole


def test_a_fill_that_fails_names_the_cause_and_leaves_the_hole(opened):
    opened.press("Ctrl+Shift+I")
    before = opened.state
    opened.press("Return")
    assert "covers the whole photo" in opened.message and opened.state == before


def test_the_device_is_shown_and_can_be_overridden(arrive):
    user = arrive(config=EngineConfig("auto"))
    user.choose("Fill", "Device", "CPU")
    assert user.session.config.device == "cpu" and user.window.status.device.text() == "CPU"
    assert arrive(config=EngineConfig("auto")).session.config.device == "cpu"
    for device, title in (("cuda", "GPU (CUDA)"), ("mps", "GPU (Apple)")):
        (action,) = (each for each in user.window.findChildren(QAction) if each.text() == title)
        assert action.isEnabled() == (device in user.session.status.devices)


def test_the_engine_is_prepared_at_launch_with_its_progress_shown(user):
    status, shown = user.window.status, set()
    user.session.tasks.changed.connect(lambda: shown.add((status.stage.text(), status.progress.value() > 0)))
    begin(user.window, [])
    user.press("Esc")
    assert ("Preparing the engine…", True) in shown and status.device.text() == "CPU"


def test_a_warning_in_the_engines_process_reaches_the_user(user):
    warn = user.session.request(leave_the_gpu)
    user.session.run(Lane.ENGINE, "", warn, lambda _: None)
    user.settle()
    assert user.message == "SAM 2 failed on the GPU."


def test_the_engines_death_loses_no_work(filled):
    shown, engine = filled.photo_on_screen(), filled.session.engine
    psutil.Process(engine.pid).kill()
    filled.wait(lambda: engine.pid is None)
    assert np.array_equal(filled.photo_on_screen(), shown)
    leader = filled.session.view.chosen
    filled.press("O")
    assert filled.state.fill and filled.result.preview.shares[leader] == 0
