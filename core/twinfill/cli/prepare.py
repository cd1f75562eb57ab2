"""`twinfill prepare`: all that the first fill after installing would otherwise wait for."""

import argparse

from twinfill.cli.console import progress_bar, say
from twinfill.cli.options import add_models_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also fetch the models that find and outline people")
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from twinfill.engine import Engine
    from twinfill.networks.pretrained import DINOV2, MODELS, ModelStore, Pretrained

    models = Pretrained(ModelStore(arguments.models), download=True)
    wanted = MODELS if arguments.all else (DINOV2,)
    with progress_bar("Preparing") as progress:
        present = [models.available(spec, progress=progress) for spec in wanted]
    if not all(present):
        say(f"{models.missing_note(wanted)} Fills still work.")
    say("compiling for this computer, which is done once")
    with progress_bar("Compiling") as progress:
        Engine(device="cpu").warm_up(progress)
    return 0
