"""The real models, fetched if need be, on the sample: a cone that stands before a motorcycle."""

import cv2
import numpy as np
import pytest

import twinfill_resources as sample
from twinfill import Engine
from twinfill.networks.pretrained import ModelStore, Pretrained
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
    """The size of each picture that DINOv2 is given."""
    sizes, patch_features = [], Pretrained.patch_features

    def counted(self, image, patches):
        sizes.append(image.shape)
        return patch_features(self, image, patches)

    monkeypatch.setattr(Pretrained, "patch_features", counted)
    return sizes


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
    wider = hole.copy()
    wider[200:206, 215:225] = True
    engine.fill(target, wider, [reference])
    assert len(asked) == 2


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
