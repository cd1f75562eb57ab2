import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.cli.street import FILL
from twinfill.cli import COMMANDS, Parser, main
from twinfill.networks.pretrained import MODELS, ModelStore

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"


def imported_by(words):
    """The top-level packages that a fresh process has loaded when the command ends."""
    program = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        "from twinfill.cli import main; sys.exit(main())"
    )
    run = subprocess.run([sys.executable, "-c", program, *words.split()], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in run.stdout.splitlines()[-1].split()}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_nothing_heavy(command):
    assert not imported_by(f"{command} --help") & {"numpy", "torch", "cv2", "pyvips", "PySide6"}


def test_a_fill_never_loads_qt():
    assert imported_by(f"{FILL} -o out.png") & {"torch", "PySide6", "twinfill_editor"} == {"torch"}


def test_prepare_fetches_what_the_default_fill_uses_and_compiles(twinfill, monkeypatch):
    asked = []
    monkeypatch.setattr(ModelStore, "fetch", lambda store, specs, *_: asked.extend(specs))
    status, lines = twinfill("prepare --models empty")
    assert (status, asked) == (0, [*MODELS])
    assert "Fills still work" in lines[-2]


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"twinfill \d+\.\d+\S*\n", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("words", "path", "references", "options"),
    [
        ("", None, [], {}),
        (".", Path(), [], {}),
        ("street.png --ref other.png --ref mask.png", Path("street.png"), [Path("other.png"), Path("mask.png")], {}),
        ("demo --device cpu --weights mine", None, [], {"demo": True, "device": "cpu", "weights": Path("mine")}),
    ],
)
def test_the_editor_opens_on_what_was_named(twinfill, monkeypatch, words, path, references, options):
    calls = []
    monkeypatch.setattr("twinfill_editor.app.run", lambda a, b, **c: calls.append((a, list(b), c)) or 0)
    assert twinfill(words) == (0, [])
    assert calls == [(path, references, {"demo": False, "device": "auto", "weights": None} | options)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gone.jpg", "gone.jpg: no such file"),
        ("street.png --ref .", "is a folder"),
        ("--ref other.png", "needs a photo"),
    ],
)
def test_the_editor_does_not_open_on_a_mistyped_name(refused, words, cause):
    assert cause in refused(words)


@pytest.mark.parametrize("command", ["fill", "batch", "frame", "prepare", "register"])
def test_the_manual_has_every_option(command):
    import_module(f"twinfill.cli.{command}").add_arguments(parser := Parser())
    assert set(re.findall(r"--[\w-]+", parser.format_usage())) <= set(re.findall(r"--[\w-]+", MANUAL.read_text()))
