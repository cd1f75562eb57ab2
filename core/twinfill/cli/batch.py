"""`twinfill batch`: a folder of photos, on one engine."""

import argparse
from pathlib import Path

from twinfill.cli.console import progress_bar, say
from twinfill.cli.options import add_fill_options
from twinfill.errors import InputError

SOME_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument(
        "--format", metavar="SUFFIX", help="such as jpg, tif or psd; otherwise each photo keeps its own"
    )
    add_fill_options(
        parser,
        mask_help="one mask for every photo, or a folder of masks named as the photos are",
        reference_help="a reference for every photo, or a folder in which NAME.* and NAME/* are those of photo NAME",
    )


def run(arguments: argparse.Namespace) -> int:
    from twinfill.cli.filling import Filler
    from twinfill.cli.pairing import Pairing
    from twinfill.photo.atomic import check_folder, make_folder

    filler, pairing = Filler(arguments), Pairing(arguments)
    check_folder(arguments.output)
    filler.engine  # noqa: B018  Damaged weights are one error, not one for each photo.
    make_folder(arguments.output)
    failures = []
    for number, photo in enumerate(pairing.photos, 1):
        try:
            with progress_bar(f"{number}/{len(pairing.photos)} {photo.name}") as progress:
                notes = filler.run(pairing.job_for(photo), progress).notes
        except Exception as error:  # Even a bug in one photo must not cost the rest of the night's work.
            cause = str(error) if isinstance(error, InputError) else f"unexpected {error!r}"
            failures.append(cause if cause.startswith(f"{photo}: ") else f"{photo}: {cause}")
            notes = []
        for note in notes:
            say(f"{photo.name}: {note}")
    say(f"filled {len(pairing.photos) - len(failures)} of {len(pairing.photos)} photos into {arguments.output}")
    for failure in failures:
        say(f"failed: {failure}")
    return SOME_FAILED if failures else 0
