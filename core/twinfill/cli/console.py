"""What the command line tells the user. It all goes to standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from twinfill.progress import Progress


def say(message: str) -> None:
    """Always one line: a file's name may hold line breaks, or escapes that a terminal would obey."""
    line = f"twinfill: {printable(message)}"
    if bars := sys.modules.get("tqdm"):  # One may be showing.
        bars.tqdm.write(line, file=sys.stderr)
    else:
        print(line, file=sys.stderr)


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def logs_as_messages() -> Iterator[None]:
    """The engine logs what it fetches."""
    logger, handler = logging.getLogger("twinfill"), MessageHandler(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def silence_libraries() -> None:
    """For the rest of the process, only Python reaches standard error.

    Decoders print warnings there that name no file, about flaws that they have read past. Their failures are raised.
    """
    if sys.stderr is not None and not os.environ.get("TWINFILL_DEBUG"):
        sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def printable(text: str) -> str:
    return "".join(
        letter if letter.isprintable() or letter in "\u00a0\u202f\u3000" else ascii(letter)[1:-1] for letter in text
    )


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Shown only on a terminal, and cleared at the end."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar:24}| {elapsed}{postfix}"
    with tqdm(total=1, desc=printable(title), bar_format=layout, leave=False, dynamic_ncols=True, disable=None) as bar:

        def show(stage: str, done: float) -> None:
            bar.n = done
            bar.set_postfix_str(stage)

        yield show
