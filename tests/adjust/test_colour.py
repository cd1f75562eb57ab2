import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scenes import painting
from twinfill.adjust.colour import fit_colour

COLOURS = painting(100, 60).reshape(-1, 3) / np.float32(255)
EVEN = np.ones(len(COLOURS))


def test_a_tone_curve_is_learnt_despite_outliers():
    seen = np.random.default_rng(2).uniform(0.1, 0.9, (3000, 1)).astype(np.float32).repeat(3, 1)
    wanted = seen**2 * np.float32([1, 0.8, 0.6])
    spoilt = np.where(np.arange(3000)[:, None] % 10, wanted, 0)
    assert np.abs(fit_colour(seen, spoilt, np.ones(3000)).apply(seen) - wanted).mean() < 0.01


@given(st.floats(0.3, 2), st.integers(0, 99))
def test_samples_that_do_not_correspond_still_give_the_exposure_at_full_contrast(gain, seed):
    shuffled = np.random.default_rng(seed).permutation(COLOURS) * gain
    graded = fit_colour(COLOURS, shuffled, EVEN).apply(COLOURS)
    assert graded.std() == pytest.approx(gain * COLOURS.std(), rel=0.12)
    assert graded.mean() == pytest.approx(gain * COLOURS.mean(), rel=0.05)


def test_tones_are_never_reversed():
    ramp = np.linspace(0, 1, 50, dtype=np.float32)[:, None].repeat(3, 1)
    graded = fit_colour(COLOURS, 1 - COLOURS, EVEN).apply(ramp)
    assert (np.diff(graded.mean(1)) > 0).all()


def test_a_few_samples_change_nothing():
    assert fit_colour(COLOURS[:5], COLOURS[:5] / 2, EVEN[:5]).apply(COLOURS) == pytest.approx(COLOURS, abs=1e-5)


def test_a_sky_of_another_day_gets_its_own_colour_and_leaves_the_rest_alone():
    seen = np.vstack([COLOURS * (0.6, 0.4, 0.3), np.full((2500, 3), 0.95)]).astype(np.float32)
    wanted = np.vstack([COLOURS, np.full((2500, 3), (0.15, 0.25, 0.6))]).astype(np.float32)
    sun_and_shade = np.random.default_rng(0).uniform(0.7, 1.3, (len(seen), 1))
    sun_and_shade[len(COLOURS) :] = 1
    error = np.abs(fit_colour(seen, wanted * sun_and_shade, np.ones(len(seen))).apply(seen) - wanted)
    assert error[: len(COLOURS)].mean() < 0.03
    assert error[len(COLOURS) :].mean() < 0.01
