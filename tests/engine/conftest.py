from types import SimpleNamespace

import numpy as np
import pytest

from tests.scenes import Scene, covered, make_hole, psnr
from twinfill import fill


@pytest.fixture(scope="session")
def shots():
    scene, hole = Scene(slant=-0.6), make_hole("large", 400, 300)
    truth = scene.shot()
    y, x = np.ogrid[:300, :400]
    off_the_edge = hole & (abs(y - 165 - scene.slant * (x - 200)) > 12)
    return SimpleNamespace(
        scene=scene,
        hole=hole,
        truth=truth,
        target=covered(truth, hole),
        reference=scene.shot(1),
        psnr=lambda image: psnr(image, truth, hole),
        psnr_off_the_edge=lambda image: psnr(image, truth, off_the_edge),
    )


@pytest.fixture(scope="session")
def result(shots):
    return fill(shots.target, shots.hole, [shots.reference])
