import threading

from twinfill.imaging import threads
from twinfill.imaging.threads import parallel_map


def test_one_job_too_many_runs_beside_the_others(monkeypatch):
    monkeypatch.setattr(threads.os, "cpu_count", lambda: 2)
    together = threading.Barrier(3, timeout=30)
    assert sorted(parallel_map(lambda _: together.wait(), range(3))) == [0, 1, 2]
