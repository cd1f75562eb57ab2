import errno

from numba.core import caching

from twinfill.imaging.jit import compiled


def doubled(value):
    return 2 * value


def test_a_loop_runs_where_no_cache_folder_can_be_written(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(caching.os, "makedirs", refuse)
    assert compiled(doubled)(2) == 4


def test_a_loop_runs_when_the_disk_is_full(monkeypatch, tmp_path):
    attempts = []

    def refuse(*_, **__):
        attempts.append(None)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", refuse)
    assert compiled(doubled)(2) == 4
    assert attempts


def test_a_loop_is_compiled_once(monkeypatch, tmp_path):
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path))
    first, second = compiled(doubled), compiled(doubled)
    assert first(2) == second(2)
    assert second.stats.cache_hits
