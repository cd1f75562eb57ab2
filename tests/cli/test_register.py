"""macOS and Windows are not run here. Their tests check what is written against the documented formats."""

import configparser
import os
import plistlib
import shlex
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import PIL.Image
import pytest

from twinfill.cli import desktop, register

pytestmark = pytest.mark.skipif(os.name == "nt", reason="its stand-in for the launcher is a shell script")


@pytest.fixture
def home(street, monkeypatch):
    (home := street / "Zoë's 100% home").mkdir()
    for name in ("HOME", "APPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setattr(desktop, "_notify", lambda *_: None)
    return home


@pytest.fixture
def launcher(home, monkeypatch):
    (path := home / "twinfill-editor").write_text('#!/bin/sh\necho "$1"\n')
    path.chmod(0o755)
    monkeypatch.setattr(register.sysconfig, "get_path", lambda *_: str(home))
    return path


def on(system, monkeypatch):
    monkeypatch.setattr(register, "sys", SimpleNamespace(platform=system))


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_linux_gets_an_entry_that_opens_photos_and_loses_it_again(twinfill, home, launcher, monkeypatch):
    on("linux", monkeypatch)
    assert twinfill("register").status == 0
    entry = configparser.ConfigParser()  # Like the desktop, it reads %% as %.
    entry.read_string((home / ".local/share/applications/twinfill.desktop").read_text().replace("%f", "FILE"))
    assert shlex.split(entry["Desktop Entry"]["Exec"]) == [str(launcher), "FILE"]
    assert "image/tiff" in entry["Desktop Entry"]["MimeType"]
    assert (twinfill("register --remove").status, files_in(home)) == (0, [launcher])


def test_macos_gets_an_application_that_is_no_photos_default(twinfill, home, launcher, monkeypatch):
    on("darwin", monkeypatch)
    assert "Twinfill.app" in twinfill("register").lines[0]
    contents = home / "Applications/Twinfill.app/Contents"
    information = plistlib.loads((contents / "Info.plist").read_bytes())
    assert subprocess.check_output([contents / "MacOS" / information["CFBundleExecutable"], "a b"]) == b"a b\n"
    photos = information["CFBundleDocumentTypes"][0]
    assert ("tif" in photos["CFBundleTypeExtensions"], photos["LSHandlerRank"]) == (True, "Alternate")
    assert PIL.Image.open(contents / "Resources" / information["CFBundleIconFile"]).format == "ICNS"
    assert (twinfill("register --remove").status, files_in(home)) == (0, [launcher])


def test_windows_gets_a_shortcut_and_a_place_in_open_with(twinfill, home, launcher, monkeypatch):
    def delete_key(_, key):
        assert not any(other.startswith(key + "\\") for other, _ in values), "Windows deletes only leaves"
        for place in [place for place in values if place[0] == key]:
            del values[place]

    values, shortcuts = {}, []
    registry = SimpleNamespace(HKEY_CURRENT_USER=0, REG_SZ=1, KEY_SET_VALUE=2, DeleteKey=delete_key)
    registry.CreateKey = registry.OpenKey = lambda _, key, *__: nullcontext(key)
    registry.SetValueEx = lambda key, name, _, __, value: values.update({(key, name): value})
    registry.DeleteValue = lambda key, name: values.pop((key, name))
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(subprocess, "run", lambda _, env: shortcuts.append(env) or SimpleNamespace(returncode=0))
    on("win32", monkeypatch)
    assert twinfill("register").status == 0
    assert values[r"Software\Classes\Twinfill.File\shell\open\command", ""] == f'"{launcher}" "%1"'
    assert (r"Software\Classes\.tif\OpenWithProgids", "Twinfill.File") in values
    assert (r"Software\Classes\.tif", "") not in values
    assert (shortcuts[0]["TWINFILL_TARGET"], PIL.Image.open(shortcuts[0]["TWINFILL_ICON"]).format) == (
        str(launcher),
        "ICO",
    )
    assert (twinfill("register --remove").status, values, files_in(home)) == (0, {}, [launcher])
