"""Fetching, from a stand-in for the model hub."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from twinfill.errors import Cancelled
from twinfill.networks.pretrained import DETR, DINOV2, DownloadError, ModelStore, Pretrained
from twinfill.progress import CancelToken

CONTENT = bytes(1_000_000)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        if self.server.hangs_up:
            return
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[-2])
        self.send_header("ETag", hashlib.sha256(self.path.encode()).hexdigest())
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT[:400_000])
        self.server.flowing.wait()
        self.wfile.write(CONTENT[400_000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests, server.hangs_up, server.flowing = [], False, threading.Event()
    server.flowing.set()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    monkeypatch.delenv("TWINFILL_MODELS", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.flowing.set()
    finish_downloads()
    server.shutdown()
    server.server_close()


def finish_downloads():
    for thread in threading.enumerate():
        if thread.name == "model download":
            thread.join()


@pytest.mark.parametrize("folder", [None, "mine"])
def test_a_download_is_pinned_and_anonymous(hub, tmp_path, folder):
    store, reports = ModelStore(folder and tmp_path / folder), []
    assert store.missing([DINOV2]) == [DINOV2] and not hub.requests
    store.fetch([DINOV2], lambda _, done: reports.append(done))
    assert store.locate(DINOV2).is_relative_to(tmp_path / (folder or "cache"))
    assert max(reports) > 0
    for path, headers in hub.requests:
        assert DINOV2.revision in path
        assert "Authorization" not in headers and "torch" not in headers["User-Agent"]


def test_cancel_stops_even_a_stalled_download(hub):
    hub.flowing.clear()
    token = CancelToken()
    with pytest.raises(Cancelled):
        ModelStore().fetch([DINOV2], lambda _, done: done > 0 and token.cancel(), token)
    hub.flowing.set()
    finish_downloads()
    assert ModelStore().missing([DINOV2]) == [DINOV2]
    assert not any("safetensors" in path for path, _ in hub.requests)


def test_offline_the_hub_is_tried_once_unless_the_user_asks_again(hub, tmp_path, caplog):
    hub.hangs_up = True
    store = ModelStore(tmp_path / "mine")
    assert not Pretrained(store).available(DINOV2) and not hub.requests
    assert not any(Pretrained(store, download=True).available(spec) for spec in (DINOV2, DINOV2, DETR))
    assert len(hub.requests) == 1
    assert "Fetching facebook/dinov2-small (88 MB)" in caplog.text
    with pytest.raises(DownloadError):
        store.fetch([DETR])
    hub.hangs_up = False
    store.fetch([DETR])
    assert Pretrained(store).available(DETR)
