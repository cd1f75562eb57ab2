"""These use the real DINOv2."""

import cv2
import numpy as np
import pytest

import twinfill_resources as resources
from tests.scenes import covered, painting
from twinfill import fill
from twinfill.photo import read_photo


@pytest.fixture(scope="module")
def truth():
    return cv2.resize(read_photo(resources.SAMPLE_TRUTH).pixels, (600, 400), interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def hole():
    hole = np.zeros((400, 600), bool)
    hole[140:260, 230:370] = True
    return hole


def test_a_reference_whose_light_defeats_sift_is_still_placed(truth, hole):
    negative = np.ascontiguousarray(255 - truth[20:, 30:])
    assert fill(covered(truth, hole), hole, [negative], learned=False).references[0].problem
    report = fill(covered(truth, hole), hole, [negative]).references[0]
    assert report.problem is None
    assert np.median(report.target_points - report.reference_points, 0) == pytest.approx([30, 20], abs=2)


def test_another_scene_is_still_refused(truth, hole):
    assert "does not match" in fill(covered(truth, hole), hole, [painting(600, 400)]).references[0].problem
