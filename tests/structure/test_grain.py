import numpy as np
import pytest

from tests.structure.filling import oval
from twinfill.imaging.boxes import Box
from twinfill.imaging.frames import Frame
from twinfill.structure.grain import grain_of
from twinfill.structure.pyramid import MaskedPhoto, PyramidLevel
from twinfill.structure.rim_error import rim_cells
from twinfill.structure.transforms import about, reflection, shift_by, unit_vector


@pytest.mark.parametrize("contrast", [12, 100])
@pytest.mark.parametrize("angle", [0.0, 0.5, 2.0])
def test_grain_tells_copies_that_keep_the_run_of_stripes_from_those_that_turn_it(angle, contrast):
    across = np.indices((200, 200)).T @ unit_vector(angle + np.pi / 2)
    photo = np.dstack([128 + contrast * np.sin(across)] * 3).astype(np.uint8)
    hole, whole = oval(photo, (100, 100), (15, 15)), Box.of(photo)
    level = PyramidLevel.of(MaskedPhoto(photo, hole, hole, 0), Box.around(hole), Frame(whole, whole.size))
    mirrors = about(np.full((1, 2), 100), np.stack([reflection(angle + turn) for turn in (0, np.pi / 2, np.pi / 4)]))
    transforms = shift_by(np.array([[61, 0]])) @ np.r_[np.eye(3)[None], mirrors]
    _, errors, seen = rim_cells(level, grain_of(level), 300).errors(transforms).transpose(1, 0, 2)
    *kept, turned = (errors * seen).sum(1) / seen.sum(1)
    assert turned > 0.5
    assert max(kept) < turned / 3
