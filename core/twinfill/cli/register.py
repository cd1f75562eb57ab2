"""`twinfill register`: put the editor in the application menu and the "Open with" list, for this user."""

import argparse
import shutil
import sys
import sysconfig
from pathlib import Path

from twinfill.cli.console import say
from twinfill.errors import InputError

LAUNCHER = "twinfill-editor"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="take it out again")


def run(arguments: argparse.Namespace) -> int:
    from twinfill.cli import desktop
    from twinfill.photo.atomic import naming_failures

    system = desktop.desktop_of(sys.platform)
    with naming_failures("the application menu", "changed"):
        if arguments.remove:
            system.remove()
            say("removed from the application menu")
        else:
            program = system.add(_launcher())
            say(f'added to the application menu and to "Open with". In Lightroom\'s "Edit In", choose {program}')
    return 0


def _launcher() -> Path:
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        if found := shutil.which(LAUNCHER, path=sysconfig.get_path("scripts", scheme)):
            return Path(found).absolute()
    raise InputError(f"{LAUNCHER} is not installed beside this Python: install Twinfill again")
