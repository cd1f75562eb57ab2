import shutil
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication, QMainWindow

from tests.editor.shots import CORNERS, write_shots
from tests.editor.user import User
from tests.editor.worker_calls import reuse_the_next_fill
from twinfill.progress import CancelToken
from twinfill_editor.app import prepare_application
from twinfill_editor.model import tasks
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.client import EngineProcess


@pytest.fixture(scope="session")
def engine(qapp):
    """One process serves every window, since it takes seconds to start."""
    prepare_application()
    process = EngineProcess()
    yield process
    process.stop()


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch, tmp_path_factory):
    """An engine that starts now has no model and can fetch none. On a busy machine it gets its share of the time."""
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path_factory.getbasetemp() / "no models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(tasks, "NICENESS", 0)


@pytest.fixture(scope="session")
def pristine_shots(tmp_path_factory):
    return write_shots(tmp_path_factory.mktemp("shots"))


@pytest.fixture
def shots(pristine_shots, tmp_path):
    files = {name: getattr(pristine_shots, name) for name in ("target", "reference", "second", "unrelated")}
    return replace(pristine_shots, **{name: shutil.copy(path, tmp_path / path.name) for name, path in files.items()})


@pytest.fixture
def arrive(engine, tmp_path):
    """Opens a window. The test fails on a dialog that was not expected, one that never came, or a leaked window."""
    users = []

    def new_user(*, process=engine, config=None):
        users.append(User(process, tmp_path / "home", config))
        return users[-1]

    yield new_user
    unasked = [answer for user in users for answer in user.answers]
    for user in users:
        user.leave()
    assert not unasked
    assert not [surprise for user in users for surprise in user.surprises]
    assert not [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, QMainWindow)]


@pytest.fixture
def user(arrive):
    return arrive()


@pytest.fixture
def opened(user, shots):
    """With the target alone."""
    user.drop(shots.target)
    return user


@pytest.fixture
def painted(user, shots):
    """With a reference, and a hole over the unwanted thing."""
    user.drop(shots.target, shots.reference)
    user.press("M")
    user.drag(*CORNERS)
    user.press("B")
    return user


@pytest.fixture
def filled(painted):
    painted.session.engine.call(TaskContext(CancelToken()), reuse_the_next_fill)
    painted.press("Return")
    assert painted.state.fill, painted.message
    return painted
