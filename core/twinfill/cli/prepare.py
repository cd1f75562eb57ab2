"""`twinfill prepare`: all that the first fill after installing would otherwise wait for."""

import argparse

from twinfill.cli.console import progress_bar, say
from twinfill.cli.options import add_models_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from twinfill.engine import Engine
    from twinfill.networks.pretrained import MODELS, ModelStore, Pretrained

    models = Pretrained(ModelStore(arguments.models), download=True)
    with progress_bar("Preparing") as progress:
        present = [models.available(spec, progress=progress) for spec in MODELS]
    if not all(present):
        say(f"{models.missing_note(MODELS)} Fills still work.")
    say("compiling for this computer, which is done once")
    with progress_bar("Compiling") as progress:
        Engine(device="cpu").warm_up(progress)
    return 0
