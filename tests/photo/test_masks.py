import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.photo.files import STORED, camera_exif, save, texture
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box
from twinfill.photo import filled_alpha, grow_mask, read_mask, write_mask

SIZE = (120, 80)
HOLE = np.zeros(SIZE[::-1], bool)
HOLE[21:50, 30:75] = HOLE[60:, 100:110] = True
WHITE = HOLE * np.uint8(255)


def painted(colour, ground):
    return np.where(HOLE[..., None], colour, ground).astype(np.uint8)


def palette(path):
    image = PIL.Image.frombytes("P", SIZE, (~HOLE).tobytes())
    image.putpalette([128, 0, 0, 0, 0, 0])
    image.save(path)


SAVED = {
    "1-bit.png": lambda path: save(path, HOLE),
    "1-bit.tif": lambda path: save(path, HOLE, compression="group4"),
    "grey.bmp": lambda path: save(path, WHITE),
    "zeros and ones.png": lambda path: save(path, HOLE.astype(np.uint8)),
    "16-bit.png": lambda path: save(path, HOLE * np.uint16(65535)),
    "255 in 16 bits.png": lambda path: save(path, HOLE * np.uint16(255)),
    "float.tif": lambda path: save(path, HOLE.astype(np.float32)),
    "rgb.png": lambda path: save(path, painted((255, 255, 255), (0, 0, 0))),
    "opaque rgba.png": lambda path: save(path, painted((255, 255, 255, 255), (0, 0, 0, 255))),
    "blue on black.png": lambda path: save(path, painted((0, 0, 255), (0, 0, 0))),
    "palette.png": palette,
    "noisy.jpg": lambda path: save(path, WHITE, quality=30),
    "turned.jpg": lambda path: save(path, STORED[6](WHITE), exif=camera_exif(6)),
    "white on a layer.png": lambda path: save(path, painted((255, 255, 255, 255), (255, 255, 255, 0))),
    "black on a layer.png": lambda path: save(path, painted((0, 0, 0, 255), (255, 255, 255, 0))),
    "faint red on a layer.webp": lambda path: save(path, painted((255, 0, 0, 90), (0, 0, 0, 0)), quality=80),
    "grey and alpha.png": lambda path: save(path, painted((0, 255), (0, 0))),
}


@pytest.mark.parametrize("name", SAVED)
def test_masks_as_people_save_them_give_the_same_hole(tmp_path, name):
    SAVED[name](tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name, SIZE), HOLE)


def test_black_paint_on_a_layer_with_white_paint_is_no_hole(tmp_path):
    samples = painted((255, 255, 255, 255), (0, 0, 0, 255))
    samples[:10] = (255, 255, 255, 0)
    assert np.array_equal(read_mask(save(tmp_path / "m.png", samples), SIZE), HOLE)


@pytest.mark.parametrize("sigma", [0.6, 3, 6])
def test_a_soft_edge_is_cut_half_way(tmp_path, sigma):
    mask = read_mask(save(tmp_path / "m.png", cv2.GaussianBlur(WHITE, (0, 0), sigma)), SIZE)
    assert np.array_equal(mask[35], HOLE[35])


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 0, 0)])
def test_paint_on_white_needs_inverting_and_says_so(tmp_path, colour):
    path = save(tmp_path / "m.png", painted(colour, (255, 255, 255)))
    assert np.array_equal(read_mask(path, SIZE, invert=True), HOLE)
    with pytest.raises(InputError, match="--invert-mask"):
        read_mask(path, SIZE)


def test_a_mask_saved_by_twinfill_is_never_taken_for_inverted(tmp_path):
    write_mask(~HOLE, tmp_path / "m.png")
    assert np.array_equal(read_mask(tmp_path / "m.png", SIZE), ~HOLE)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (WHITE[:, :100], "100x80 but the photo is 120x80$"),
        (WHITE.T, "turn it"),
        (WHITE * 0, "hole is empty"),
        (WHITE | 255, "covers the whole photo"),
        (texture(*SIZE), "more tones"),
        (np.maximum(WHITE, np.flipud(WHITE) // 2), "more tones"),
        (np.dstack([texture(*SIZE), ~WHITE]), "--mask alpha"),
    ],
)
def test_an_ambiguous_mask_says_why(tmp_path, pixels, cause):
    with pytest.raises(InputError, match=rf"m\.png: .*{cause}"):
        read_mask(save(tmp_path / "m.png", pixels), SIZE)


@given(st.integers(-6, 6), st.integers(0, 100))
def test_growing_and_shrinking_go_by_true_distance(pixels, seed):
    mask = cv2.dilate((np.random.default_rng(seed).random((30, 30)) < 0.01).view(np.uint8), np.ones((7, 7))) > 0
    spreading = mask if pixels >= 0 else ~mask
    distances = np.linalg.norm(np.argwhere(mask | ~mask)[:, None] - np.argwhere(spreading), axis=2)
    reached = (distances.min(axis=1, initial=99) <= abs(pixels) + 0.5).reshape(mask.shape)
    assert np.array_equal(grow_mask(mask, pixels), reached if pixels >= 0 else ~reached)


def test_a_transparent_hole_in_an_opaque_photo_becomes_opaque():
    assert filled_alpha(~WHITE, HOLE, Box.of(HOLE)).min() == 255


def test_the_outline_of_a_cut_out_crosses_the_hole_crisply():
    alpha = np.zeros(HOLE.shape, np.uint16)
    alpha[:, :52] = 65535
    filled = filled_alpha(np.where(HOLE, np.uint16(30000), alpha), HOLE, Box.of(HOLE))
    assert np.count_nonzero(filled != alpha) < 3 * 29


def test_a_fade_of_alpha_continues_across_the_hole():
    alpha, box = np.tile(np.arange(60, 180, dtype=np.uint8), (80, 1)), Box(28, 19, 77, 52)
    assert np.abs(filled_alpha(alpha * ~HOLE, HOLE, box).astype(int) - alpha[box.slices]).max() <= 6
