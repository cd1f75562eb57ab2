"""Each system's application menu. `add` gives the program that another application should be pointed to.

None of them makes Twinfill the default for a kind of photo.
"""

import importlib
import os
import plistlib
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import PIL.Image
import pyvips

import twinfill_resources as resources
from twinfill.photo import OPEN_SUFFIXES

NAME, PROJECT_SUFFIX = "Twinfill", ".twinfill"
IDENTIFIER = "org.twinfill.editor"
LSREGISTER = "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"


class FreeDesktop:
    """Linux and the BSDs."""

    def __init__(self) -> None:
        self.data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        self.entry = self.data / "applications" / resources.DESKTOP_ENTRY.name
        self.icon = self.data / "icons" / "hicolor" / "scalable" / "apps" / resources.ICON.name
        self.project_type = self.data / "mime" / "packages" / resources.PROJECT_TYPE.name

    def add(self, launcher: Path) -> Path:
        # An argument is escaped once for the command, and again as a value of the file.
        quoted = re.sub(r'["`$\\]', r"\\\g<0>", str(launcher)).replace("\\", "\\\\").replace("%", "%%")
        entry = resources.DESKTOP_ENTRY.read_text("utf-8").replace("Exec=twinfill-editor", f'Exec="{quoted}"')
        _write(self.entry, os.fsencode(entry))
        _write(self.icon, resources.ICON.read_bytes())
        _write(self.project_type, resources.PROJECT_TYPE.read_bytes())
        self._refresh()
        return launcher

    def remove(self) -> None:
        for path in (self.entry, self.icon, self.project_type):
            path.unlink(missing_ok=True)
        self._refresh()

    def _refresh(self) -> None:
        _notify("update-desktop-database", self.entry.parent)
        _notify("update-mime-database", self.data / "mime")


class MacDesktop:
    def __init__(self) -> None:
        self.bundle = Path.home() / "Applications" / f"{NAME}.app"

    def add(self, launcher: Path) -> Path:
        contents = self.bundle / "Contents"
        photos = {"CFBundleTypeExtensions": [suffix[1:] for suffix in OPEN_SUFFIXES], "LSHandlerRank": "Alternate"}
        projects = {"CFBundleTypeExtensions": [PROJECT_SUFFIX[1:]], "LSHandlerRank": "Owner"}
        kinds = {"Photo": photos, f"{NAME} project": projects}
        information = {
            "CFBundleName": NAME,
            "CFBundleIdentifier": IDENTIFIER,
            "CFBundleExecutable": NAME,
            "CFBundleIconFile": f"{NAME}.icns",
            "CFBundlePackageType": "APPL",
            "CFBundleDocumentTypes": [
                {"CFBundleTypeName": name, "CFBundleTypeRole": "Editor", **kind} for name, kind in kinds.items()
            ],
            "LSArchitecturePriority": ["arm64"],  # A script would otherwise start under Rosetta.
            "NSHighResolutionCapable": True,
        }
        _write(contents / "Info.plist", plistlib.dumps(information))
        # With exec, the editor is the process to which Finder sends its files.
        _write(
            program := contents / "MacOS" / NAME, os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(launcher))} "$@"\n')
        )
        program.chmod(0o755)
        _write_icon(contents / "Resources" / f"{NAME}.icns", 1024)
        _notify(LSREGISTER, "-f", self.bundle)
        return self.bundle

    def remove(self) -> None:
        if self.bundle.exists():
            _notify(LSREGISTER, "-u", self.bundle)
            shutil.rmtree(self.bundle)


class WindowsDesktop:
    CLASSES, HANDLER = r"Software\Classes", f"{NAME}.File"
    SHORTCUT = (
        "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:TWINFILL_LINK);"
        "$link.TargetPath = $env:TWINFILL_TARGET; $link.IconLocation = $env:TWINFILL_ICON; $link.Save()"
    )

    def __init__(self) -> None:
        self.registry = importlib.import_module("winreg")
        data = Path(os.environ["APPDATA"])
        self.shortcut = data / "Microsoft" / "Windows" / "Start Menu" / "Programs" / f"{NAME}.lnk"
        self.icon = data / NAME / f"{NAME}.ico"

    def add(self, launcher: Path) -> Path:
        _write_icon(self.icon, 256)
        values = [
            (rf"{self.HANDLER}\DefaultIcon", "", str(self.icon)),
            (rf"{self.HANDLER}\shell\open", "FriendlyAppName", NAME),
            (rf"{self.HANDLER}\shell\open\command", "", f'"{launcher}" "%1"'),
            (PROJECT_SUFFIX, "", self.HANDLER),
            *((rf"{suffix}\OpenWithProgids", self.HANDLER, "") for suffix in OPEN_SUFFIXES),
        ]
        for path, name, value in values:
            with self.registry.CreateKey(self.registry.HKEY_CURRENT_USER, rf"{self.CLASSES}\{path}") as key:
                self.registry.SetValueEx(key, name, 0, self.registry.REG_SZ, value)
        # The paths travel in the environment, where no quoting can go wrong.
        paths = {"TWINFILL_LINK": self.shortcut, "TWINFILL_TARGET": launcher, "TWINFILL_ICON": self.icon}
        environment = os.environ | {name: str(path) for name, path in paths.items()}
        if subprocess.run(["powershell", "-NoProfile", "-Command", self.SHORTCUT], env=environment).returncode:
            raise OSError("the Start menu's shortcut could not be made")
        return launcher

    def remove(self) -> None:
        user, writing = self.registry.HKEY_CURRENT_USER, self.registry.KEY_SET_VALUE
        for suffix in OPEN_SUFFIXES:
            path = rf"{self.CLASSES}\{suffix}\OpenWithProgids"
            with suppress(FileNotFoundError), self.registry.OpenKey(user, path, 0, writing) as key:
                self.registry.DeleteValue(key, self.HANDLER)
        inner_first = (r"\shell\open\command", r"\shell\open", r"\shell", r"\DefaultIcon", "")
        for path in (*(self.HANDLER + part for part in inner_first), PROJECT_SUFFIX):
            with suppress(FileNotFoundError):
                self.registry.DeleteKey(user, rf"{self.CLASSES}\{path}")
        for file in (self.shortcut, self.icon):
            file.unlink(missing_ok=True)


def desktop_of(platform: str) -> FreeDesktop | MacDesktop | WindowsDesktop:
    return WindowsDesktop() if platform == "win32" else MacDesktop() if platform == "darwin" else FreeDesktop()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _write_icon(path: Path, side: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pyvips.Image.thumbnail_buffer(resources.ICON.read_bytes(), side).numpy()).save(path)


def _notify(*command: str | Path) -> None:
    """Where the tool is missing, the desktop finds the change by itself at the next login."""
    with suppress(FileNotFoundError):
        subprocess.run(command, capture_output=True)
