"""The scene that the command line's tests fill."""

from pathlib import Path

import numpy as np

from tests.photo.files import opened
from tests.scenes import Scene, make_hole

SCENE = Scene(320, 240)
TRUTH, HOLE = SCENE.shot(), make_hole("large", 320, 240)
FILL = "fill street.png --mask mask.png"
WITH_REFERENCE = f"{FILL} --ref other.png"
RESTORED = 24
"""In dB. A fill from the reference is well above this, and one from the photo alone well below."""


def pixels(name):
    return np.asarray(opened(Path(name)))
