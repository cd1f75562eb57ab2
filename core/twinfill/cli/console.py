"""What the command line tells the user. It all goes to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from twinfill.progress import Progress


def say(message: str) -> None:
    """Always one line: a file's name may hold line breaks, or escapes that a terminal would obey."""
    print(f"twinfill: {printable(message)}", file=sys.stderr)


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
