"""The real models, fetched if need be, on the sample: a cone that stands before a motorcycle."""

import cv2
import numpy as np
import pytest

import twinfill_resources as sample
from tests.objects import street
from twinfill import Engine
from twinfill.networks.pretrained import DINOV2, ModelStore, Pretrained
from twinfill.photo import read_photo

SIZE = 444, 300


@pytest.fixture(scope="module")
def photos():
    ModelStore().fetch()
    files = sample.SAMPLE_TARGET, sample.SAMPLE_TRUTH, sample.SAMPLE_REFERENCE, sample.SAMPLE_HOLE
    target, truth, reference, hole = (
        cv2.resize(read_photo(f).pixels, SIZE, interpolation=cv2.INTER_AREA) for f in files
    )
    return target, truth, reference, hole[..., 0] > 0


@pytest.fixture
def asked(monkeypatch):
    """Each model, every time that it is run."""
    specs, run = [], Pretrained._run
    monkeypatch.setattr(Pretrained, "_run", lambda self, spec, *rest: specs.append(spec) or run(self, spec, *rest))
    return specs


def with_cone_moved(photos):
    """The same view with the cone leaning, a little to the side, and where it is."""
    target, truth, *_ = photos
    move = cv2.getRotationMatrix2D((245, 270), -9, 0.95) + np.array([[0, 0, 9], [0, 0, 0]])
    cone = cv2.warpAffine((cv2.absdiff(target, truth).max(2) > 30).view(np.uint8), move, SIZE) > 0
    return np.where(cone[..., None], cv2.warpAffine(target, move, SIZE), truth), cone


def test_the_subject_in_another_pose_is_not_copied_back_and_is_looked_at_once(photos, asked):
    target, _, _, hole = photos
    (reference, cone), engine = with_cone_moved(photos), Engine()
    result = engine.fill(target, hole, [reference])
    returned = cv2.absdiff(result.image, reference).max(2) < 12
    assert returned[cone & hole].mean() < 0.05
    assert 0.05 < result.references[0].clear < 1 - (cone & hole).sum() / hole.sum()
    assert result.notes == []
    assert asked.count(DINOV2) == 1
    asked.clear()
    wider = hole.copy()
    wider[200:206, 215:225] = True
    engine.fill(target, wider, [reference])
    assert asked == []


class DrawnPeople(Pretrained):
    """The real models, but for DETR, which does not take drawings for people."""

    detect = street.ColourDetector.detect


def test_a_stranger_wholly_inside_the_hole_is_not_copied_and_a_friend_behind_the_subject_is():
    engine, hole = Engine(models=DrawnPeople()), street.painted(180, 14)
    stranger = engine.fill(street.shot((180, street.YELLOW)), hole, [street.shot((182, street.BLUE), step=1)])
    assert np.mean(stranger.image[hole, 2] > 2.2 * stranger.image[hole, 1] + 20) < 0.01
    assert stranger.references[0].clear > 0.3
    pair, friend = street.shot((162, street.BLUE), (180, street.YELLOW)), street.shot((162, street.BLUE), step=1)
    assert engine.fill(pair, street.painted(180), [friend]).references[0].clear > 0.97


def test_scenery_in_a_loose_hole_is_not_taken_for_the_subject(photos):
    target, _, reference, hole = photos
    loose = cv2.dilate(hole.view(np.uint8), np.ones((27, 27), np.uint8)) > 0
    assert Engine().fill(target, loose, [reference]).references[0].set_aside == ()


def test_the_cone_goes_and_the_parked_motorcycle_stays(photos):
    target, truth, reference, _ = photos
    found = Engine().find_objects(target, [reference])
    cone = cv2.absdiff(target, truth).max(2) > 40
    assert found.hole()[cone].mean() > 0.97
    assert found.hole().sum() < 2.5 * cone.sum()
    assert not found.objects[found.at((130, 130))].removed
    assert found.objects[found.at((130, 130))].kind == "vehicle"
