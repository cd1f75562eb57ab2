"""Progress, cancellation and timing of one piece of work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from twinfill.errors import Cancelled

Progress = Callable[[str, float], None]
"""Takes the name of the stage that is starting, and the part of the work that is done."""


class Stages:
    def __init__(self, progress: Progress | None, cancelled: Callable[[], bool] | None) -> None:
        self._progress, self._cancelled = progress, cancelled
        self.timings: dict[str, float] = {}

    def check(self) -> None:
        if self._cancelled is not None and self._cancelled():
            raise Cancelled

    @contextmanager
    def stage(self, name: str, done: float) -> Iterator[None]:
        self.check()
        if self._progress is not None:
            self._progress(name, done)
        start = time.perf_counter()
        yield
        self.timings[name] = self.timings.get(name, 0) + time.perf_counter() - start

    def finish(self) -> None:
        """Work that a result does later, such as rendering, is no longer the caller's to cancel."""
        self.check()
        self._cancelled = None
