import io
import pickle
import struct
import zlib

import numpy as np
import PIL.Image
import pytest

from tests.photo.files import (
    STORED,
    camera_exif,
    mean_error,
    refill,
    samples_of,
    save,
    save_heic,
    save_tiff,
    texture,
    write_dng,
)
from twinfill.errors import InputError
from twinfill.photo import (
    capture_time,
    check_photo,
    decode_photo,
    export_photo,
    export_suffix,
    losses,
    read_photo,
    read_thumbnail,
)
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
    [
        (b"", "empty"),
        (b"\0\0\0 ftypavis" + bytes(99), "animated AVIF"),
        (b"Dear diary", "not a JPEG"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not a JPEG"),
    ],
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


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_only_its_end_marker_opens_and_exports_quietly(tmp_path, capfd, progressive):
    whole = read_photo(path := save(tmp_path / "a.jpg", texture(), progressive=progressive))
    path.write_bytes(whole.data[:-2])
    assert np.array_equal(read_photo(path).pixels, whole.pixels)
    assert np.array_equal(read_photo(refill(path)[0]).pixels[:8], whole.pixels[:8])
    assert not capfd.readouterr().err


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_with_no_end_marker_opens_whatever_follows_it_unless_it_is_cut_off(tmp_path, progressive):
    whole = read_photo(path := save(tmp_path / "a.jpg", texture(), progressive=progressive))
    video, noise = b"\0\0\0\x18ftypmp42" + bytes(500), (np.random.default_rng(seed).bytes(3000) for seed in range(20))
    for trailer in (*noise, bytes(999), b"\xff" * 99, b"Taken at noon", whole.data, video):
        path.write_bytes(whole.data[:-2] + trailer)
        assert np.array_equal(read_photo(path).pixels, whole.pixels)
    exported, _, notes = refill(path)
    assert notes == [losses.VIDEO]
    assert np.array_equal(read_photo(exported).pixels[:8], whole.pixels[:8])
    last_scan = whole.data.rindex(b"\xff\xda")
    for length in (len(whole.data) - 200, last_scan + 20, last_scan, len(whole.data) // 2):
        with pytest.raises(InputError, match="cut off"):
            decode_photo(whole.data[:length] + b"Taken at noon", "a.jpg")


def test_a_jpeg_with_an_odd_scan_header_exports_quietly_and_is_no_other_files_fault(tmp_path, capfd):
    data = save(path := tmp_path / "odd.jpg", texture()).read_bytes()
    path.write_bytes(data.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00", 1))
    assert path.read_bytes() != data
    refill(path)
    assert not capfd.readouterr().err
    with pytest.raises(InputError, match=r"^cut\.png: the file is damaged, cut off or coded in a rare way$"):
        decode_photo(save(tmp_path / "a.png", texture()).read_bytes()[:500], "cut.png")


def test_a_tiff_in_a_rare_compression_opens_or_is_refused_by_that_name(tmp_path):
    coded = save(io.BytesIO(), texture(), format="JPEG", quality=95).getvalue()

    def tiff(compression):
        """One strip that is a whole JPEG, as old scanners wrote it."""
        tags = {256: 96, 257: 64, 258: 8, 259: compression, 262: 6, 273: 200, 277: 3, 278: 64, 279: len(coded)}
        tags |= {512: 1, 513: 200, 514: len(coded)}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        return (b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries).ljust(200, b"\0") + coded

    assert mean_error(decode_photo(tiff(6), "a.tif").pixels, texture()) < 3
    with pytest.raises(InputError, match="JPEG 2000 compression"):
        decode_photo(tiff(34712), "a.tif")


def test_floats_open_at_their_own_range_and_stay_so_outside_the_hole(tmp_path):
    samples = texture(dtype=np.float32) * 40
    samples[0, :3, 0] = -1, np.nan, np.inf
    pixels = read_photo(source := save_tiff(tmp_path / "a.tif", samples)).pixels
    assert np.array_equal(pixels[1:], samples[1:])
    assert pixels[0, :3, 0].tolist() == [0, 0, pixels.max()]
    path, hole, _ = refill(source)
    assert np.array_equal(samples_of(path)[~hole], samples[~hole], equal_nan=True)
    assert "above white is clipped" in refill(source, ".png")[2][0]


@pytest.mark.parametrize("size", [(96, 64), (33, 1000), (64, 64)])
@pytest.mark.parametrize("boxed", [False, True])
def test_jpeg_xl_opens_with_its_metadata(tmp_path, size, boxed):
    import pillow_jxl  # noqa: F401

    metadata = {"exif": camera_exif(), "use_container": True, "compress_metadata": size == (64, 64)} if boxed else {}
    path = save(tmp_path / "a.jxl", pixels := texture(*size, 4), lossless=True, effort=1, **metadata)
    photo = read_photo(path)
    assert np.array_equal(np.dstack([photo.pixels, photo.alpha]), pixels)
    assert (check_photo(path), export_suffix(photo), photo.original.left_out) == (size, ".png", ())
    assert (b"Photographer" in refill(path, ".jpg")[0].read_bytes()) == boxed


def test_a_gif_opens(tmp_path):
    path = save(tmp_path / "a.gif", texture())
    assert np.array_equal(read_photo(path).pixels, PIL.Image.open(path).convert("RGB"))


@pytest.mark.parametrize(("channels", "dtype"), [(1, np.uint8), (3, np.uint16), (4, np.uint8), (4, np.uint16)])
def test_a_psd_opens_as_its_flattened_picture_and_says_that_its_layers_would_go(tmp_path, channels, dtype):
    source = save_tiff(
        tmp_path / "a.tif", texture(channels=channels, dtype=dtype), resolution=(300, 300), resolutionunit="inch"
    )
    flat, layered = (read_photo(refill(source, suffix)[0]) for suffix in (".png", ".psd"))
    assert mean_error(layered.pixels, flat.pixels) < 1
    assert (layered.pixels.dtype, layered.original.left_out) == (dtype, (losses.LAYERS,))
    assert layered.original.metadata.dpi == pytest.approx((300, 300))
    assert np.array_equal(layered.alpha, flat.alpha)


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_a_thumbnail_is_small_and_upright_and_the_capture_time_is_read(tmp_path, suffix):
    source = save(tmp_path / "a.jpg", STORED[6](texture()), quality=95, exif=camera_exif(6, x9291="25"))
    photo, path = read_photo(source), tmp_path / f"b{suffix}"
    export_photo(photo, [], path)
    assert mean_error(read_thumbnail(path, 48), texture()[::2, ::2]) < 4
    assert capture_time(path) == 1714979289.25
    assert capture_time(save(tmp_path / "plain.png", texture())) is None
