"""`twinfill batch`: a folder of photos, on one engine."""

import argparse
from collections import deque
from pathlib import Path

from twinfill.cli.console import say
from twinfill.cli.options import add_fill_options
from twinfill.errors import Cancelled, InputError

SOME_FAILED = 1
PHOTOS_AT_ONCE = 2  # One is read or written while the other is filled.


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
    from concurrent.futures import ThreadPoolExecutor
    from threading import Event

    from twinfill.cli.batch_plan import BatchPlan
    from twinfill.cli.runner import JobRunner
    from twinfill.photo import clip_of, is_clip, read_photo
    from twinfill.photo.atomic import check_folder, make_folder

    runner, batch_plan, stopping = JobRunner(arguments), BatchPlan(arguments), Event()
    check_folder(arguments.output)
    # A damaged file that every photo needs is one error, not one for each.
    shared = (reference.path for reference in arguments.references)
    runner.known = {path: read_photo(path) for path in shared if path.is_file() and not is_clip(path)}
    runner.engine  # noqa: B018
    make_folder(arguments.output)

    def go_on(stage: str, done: float) -> None:
        if stopping.is_set():
            raise Cancelled

    def fill(photo: Path) -> list[str]:
        job = batch_plan.job_for(photo)
        is_alone = arguments.references and not job.references and not (arguments.own_clip and clip_of(photo))
        notes = ["no reference has its name, so it was filled from itself"] if is_alone else []
        return notes + runner.run(job, go_on).notes

    failures, count = [], len(batch_plan.photos)
    with ThreadPoolExecutor(PHOTOS_AT_ONCE) as pool:
        try:
            tasks = deque(pool.submit(fill, photo) for photo in batch_plan.photos)
            for number, photo in enumerate(batch_plan.photos, 1):
                # Even a bug in one photo must not cost the rest of the night's work.
                task = tasks.popleft()  # A failed one holds its photos for as long as it is kept.
                error = task.exception()
                say(f"{number}/{count} {photo.name}: {'failed' if error else 'filled'}")
                if error:
                    cause = str(error) if isinstance(error, InputError) else f"unexpected {error!r}"
                    failures.append(cause if cause.startswith(f"{photo}: ") else f"{photo}: {cause}")
                for note in [] if error else task.result():
                    say(f"  {note}")
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    say(f"filled {count - len(failures)} of {count} photos into {arguments.output}")
    for failure in failures:
        say(f"failed: {failure}")
    return SOME_FAILED if failures else 0
