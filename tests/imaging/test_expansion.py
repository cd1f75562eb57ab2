import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinfill.imaging.expansion import FORBIDDEN, LabelEnergy


def random_energy(seed, height, width, labels):
    random, ids = np.random.default_rng(seed), np.arange(height * width).reshape(height, width)
    edges = np.r_[np.c_[ids[:, :-1].ravel(), ids[:, 1:].ravel()], np.c_[ids[:-1].ravel(), ids[1:].ravel()]]
    data = 8 * random.random((labels, ids.size), np.float32)
    start = random.integers(labels, size=ids.size)
    data[(random.random(data.shape) < 0.2) & (np.arange(labels)[:, None] != start)] = FORBIDDEN
    return LabelEnergy(data, random.random((labels, ids.size, 4), np.float32), edges.astype(np.int32)), start


@given(st.integers(0, 10_000))
def test_no_move_raises_the_energy(seed):
    energy, start = random_energy(seed, 9, 11, 6)
    labels = start
    for label in [*range(6)] * 2:
        before, labels = energy.of(labels), energy.expanded(labels, label)
        assert energy.of(labels) <= before + 1e-3
    assert energy.of(labels) < energy.of(start)


@given(st.integers(0, 10_000))
def test_a_move_is_the_best_of_all_that_it_could_make(seed):
    energy, start = random_energy(seed, 2, 4, 4)
    best = min(energy.of(np.where(taken, 0, start)) for taken in itertools.product([False, True], repeat=8))
    assert energy.of(energy.expanded(start, 0)) == pytest.approx(best, abs=1e-3)


@given(st.integers(0, 10_000))
def test_a_forbidden_label_is_never_chosen(seed):
    energy, _ = random_energy(seed, 9, 11, 6)
    assert energy.data[energy.minimised(), np.arange(99)].max() < FORBIDDEN
