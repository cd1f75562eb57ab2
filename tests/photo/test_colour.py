import io
import struct

import numpy as np
import PIL.Image
import pillow_heif
import pytest
from PIL import ImageCms, PngImagePlugin

from tests.photo.files import camera_exif, mean_error, opened, refill, save, save_heic, save_tiff, texture
from twinfill.photo import ReferencePhoto, as_reference, engine_inputs, for_display, read_photo
from twinfill.photo.profiles import ADOBE_RGB, PROPHOTO_RGB, REC_709, cicp_profile, rgb_profile

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def flat(colour, dtype=np.uint8):
    return np.full((64, 64, len(colour)), colour, dtype)


def shown(path, screen=None):
    photo = read_photo(path)
    return for_display(photo.pixels, photo, screen)[0, 0].astype(int)


def grey_profile(gamma):
    """An RGB profile with its red curve renamed."""
    return rgb_profile("Grey", REC_709, gamma).replace(b"RGB XYZ ", b"GRAYXYZ ").replace(b"rTRC", b"kTRC")


@pytest.mark.parametrize(
    ("profile", "red"),
    [(ADOBE_RGB, (219, 0, 0)), (PROPHOTO_RGB, (179, 70, 26)), (cicp_profile((12, 13)), (234, 51, 35))],
)
def test_made_profiles_put_srgb_red_at_its_published_value(profile, red):
    image = ImageCms.profileToProfile(PIL.Image.new("RGB", (1, 1), "red"), io.BytesIO(SRGB), io.BytesIO(profile))
    assert image.getpixel((0, 0)) == pytest.approx(red, abs=2)


def test_display_goes_from_the_photos_profile_to_the_screens(tmp_path):
    path = save(tmp_path / "a.png", flat((219, 0, 0)), icc_profile=ADOBE_RGB)
    assert shown(path) == pytest.approx((255, 0, 0), abs=2)
    assert shown(path, PROPHOTO_RGB) == pytest.approx((179, 70, 26), abs=2)


def test_srgb_under_any_name_is_not_converted(tmp_path):
    tagged = read_photo(save(tmp_path / "a.png", texture(), icc_profile=SRGB))
    assert for_display(tagged.pixels, tagged) is tagged.pixels
    assert as_reference(tagged, read_photo(save(tmp_path / "b.png", texture()))).image is tagged.pixels


def test_a_reference_arrives_in_the_targets_colours_and_never_lends_its_transparent_pixels(tmp_path):
    target = read_photo(save_tiff(tmp_path / "a.tif", texture(dtype=np.uint16), iccprofile=PROPHOTO_RGB))
    samples = flat((255, 0, 0, 255))
    samples[:5, :, 3] = 100
    painted = np.eye(64, dtype=bool)
    [reference] = engine_inputs(
        target, [ReferencePhoto(read_photo(save(tmp_path / "b.png", samples)), painted)]
    ).references
    assert reference.name == "b.png"
    assert reference.image[9, 9] / 257 == pytest.approx((179, 70, 26), abs=2)
    assert np.array_equal(reference.exclude, painted | (samples[..., 3] < 255))


def test_a_grey_photo_is_shown_by_its_profile_and_takes_grey_references(tmp_path):
    path = save(tmp_path / "a.png", flat((128,)), icc_profile=grey_profile(1.0))
    assert shown(path) == pytest.approx((188,) * 3, abs=1)
    assert shown(refill(path, ".webp")[0]) == pytest.approx((188,) * 3, abs=1)
    assert opened(refill(path)[0]).info["icc_profile"] == grey_profile(1.0)
    reference = as_reference(read_photo(save(tmp_path / "b.png", texture())), read_photo(path))
    assert not np.ptp(reference.image, axis=2).any()


@pytest.mark.parametrize("profile", [grey_profile(1.0), ADOBE_RGB[:200], b"not a profile"])
def test_a_profile_that_cannot_apply_is_ignored_as_viewers_do(tmp_path, profile):
    assert shown(save(tmp_path / "a.jpg", flat((100, 100, 100)), icc_profile=profile)).tolist() == [100] * 3


@pytest.mark.parametrize(("suffix", "strip"), [(".jpg", False), (".jpg", True), (".png", False), (".tif", False)])
def test_adobe_rgb_declared_only_in_exif_is_honoured(tmp_path, suffix, strip):
    exif = camera_exif(xA001=0xFFFF, xA005={1: "R03"})
    source = save(tmp_path / "a.jpg", flat((219, 0, 0)), exif=exif, quality=100)
    path, _, _ = refill(source, suffix, strip_metadata=strip)
    assert shown(path) == pytest.approx((255, 0, 0), abs=8)
    assert ("icc_profile" in opened(path).info) == (strip or suffix != ".jpg")


def test_a_pngs_gamma_is_honoured_and_kept(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", struct.pack(">I", 100_000))
    source = save(tmp_path / "a.png", flat((128, 128, 128)), pnginfo=info)
    assert opened(refill(source)[0]).info == {"gamma": 1.0}
    assert shown(refill(source, ".tif")[0]) == pytest.approx((188,) * 3, abs=1)


@pytest.mark.parametrize("suffix", [".heic", ".avif", ".png", ".tif", ".jpg"])
def test_hdr_stays_hdr_where_it_can_and_is_tone_mapped_where_not(tmp_path, suffix):
    mid_grey = flat((0.4218 * 65535,) * 3, np.uint16)  # 42 nits in PQ, a fifth of paper white
    colours = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9, "full_range_flag": 1}
    path, _, notes = refill(save_heic(tmp_path / "a.heic", mid_grey, **colours), suffix)
    assert shown(path) == pytest.approx((124,) * 3, abs=3)
    assert any("tone-mapped" in note for note in notes) == (suffix in (".tif", ".jpg"))
    if suffix in (".heic", ".avif"):
        assert pillow_heif.open_heif(path).info["nclx_profile"]["transfer_characteristics"] == 16
    assert (b"cICP\x09\x10" in path.read_bytes()) == (suffix == ".png")


def test_lab_and_cmyk_become_plain_srgb_in_formats_without_them(tmp_path):
    lab = save_tiff(tmp_path / "lab.tif", flat((138, 81, 70)), photometric="cielab")
    assert mean_error(np.asarray(opened(refill(lab, ".png")[0]))[0, 0], (255, 0, 0)) < 4
    path, _, notes = refill(save(tmp_path / "paper.jpg", flat((0, 0, 0, 0)), "CMYK"), ".png")
    assert opened(path).getpixel((0, 0)) == (255, 255, 255)
    assert "converted to RGB" in notes[0]
