"""Fetching files from the model hub: anonymously, giving up soon when offline, and stopping when cancelled."""

import io
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from twinfill.progress import CancelToken

CONNECT_SECONDS = 5
"""A slow link needs this long to answer, and a dead one holds up the first fill for as long."""
POLL_SECONDS = 0.05
HUB_SETTINGS: dict[str, Any] = {
    "HF_HUB_DISABLE_TELEMETRY": True,
    # Xet's transport swallows the exception by which a download is cancelled.
    "HF_HUB_DISABLE_XET": True,
    "DOWNLOAD_CHUNK_SIZE": 1 << 18,
    # A wait that was set to mean "for ever" overflows the system's timer.
    "HF_HUB_ETAG_TIMEOUT": min(constants.HF_HUB_ETAG_TIMEOUT, 86_400),
}
"""The hub's client has these only as globals. They are put back, since the calling program may use it too."""

_one_at_a_time = threading.Lock()


def download(
    repository: str, revision: str, names: Sequence[str], into: Path | None, token: CancelToken
) -> Iterator[float]:
    """Fetch into a folder, or the cache, and yield the megabytes so far. Every failure is an `OSError`.

    A thread does the work, so that cancelling need not wait for a stalled connection.
    """
    events: queue.SimpleQueue[float | Exception | None] = queue.SimpleQueue()
    abandoned = CancelToken()

    def report(megabytes: float) -> None:
        abandoned.check()
        events.put(megabytes)

    def work() -> None:
        try:
            _fetch(repository, revision, names, into, report)
        except Exception as error:
            events.put(error)
        else:
            events.put(None)

    token.check()
    threading.Thread(target=work, name="model download", daemon=True).start()
    try:
        yield 0
        while True:
            token.check()
            try:
                event = events.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            if event is None:
                return
            if isinstance(event, Exception):
                raise OSError(str(event) or type(event).__name__) from event
            yield event
    finally:
        abandoned.cancel()


def _fetch(
    repository: str, revision: str, names: Sequence[str], into: Path | None, report: Callable[[float], None]
) -> None:
    class Reporter(tqdm):
        def __init__(self, *, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False)

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            report(self.n / 1e6)

    with _one_at_a_time, mock.patch.multiple(constants, **HUB_SETTINGS):
        # Offline, a download retries for half a minute. This asks once.
        get_hf_file_metadata(hf_hub_url(repository, names[0], revision=revision), token=False, timeout=CONNECT_SECONDS)
        for name in names:
            hf_hub_download(repository, name, revision=revision, local_dir=into, token=False, tqdm_class=Reporter)
