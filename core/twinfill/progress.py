"""Progress, cancellation and timing of one piece of work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from twinfill.errors import Cancelled

Progress = Callable[[str, float], None]
"""Takes the name of the stage that is starting, and the part of the work that is done."""


class CancelToken:
    """Long work calls `check` now and then. It stops after `cancel`, or once the caller's `poll` returns true."""

    def __init__(self, poll: Callable[[], bool] | None = None) -> None:
        self._poll, self._cancelled = poll, False
        self.on_cancel: Callable[[], None] | None = None

    def cancel(self) -> None:
        self._cancelled = True
        if on_cancel := self.on_cancel:
            on_cancel()

    def is_cancelled(self) -> bool:
        return self._cancelled or (self._poll is not None and self._poll())

    def check(self) -> None:
        if self.is_cancelled():
            raise Cancelled


NEVER_CANCELLED = CancelToken()


class Stages:
    """Announces and times the stages of one piece of work, and checks for cancellation between them."""

    def __init__(self, progress: Progress | None = None, token: CancelToken = NEVER_CANCELLED) -> None:
        self._progress, self.token = progress, token
        self.timings: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str, done: float) -> Iterator[None]:
        self.token.check()
        if self._progress is not None:
            self._progress(name, done)
        start = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - start
        self.token.check()
