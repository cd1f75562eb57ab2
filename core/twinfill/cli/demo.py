"""`twinfill demo`: the editor, on the sample."""

import argparse

from twinfill.cli.edit import open_editor
from twinfill.cli.options import add_engine_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_engine_options(parser)


def run(arguments: argparse.Namespace) -> int:
    return open_editor(arguments, None, demo=True)
