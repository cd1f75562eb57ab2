"""`twinfill fill`: one photo, with no window."""

import argparse
import time
from pathlib import Path

from twinfill.cli.console import progress_bar, say
from twinfill.cli.options import add_fill_options, seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", type=Path, metavar="PHOTO", help="a photo, or a video with --at")
    parser.add_argument("--at", type=seconds, metavar="TIME", help="the frame to fill, in seconds or as 1:05.5")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="its suffix picks the format; .psd has layers"
    )
    add_fill_options(
        parser,
        mask_help="a picture, white where the hole is",
        reference_help="another shot or a video of the scene; may be repeated",
    )
    proposals = parser.add_argument_group("proposals")
    proposals.add_argument(
        "--off",
        action="append",
        default=[],
        metavar="NAME",
        help="switch one off, such as ref1-plane2; may be repeated",
    )
    proposals.add_argument("--solo", metavar="NAME", help="use only this one and the single-photo fill")
    proposals.add_argument("--views", type=Path, metavar="DIR", help="write each one's image, confidence and weight")
    proposals.add_argument(
        "--report", type=Path, metavar="FILE", help="write their shares, matches and timings as JSON"
    )


def run(arguments: argparse.Namespace) -> int:
    from twinfill.cli import reports
    from twinfill.cli.job import FileJob
    from twinfill.cli.runner import JobRunner
    from twinfill.inputs import Steering

    started = time.perf_counter()
    runner = JobRunner(arguments)
    steering = Steering(frozenset(arguments.off), arguments.solo)
    job = FileJob(arguments.photo, arguments.mask, arguments.references, arguments.output, steering, arguments.at)
    reports.check_places(job, arguments)
    with progress_bar(job.photo.name) as progress:
        outcome = runner.run(job, progress, say)
        if arguments.views:
            progress("Drawing the views", 1)
            reports.write_views(outcome, arguments.views)
    if arguments.report:
        reports.write_report(job, outcome, time.perf_counter() - started, arguments.report)
    return 0
