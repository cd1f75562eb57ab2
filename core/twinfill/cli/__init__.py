"""The command line. Nothing heavy is imported until a command runs, so `--help` is instant."""

import argparse
import atexit
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from twinfill.cli.console import logs_as_messages, say, silence_libraries
from twinfill.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130
COMMANDS = {
    "demo": "open the editor on a sample, with its hole ready",
    "fill": "fill one photo, with no window",
    "batch": "fill a folder of photos",
    "frame": "save one frame of a video as a photo",
    "prepare": "fetch the models and compile, so that the first fill need not wait",
    "register": 'add the editor to the application menu and to "Open with"',
    "train": "train the networks on your own photos or clips",
}
SUMMARY = "Paint over something unwanted, add other shots of the scene, and get back what was really there."


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def console() -> int:
    """The `twinfill` program."""
    if sys.argv[1:2] not in (["fill"], ["batch"], ["frame"]):
        return main()
    silence_libraries()
    status = main()
    # Unloading torch and numba takes half a second. Every file is closed by now, and messages are not buffered.
    atexit._run_exitfuncs()
    os._exit(status)


def windowed() -> int:
    """The `twinfill-editor` program, which on Windows has no console to write to."""
    if sys.stderr is None:
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    """Each command is a module of this package, with `add_arguments(parser)` and `run(arguments)`."""
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in COMMANDS else "edit"
    command = importlib.import_module(f"{__name__}.{name}")
    parser = _parser_for(name)
    command.add_arguments(parser)
    try:
        with logs_as_messages():
            return command.run(parser.parse_args(words))
    except InputError as error:
        say(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED


def _parser_for(name: str) -> Parser:
    if name in COMMANDS:
        return Parser(
            f"twinfill {name}", description=f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}.", allow_abbrev=False
        )
    listing = "".join(f"  twinfill {command:<8} {purpose}\n" for command, purpose in COMMANDS.items())
    return Parser(
        "twinfill",
        description=f"{SUMMARY}\nWith no command, this opens the editor.",
        epilog=f"commands, each with its own --help:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
