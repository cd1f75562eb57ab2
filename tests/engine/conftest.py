from types import SimpleNamespace

import pytest

from tests.scenes import Scene, covered, make_hole, psnr
from twinfill import fill


@pytest.fixture(scope="session")
def shots():
    scene, hole = Scene(slant=0.6), make_hole("large", 400, 300)
    truth = scene.shot()
    return SimpleNamespace(
        scene=scene,
        hole=hole,
        truth=truth,
        target=covered(truth, hole),
        reference=scene.shot(1),
        psnr=lambda image: psnr(image, truth, hole),
    )


@pytest.fixture(scope="session")
def result(shots):
    return fill(shots.target, shots.hole, [shots.reference])
