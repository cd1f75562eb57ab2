"""The main loop of the engine's process."""

import logging
import os
import signal
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

from twinfill.errors import Cancelled, InputError
from twinfill.progress import CancelToken
from twinfill_editor.worker.channel import Call, Cancel, Channel, EngineError, Notice, Reply, Report, TaskContext
from twinfill_editor.worker.service import Service
from twinfill_editor.worker.solved_fill import SolvedFill

LANES = {
    **dict.fromkeys([SolvedFill.preview, SolvedFill.overlay, SolvedFill.proposal_at], "quick"),
    Service.fill_spot: "spots",
    Service.suggest: "suggestions",
    Service.select: "objects",
    Service.download: "downloads",
    Service.missing_models: "files",
    Service.export_project: "files",
    Service.export: "files",
}
"""Calls in one lane run in order. A preview must not wait for a full-size render, nor a fill for a download."""


def serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    server = _Server(Channel(connection))
    logging.getLogger("twinfill").addHandler(server)
    try:
        while True:
            server.take_message()
    except (EOFError, ConnectionError):
        # The window has gone, so do not wait for work that nobody wants.
        os._exit(0)


class _Server(logging.Handler):
    def __init__(self, channel: Channel) -> None:
        super().__init__(logging.WARNING)
        self._channel = channel
        self._service = Service()
        self._tokens: dict[int, CancelToken] = {}
        self._lanes: dict[str | None, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))

    def take_message(self) -> None:
        message: Call | Cancel = self._channel.receive()
        if isinstance(message, Call):
            self._tokens[message.number] = CancelToken()
            self._lanes[LANES.get(message.method)].submit(self._answer, message)
        elif token := self._tokens.get(message.number):
            token.cancel()

    def emit(self, record: logging.LogRecord) -> None:
        for number in list(self._tokens)[:1]:
            self._channel.send(Notice(number, record.getMessage()))

    def _answer(self, call: Call) -> None:
        token = self._tokens[call.number]
        task = TaskContext(token, lambda stage, done: self._channel.send(Report(call.number, stage, done)))
        try:
            token.check()
            self._channel.send(Reply(call.number, self._service.call(task, call.method, *call.arguments)))
        except (Cancelled, InputError, EngineError) as error:
            self._channel.send(Reply(call.number, error=error))
        except Exception as error:
            # Its own class may live in torch, which the window must not import.
            logging.getLogger(__name__).exception("The engine failed")
            self._channel.send(Reply(call.number, error=EngineError(f"{type(error).__name__}: {error}")))
        finally:
            del self._tokens[call.number]
