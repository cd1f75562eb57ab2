from types import SimpleNamespace

import pytest

from tests.scenes import Scene, covered, make_hole
from twinfill import fill


@pytest.fixture(scope="session")
def shots():
    scene, hole = Scene(), make_hole("large", 400, 300)
    truth = scene.shot()
    return SimpleNamespace(scene=scene, hole=hole, truth=truth, target=covered(truth, hole), reference=scene.shot(1))


@pytest.fixture(scope="session")
def result(shots):
    return fill(shots.target, shots.hole, [shots.reference])
