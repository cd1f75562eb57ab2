"""`twinfill [PHOTO | FOLDER | PROJECT]`: the editor."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from twinfill.cli.options import add_engine_options
from twinfill.errors import InputError


class ShowVersion(argparse.Action):
    """argparse's own would look the version up on every start."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"twinfill {version('twinfill')}")
        parser.exit()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="PHOTO|FOLDER|PROJECT",
        help="a photo, a video, a folder or a .twinfill project",
    )
    parser.add_argument(
        "--ref",
        type=Path,
        action="append",
        default=[],
        metavar="PHOTO",
        help="another shot or a video of the scene; may be repeated",
    )
    add_engine_options(parser)
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")


def run(arguments: argparse.Namespace) -> int:
    is_folder = arguments.file and arguments.file.is_dir()
    if arguments.ref and (is_folder or not arguments.file):
        raise InputError("--ref needs a photo to fill (see twinfill --help)")
    for path in filter(None, [None if is_folder else arguments.file, *arguments.ref]):
        if not path.is_file():
            raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'} (see twinfill --help)")
    return open_editor(arguments, arguments.file, arguments.ref)


def open_editor(
    arguments: argparse.Namespace, path: Path | None, references: Sequence[Path] = (), *, demo: bool = False
) -> int:
    """Found through an entry point, so that the core does not depend on the editor."""
    from importlib.metadata import entry_points

    try:
        editor = entry_points(group="twinfill.editor")["open"].load()
    except (KeyError, ImportError) as error:
        raise InputError(f"the editor cannot start: {error}") from error
    return editor(path, references, demo=demo, device=arguments.device, weights=arguments.weights)
