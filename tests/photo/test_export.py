import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from psd_tools import PSDImage

from tests.photo import files
from tests.photo.files import FILL_COLOUR, mean_error, opened, refill, samples_of, save, save_tiff, texture
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import dilate
from twinfill.photo import (
    EXPORT_FORMATS,
    Patch,
    composite,
    export_photo,
    export_suffix,
    for_display,
    losses,
    read_photo,
)
from twinfill.photo.profiles import ADOBE_RGB

sides, orientations, seeds = st.integers(1, 70), st.integers(1, 8), st.integers(0, 1000)


def scattered_hole(width, height, seed):
    random, hole = np.random.default_rng(seed), np.zeros((height, width), np.uint8)
    for _ in range(random.integers(1, 4)):
        start, end = random.integers(0, (width, height), (2, 2)).tolist()
        cv2.line(hole, start, end if random.random() < 0.5 else start, 1, int(random.integers(1, 9)))
    return hole > 0


@settings(max_examples=60)
@given(sides, sides, st.integers(1, 4), st.sampled_from([np.uint8, np.uint16]), orientations, st.booleans(), seeds)
def test_a_lossless_export_changes_only_the_hole(
    tmp_path_factory, width, height, channels, dtype, orientation, to_png, seed
):
    samples, hole = texture(width, height, channels, dtype, seed), scattered_hole(width, height, seed)
    options = {"byteorder": "<>"[seed % 2], "compression": "zlib" if seed % 3 else None}
    source = save_tiff(tmp_path_factory.mktemp("a") / "a.tif", samples, orientation, **options)
    result = samples_of(refill(source, ".png" if to_png else ".tif", hole)[0])
    if to_png and channels == 2:
        result = result[..., 2:]  # OpenCV spreads grey over three channels.
    assert result.dtype == dtype
    assert np.array_equal(result[~hole], samples[~hole])
    expected = FILL_COLOUR if channels > 2 else FILL_COLOUR @ [[0.299], [0.587], [0.114]]
    assert np.allclose(result[hole][:, : len(expected)] / files.white(dtype), expected, atol=0.01)


@settings(max_examples=40)
@given(sides, sides, st.sampled_from(["L", "RGB", "CMYK"]), st.integers(0, 2), st.booleans(), orientations, seeds)
def test_a_jpeg_changes_only_in_the_blocks_that_the_hole_touches(
    tmp_path_factory, width, height, mode, subsampling, progressive, orientation, seed
):
    subsampling *= mode == "RGB"
    stored, hole = files.STORED[orientation], scattered_hole(width, height, seed)
    options = {"subsampling": subsampling, "progressive": progressive, "exif": files.camera_exif(orientation)}
    source = tmp_path_factory.mktemp("a") / "a.jpg"
    save(source, stored(texture(width, height, len(mode), seed=seed)), mode, quality=90, **options)
    before, after = opened(source), opened(refill(source, hole=hole)[0])
    assert (after.mode, after.quantization) == (mode, before.quantization)
    assert PIL.ImageOps.exif_transpose(after).size == (width, height)
    rows, columns = (8, 8, 16)[subsampling], (8, 16, 16)[subsampling]
    touched = np.zeros(stored(hole).shape, bool)
    for y, x in np.argwhere(stored(hole)) // (rows, columns):
        touched[y * rows : (y + 1) * rows, x * columns : (x + 1) * columns] = True
    untouched = ~dilate(touched, 1 if subsampling else 0)  # Decoders interpolate chroma across a block's edge.
    assert np.array_equal(np.asarray(after)[untouched], np.asarray(before)[untouched])


@pytest.mark.parametrize("orientation", [1, 6, 7])
@pytest.mark.parametrize(("mode", "options"), [("RGB", {}), ("RGB", {"keep_rgb": True}), ("CMYK", {})])
def test_the_fill_lands_in_a_jpeg_in_its_place_and_colour(tmp_path, mode, options, orientation):
    samples = files.STORED[orientation](texture(200, 150, len(mode)))
    source = save(tmp_path / "a.jpg", samples, mode, quality=95, exif=files.camera_exif(orientation), **options)
    path, hole, notes = refill(source)
    assert np.abs(read_photo(path).pixels[~dilate(~hole, 3)] - FILL_COLOUR * 255).max() < 12
    assert not notes


@pytest.mark.parametrize("suffixes", EXPORT_FORMATS.values())
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_format_shows_the_same_upright_colours(tmp_path, suffixes, dtype):
    source = save_tiff(tmp_path / "a.tif", texture(dtype=dtype), 6, iccprofile=ADOBE_RGB)
    path, hole, _ = refill(source, suffixes[0])
    if path.suffix == ".psd":
        PSDImage.open(path).topil().save(path := tmp_path / "merged.png")
    before, after = read_photo(source), read_photo(path)
    assert mean_error(for_display(after.pixels, after)[~hole], for_display(before.pixels, before)[~hole]) < 3


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".bmp"])
def test_alpha_and_the_colours_under_it_are_kept_exactly(tmp_path, suffix):
    samples = texture(channels=4)
    samples[:10, :, 3] = 0
    path, hole, notes = refill(save(tmp_path / "a.webp", samples, lossless=True, exact=True), suffix)
    assert np.array_equal(np.asarray(opened(path))[~hole], samples[~hole])
    assert not notes


@pytest.mark.parametrize("suffix", [".avif", ".heic"])
def test_lossy_formats_keep_alpha_and_ten_bits(tmp_path, suffix):
    samples = texture(channels=4, dtype=np.uint16)
    path, hole, notes = refill(save_tiff(tmp_path / "a.tif", samples), suffix)
    assert pillow_heif.open_heif(path).info["bit_depth"] == 10
    assert mean_error(np.asarray(opened(path))[~hole], samples[~hole] / 257) < 2
    assert "rounded to 10" in notes[0]


def test_transparency_becomes_white_in_a_jpeg(tmp_path):
    samples = np.zeros((48, 48, 4), np.uint8)
    samples[32:, :, 3], samples[40:, :, 3] = 128, 255
    path, _, notes = refill(save(tmp_path / "a.png", samples), ".jpg")
    assert np.asarray(opened(path))[[4, 36, 44], 4, 0] == pytest.approx([255, 127, 0], abs=1)
    assert "laid over white" in notes[0]


@pytest.mark.parametrize(
    ("channels", "dtype", "options"),
    [
        (3, np.uint8, {"photometric": "cielab"}),
        (3, np.uint16, {"photometric": "cielab"}),
        (4, np.uint16, {"photometric": "separated"}),
        (4, np.uint8, {"extrasamples": ["assocalpha"]}),
        (3, np.float32, {}),
        (3, np.uint16, {"bigtiff": True, "tile": (16, 16)}),
    ],
)
def test_a_tiff_keeps_its_own_kind_of_samples(tmp_path, channels, dtype, options):
    samples = texture(channels=channels, dtype=dtype)
    path, hole, _ = refill(source := save_tiff(tmp_path / "a.tif", samples, **options))
    with tifffile.TiffFile(source) as before, tifffile.TiffFile(path) as after:
        assert after.pages[0].photometric == before.pages[0].photometric
        assert after.pages[0].extrasamples == before.pages[0].extrasamples
    assert np.array_equal(samples_of(path).view(dtype)[~hole], samples[~hole])
    pixels = read_photo(path).pixels
    assert np.allclose(pixels[hole] / files.white(pixels.dtype), FILL_COLOUR, atol=0.04)


def test_further_pages_stay_in_a_tiff_but_a_thumbnail_does_not(tmp_path):
    second = texture(20, 30, 1, np.uint16)[..., 0]
    with tifffile.TiffWriter(source := tmp_path / "a.tif") as file:
        file.write(texture())
        file.write(texture()[::4, ::4], subfiletype=1)
        file.write(second)
    with tifffile.TiffFile(refill(source)[0]) as result:
        assert len(result.pages) == 2
        assert np.array_equal(result.pages[1].asarray(), second)
    assert refill(source, ".png")[2] == [losses.PREVIEW_PAGE, "Its further pages are not in the PNG."]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_psd_has_the_original_under_a_masked_layer_for_each_fill(tmp_path, channels, dtype):
    samples = texture(channels=channels, dtype=dtype)
    photo = read_photo(save_tiff(tmp_path / "a.tif", samples))
    patches = [files.flat_patch(photo, scattered_hole(96, 64, seed)) for seed in (1, 2)]
    notes = export_photo(photo, patches, tmp_path / "a.psd")
    original, *fills = document = PSDImage.open(tmp_path / "a.psd")
    assert [layer.name for layer in document] == ["Original", "Fill 1", "Fill 2"]
    assert np.array_equal(np.rint(original.numpy()[..., :channels] * files.white(dtype)), samples)
    for layer, patch in zip(fills, patches, strict=True):
        assert layer.bbox == patch.box
        assert np.array_equal(layer.numpy("mask")[..., 0], patch.hole)
        assert np.allclose(layer.numpy("color")[patch.hole], FILL_COLOUR if channels > 1 else 0.458, atol=0.01)
    assert "still shows what was removed" in notes[-1]


def test_the_fill_alone_hides_nothing_under_its_transparency(tmp_path):
    path, hole, _ = refill(save(tmp_path / "a.jpg", texture()), ".png", fill_only=True)
    result = samples_of(path)
    assert not result[~hole].any()
    assert np.allclose(result[hole], [*FILL_COLOUR * 255, 255], atol=1)


def test_a_quality_compresses_the_whole_jpeg_anew(tmp_path):
    path, _, notes = refill(source := save(tmp_path / "a.jpg", texture(), quality=98), quality=30)
    assert path.stat().st_size < source.stat().st_size / 2
    assert "compressed anew" in notes[0]


@pytest.mark.parametrize(
    ("suffix", "options", "cause"),
    [(".gif", {}, "must end in one of"), (".jpg", {"fill_only": True}, r"\.png"), (".webp", {}, "16383 pixels a side")],
)
def test_an_impossible_export_writes_nothing(tmp_path, suffix, options, cause):
    with pytest.raises(InputError, match=cause):
        refill(save(tmp_path / "a.png", texture(17_000, 2)), suffix, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


def test_the_suffix_to_propose_follows_the_content(tmp_path):
    assert export_suffix(read_photo(save(tmp_path / "a.JPEG", texture()))) == ".JPEG"
    assert export_suffix(read_photo(save(tmp_path / "a.jpg", texture(), format="PNG"))) == ".png"


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".psd"])
def test_a_photo_with_no_fill_comes_out_as_it_went_in(tmp_path, suffix):
    source, path = save(tmp_path / "a.jpg", texture()), tmp_path / f"b{suffix}"
    export_photo(read_photo(source), [], path)
    assert np.array_equal(PIL.Image.open(path).convert("RGB"), opened(source))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_psds_fill_reaches_past_its_mask_and_references_come_hidden(tmp_path, dtype):
    photo = read_photo(save_tiff(tmp_path / "a.tif", texture(dtype=dtype)))
    box, hole = Box(10, 10, 50, 40), np.pad(np.ones((10, 20), bool), 10)
    fill = Patch(box, texture(40, 30, dtype=dtype, seed=1), hole)
    export_photo(photo, [fill], tmp_path / "a.psd", hidden_layers=[("港.jpg", Patch(box, fill.pixels[::-1], ~hole))])
    _, layer, reference = PSDImage.open(tmp_path / "a.psd")
    assert np.array_equal(np.rint(layer.numpy("color") * files.white(dtype)), fill.pixels)
    assert np.array_equal(layer.numpy("mask")[..., 0], hole)
    assert (layer.visible, reference.visible, reference.name) == (True, False, "港.jpg")
    assert np.array_equal(reference.numpy("shape")[..., 0], ~hole)
    assert np.array_equal(read_photo(tmp_path / "a.psd").pixels, composite(photo, [fill])[0])
