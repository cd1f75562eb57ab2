"""The link between a piece of background work and whoever waits for it."""

from collections.abc import Callable

from twinfill.errors import Cancelled


class Watch:
    def __init__(self, report: Callable[[str, float], None] = lambda stage, done: None) -> None:
        self.report = report
        self.cancelled = False
        self.on_cancel: Callable[[], None] | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if on_cancel := self.on_cancel:
            on_cancel()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled
