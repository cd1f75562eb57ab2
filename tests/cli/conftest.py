import shutil
from typing import NamedTuple

import pytest

from tests.cli.street import HOLE, SCENE, TRUTH
from tests.photo.files import save
from tests.scenes import covered
from twinfill.cli import main


class Run(NamedTuple):
    status: int
    lines: list[str]


@pytest.fixture(scope="session")
def street_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    save(folder / "street.png", covered(TRUTH, HOLE))
    save(folder / "mask.png", HOLE)
    save(folder / "other.png", SCENE.shot(1))
    return folder


@pytest.fixture(autouse=True)
def street(street_files, tmp_path, monkeypatch):
    """The working folder, with a photo, its mask and a reference in it."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(street_files, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def twinfill(capfd):
    """Runs the words of a command line, and then any arguments that have spaces in them.

    The lines that every fill prints, on how much each reference shows clear, go to `twinfill.clear` instead.
    """

    def run(words, *more):
        status, output = main([*words.split(), *more]), capfd.readouterr()
        assert not output.out
        lines = output.err.splitlines()
        run.clear = [line for line in lines if line.endswith("of the hole clear")]
        return Run(status, [line for line in lines if line not in run.clear])

    return run


@pytest.fixture
def refused(twinfill, street):
    """Checks that a command gets status 2 and one line, and that no file changes. Gives the line."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in street.rglob("*")}

    def run(words, *more):
        before = files()
        status, [line] = twinfill(words, *more)
        assert (status, files()) == (2, before)
        return line.removeprefix("twinfill: ")

    return run
