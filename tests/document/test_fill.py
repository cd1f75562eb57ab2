import numpy as np
import pytest

from twinfill.document.fill import cut_fill
from twinfill.document.tiled_mask import TiledMask
from twinfill.imaging.boxes import Box, Tile
from twinfill.photo import Photo, composite


@pytest.mark.parametrize(("kind", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_a_feather_blends_only_in_the_band_that_it_adds(kind, white):
    photo, box = Photo("", b"", np.zeros((300, 400, 3), kind)), Box(230, 230, 280, 280)
    around = box.grown(10)
    tile = Tile(around, np.full((around.height, around.width, 3), white, kind))
    fill = cut_fill(photo, TiledMask.of_box(photo.size, box), 10, [tile])
    pixels = composite(photo, fill.patches())[0][..., 0]
    assert (pixels[box.slices] == white).all()
    assert Box.around(pixels > 0) == around
    assert (np.diff(pixels[250, 279:291].astype(float)) < 0).all()
