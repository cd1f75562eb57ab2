import tracemalloc

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from twinfill.imaging.boxes import Box
from twinfill.imaging.frames import Frame
from twinfill.imaging.geometry import pixel_grid
from twinfill.imaging.resampling import resample, resample_outside, resample_tensor
from twinfill.imaging.rim import rim_correction

PHOTO = np.random.default_rng(0).integers(0, 256, (48, 60, 3), np.uint8)


def points_for(seed):
    return np.random.default_rng(seed).uniform(-5, 65, (200, 2)).astype(np.float32)


def test_whole_pixels_are_copied_untouched():
    assert np.abs(resample(PHOTO, pixel_grid(PHOTO.shape), 1) * 255 - PHOTO).max() < 1e-4


@given(st.integers(0, 1000))
def test_full_size_is_bicubic(seed):
    points, photo = points_for(seed), torch.from_numpy(PHOTO).permute(2, 0, 1)[None] / 255
    places = (torch.from_numpy(points)[None, None] * 2 + 1) / torch.tensor(Box.of(PHOTO).size) - 1
    expected = torch.nn.functional.grid_sample(photo, places, "bicubic", "border", align_corners=False)[0, :, 0].T
    assert np.abs(resample(PHOTO, points, 1) - expected.numpy()).max() < 1e-3


@pytest.mark.parametrize("spacing", [1.5, 2, 3, 4])
def test_shrinking_averages_areas(spacing):
    frame = Frame(Box.of(PHOTO), Box.of(PHOTO).scaled_size(1 / spacing))
    expected = cv2.resize(PHOTO / np.float32(255), frame.size, interpolation=cv2.INTER_AREA)
    assert np.abs(resample(PHOTO, frame.points, spacing) - expected).max() < 1e-3


@given(st.integers(0, 1000), st.sampled_from([0.5, 1, 1.7, 3, 3.5, 20]))
def test_tensors_get_what_arrays_get(seed, spacing):
    points = points_for(seed)
    on_device = resample_tensor(torch.from_numpy(PHOTO), torch.from_numpy(points), spacing).numpy() / 255
    # A tap that falls on the line between two pixels may round either way.
    assert np.quantile(np.abs(on_device - resample(PHOTO, points, spacing)), 0.98) < 1e-3


@given(st.integers(0, 1000), st.sampled_from([1, 2, 9]), st.sampled_from([0.03, 0.5]))
def test_a_barred_pixel_is_never_read(seed, spacing, density):
    barred = np.random.default_rng(seed).random(PHOTO.shape[:2]) < density
    photo = np.where(barred[..., None], PHOTO, np.uint8(51))
    colours, covered = resample_outside(photo, barred, points_for(seed), spacing)
    assert covered.any()
    assert np.abs(colours - 0.2 * covered[:, None]).max() < 1e-5


def test_a_neighbour_that_is_no_number_does_not_reach_a_point():
    photo = np.ones((20, 20, 3), np.float32)
    photo[:, 12:] = np.nan
    assert resample(photo, np.float32([[9.5, 9.5]]), 1) == pytest.approx(1)


def test_points_that_are_no_numbers_read_within_the_photo():
    points = np.float32([[np.nan, 3], [np.inf, -np.inf], [1e30, 1e30]])
    assert resample(PHOTO, points, 1).shape == (3, 3)


def test_both_ends_of_a_very_wide_photo_are_read_without_a_copy_of_it():
    photo = np.tile(PHOTO, (1, 700, 1))
    points = np.float32([[0, 0], [41_999, 47]])
    resample(PHOTO, points, 1)
    tracemalloc.start()
    colours = resample(photo, points, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.abs(colours * 255 - PHOTO[[0, -1], [0, -1]]).max() < 1e-3
    assert peak < photo.nbytes / 100


def test_a_step_at_the_rim_is_mostly_hidden_and_fades_within_the_hole():
    rim = np.zeros((20, 40), np.float32)
    rim[:, :4] = 1
    carried = rim_correction(np.ones((20, 40, 3), np.float32), rim)[10, 4:, 0]
    assert carried[0] > 0.8
    assert (np.diff(carried) <= 0).all()
    assert carried[10:].max() == 0
