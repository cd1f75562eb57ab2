import pickle
import struct
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile

from tests.photo.files import STORED, camera_exif, mean_error, save, save_heic, save_tiff, texture
from twinfill.errors import InputError
from twinfill.photo import check_photo, decode_photo, read_photo
from twinfill.photo.formats import JPEG

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic", ".bmp"]


def write(path, pixels, **options):
    return save_heic(path, pixels, **options) if path.suffix == ".heic" else save(path, pixels, quality=95, **options)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_content_decides_the_format_whatever_the_name(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}", texture()).rename(tmp_path / "Straße 写真 [1].NEF.JPG")
    photo = read_photo(path)
    assert photo.name == path.name
    assert photo.pixels.dtype == np.uint8
    assert mean_error(photo.pixels, texture()) < 2


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_every_orientation_opens_upright(tmp_path, suffix, orientation):
    path = tmp_path / f"a{suffix}"
    if suffix == ".tif":
        save_tiff(path, texture(), orientation)
    else:
        write(path, np.ascontiguousarray(STORED[orientation](texture())), exif=camera_exif(orientation))
    assert mean_error(read_photo(path).pixels, texture()) < 2


def test_grey_palette_and_bilevel_files_open_as_rgb(tmp_path):
    for mode in ("L", "P", "1"):
        image = PIL.Image.fromarray(texture()).convert(mode)
        image.save(tmp_path / "a.png")
        assert np.array_equal(read_photo(tmp_path / "a.png").pixels, image.convert("RGB"))


def test_ten_bits_span_the_whole_range(tmp_path):
    photo = read_photo(save_heic(tmp_path / "a.heic", np.full((64, 64, 4), 65535, np.uint16)))
    assert photo.pixels.min() == photo.alpha.min() == 65535


def test_a_saved_selection_is_not_transparency(tmp_path):
    photo = read_photo(save_tiff(tmp_path / "a.tif", texture(channels=4), extrasamples=["unspecified"]))
    assert photo.alpha is None
    assert np.array_equal(photo.pixels, texture(channels=4)[..., :3])


def test_a_tiff_that_is_white_at_zero_opens_the_right_way_round(tmp_path):
    grey = texture(channels=1, dtype=np.uint16)
    assert np.array_equal(
        read_photo(save_tiff(tmp_path / "a.tif", ~grey, photometric="miniswhite")).pixels[..., :1], grey
    )


def test_a_tiff_in_luma_and_chroma_never_opens_in_false_colours(tmp_path):
    with pytest.raises(InputError, match="YCbCr"):
        read_photo(save(tmp_path / "a.tif", texture(), "YCbCr"))


def test_premultiplied_colours_open_at_full_strength(tmp_path):
    samples = np.full((8, 8, 4), (100, 50, 0, 128), np.uint8)
    photo = read_photo(save_tiff(tmp_path / "a.tif", samples, extrasamples=["assocalpha"]))
    assert photo.pixels[0, 0].tolist() == [199, 100, 0]


def test_photos_survive_pickling(tmp_path):
    paths = [save(tmp_path / f"{width}.jpg", texture(width)) for width in (50, 30, 40)]
    photos = pickle.loads(pickle.dumps([read_photo(path) for path in paths]))
    assert [photo.size[0] for photo in photos] == [50, 30, 40]
    assert photos[0].original.format is JPEG


def write_dng(path):
    """A small preview in front of the sensor's data, as cameras do it."""
    sensor = (texture(128, 96, 1, np.uint16)[..., 0] >> 4).astype(np.uint16)
    identity = [number for row in np.eye(3, dtype=int).ravel() for number in (row, 1)]
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (271, "s", 0, "Twin"), (272, "s", 0, "Raw"), (50721, "2i", 9, identity)]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "H", 1, 4095)]
    with tifffile.TiffWriter(path) as file:
        file.write(texture(32, 24), subfiletype=1, subifds=1, extratags=camera, metadata=None)
        file.write(sensor, photometric="cfa", extratags=mosaic, metadata=None)
    return path


@pytest.mark.parametrize("name", ["a.DNG", "a.tif"])
def test_raw_opens_at_full_size(tmp_path, name):
    photo = read_photo(write_dng(tmp_path / name))
    assert (photo.size, photo.pixels.dtype) == ((128, 96), np.uint16)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0.02, 0.7])
def test_a_cut_off_file_is_refused(tmp_path, suffix, kept):
    path = write(tmp_path / f"a{suffix}", texture(300, 200))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=rf"a\{suffix}: .*cut off"):
        read_photo(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"Dear diary", "not a JPEG"), (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a JPEG")],
)
def test_what_is_no_photo_is_refused_by_name(content, cause):
    with pytest.raises(InputError, match=f"^a.jpg: .*{cause}"):
        decode_photo(content, "a.jpg")


def test_a_folder_and_a_missing_file_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path.name}: is a folder"):
        read_photo(tmp_path)
    with pytest.raises(InputError, match=r"gone\.jpg: cannot be read"):
        read_photo(tmp_path / "gone.jpg")


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    data = bytearray(save(path := tmp_path / "a.png", texture()).read_bytes())

    def claim(width, height):
        struct.pack_into(">II", data, 16, width, height)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
        path.write_bytes(data)
        return path

    assert check_photo(claim(16_320, 12_240)) == (16_320, 12_240)
    with pytest.raises(InputError, match="30000x20000 is over the limit of 250 megapixels"):
        read_photo(claim(30_000, 20_000))
