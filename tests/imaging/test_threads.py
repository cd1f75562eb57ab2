import threading

import torch

from twinfill.imaging import threads
from twinfill.imaging.threads import parallel_map, shared_openmp


def team_size(threads_in_all):
    torch.get_num_threads()  # Torch sets a thread's team when it first meets the thread.
    with shared_openmp(threads_in_all):
        return torch.get_num_threads()


def test_workers_divide_the_openmp_threads_and_leave_the_callers_alone():
    before = torch.get_num_threads()
    threads._thread_pools.cache_clear()  # An earlier test may have listed the pools before torch was loaded.
    assert team_size(8) == 8
    assert parallel_map(team_size, [8, 8]) == [4, 4]
    assert parallel_map(lambda _: parallel_map(team_size, [8, 3]), range(2)) == [[2, 1], [2, 1]]
    assert torch.get_num_threads() == before


def test_one_job_too_many_runs_beside_the_others(monkeypatch):
    monkeypatch.setattr(threads.os, "cpu_count", lambda: 2)
    together = threading.Barrier(3, timeout=30)
    assert sorted(parallel_map(lambda _: together.wait(), range(3))) == [0, 1, 2]
