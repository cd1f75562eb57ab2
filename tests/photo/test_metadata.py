import base64
import io

import numpy as np
import PIL.Image
import pytest
from PIL import IptcImagePlugin, PngImagePlugin

from tests.photo.files import (
    EXIF_IFD,
    GPS_IFD,
    MAKER_NOTE,
    ORIENTATION,
    camera_exif,
    opened,
    photoshop_block,
    refill,
    save,
    segment,
    texture,
    with_thumbnail,
    xmp_packet,
)
from twinfill.photo import read_photo
from twinfill.photo.profiles import ADOBE_RGB

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"]
CAPTION = b"\x1c\x02\x78\x00\x05Quay."


def exif_of(path):
    return (PIL.Image.open(io.BytesIO(path.read_bytes())) if path.suffix == ".tif" else opened(path)).getexif()


@pytest.fixture
def camera_jpeg(tmp_path):
    return save(
        tmp_path / "a.jpg",
        texture(),
        exif=camera_exif(6),
        xmp=xmp_packet('tiff:Orientation="6"'),
        icc_profile=ADOBE_RGB,
        dpi=(300, 300),
        comment="Harbour",
        extra=segment(0xED, photoshop_block([(1028, CAPTION)])),
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("by_way_of", SUFFIXES)
def test_metadata_survives_from_any_format_to_any_other(camera_jpeg, by_way_of, suffix):
    path, _, _ = refill(refill(camera_jpeg, by_way_of)[0], suffix)
    image, exif = opened(path), exif_of(path)
    assert (exif[0x010F], exif[0x013B], exif.get_ifd(GPS_IFD)[2]) == ("Twin", "A. Photographer", (51, 30, 0))
    assert exif.get_ifd(EXIF_IFD)[MAKER_NOTE] == b"MAKER\0\x01\x02\x03 private bytes"
    assert image.info["icc_profile"] == ADOBE_RGB
    assert "Grün".encode() in image.info["xmp"]
    # The rows are turned upright, and both tags say so, unless a JPEG's blocks were kept.
    orientation = 6 if by_way_of == suffix == ".jpg" else 1
    assert (exif.get(ORIENTATION, 1), image.size) == (orientation, (96, 64) if orientation == 6 else (64, 96))
    assert f'tiff:Orientation="{orientation}"'.encode() in image.info["xmp"]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp"])
def test_the_resolution_is_kept(camera_jpeg, suffix):
    assert opened(refill(camera_jpeg, suffix)[0]).info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_a_jpeg_with_two_resolutions_keeps_both(tmp_path):
    exif = PIL.Image.Exif()
    exif.update({282: 72, 283: 72, 296: 2})
    result = opened(refill(save(tmp_path / "a.jpg", texture(), dpi=(300, 300), exif=exif))[0])
    assert (result.info["jfif_density"], result.getexif()[282]) == ((300, 300), 72)


def test_a_name_that_is_not_ascii_reaches_a_tiff_unchanged(tmp_path):
    exif = PIL.Image.Exif()
    exif.update({0x013B: "Zoë 港".encode(), 40091: "Quay".encode("utf-16-le"), 18246: 4})
    result = exif_of(refill(save(tmp_path / "a.jpg", texture(), exif=exif), ".tif")[0])
    assert (result[0x013B].encode("latin-1").decode(), result[40091], result[18246]) == ("Zoë 港", exif[40091], 4)


@pytest.mark.parametrize("by_way_of", [".jpg", ".png", ".tif"])
def test_an_iptc_caption_is_kept(camera_jpeg, by_way_of):
    path, _, _ = refill(refill(camera_jpeg, by_way_of)[0], ".jpg")
    assert IptcImagePlugin.getiptcinfo(opened(path)) == {(2, 120): b"Quay."}


def test_png_text_is_kept_even_after_the_pixels(tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add_text("Title", "港", zip=True)
    data = save(source := tmp_path / "a.png", texture(), pnginfo=info).read_bytes()
    PngImagePlugin.putchunk(late := io.BytesIO(), b"tEXt", b"Author\0Zo\xeb")
    source.write_bytes(data[:-12] + late.getvalue() + data[-12:])
    assert opened(refill(source)[0]).text == {"Title": "港", "Author": "Zoë"}
    assert "no place for its text" in refill(source, ".webp")[2][0]


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".psd"])
def test_no_hidden_picture_leaves_with_the_file(tmp_path, suffix):
    hidden = save(io.BytesIO(), texture(48, 32), format="JPEG").getvalue()
    coded = base64.b64encode(hidden).decode()
    google = 'xmlns:GCamera="http://ns.google.com/photos/1.0/camera/" GCamera:MotionPhoto="1"'
    source = save(
        tmp_path / "a.jpg",
        texture(),
        exif=with_thumbnail(camera_exif(maker_note=b"MAKER\0" + hidden + b"after"), hidden),
        xmp=xmp_packet(f'{google} my:Depth="{coded}"', f"<xmp:Thumbnails><my:i>{coded}</my:i></xmp:Thumbnails>"),
        extra=segment(0xED, photoshop_block([(1036, hidden)])) + segment(0xE2, b"FPXR\0" + hidden),
    )
    source.write_bytes(source.read_bytes() + hidden + b"ftypmp42 a video")
    path, _, notes = refill(source, suffix)
    data = path.read_bytes()
    for trace in (hidden[-60:-2], coded[-60:].encode(), b"ftypmp42", b"MotionPhoto", b"Thumbnails"):
        assert trace in source.read_bytes()
        assert trace not in data
    assert b"MAKER\0" + bytes(len(hidden)) + b"after" in data  # The rest of the maker note has not moved.
    assert "Grün".encode() in data
    assert any("shows what was removed" in note for note in notes)


def test_exif_kept_as_png_text_loses_its_thumbnail_too(tmp_path):
    hidden = save(io.BytesIO(), texture(48, 32), format="JPEG").getvalue()
    exif, info = with_thumbnail(camera_exif(), hidden), PngImagePlugin.PngInfo()
    info.add_text("Raw profile type exif", f"\nexif\n{len(exif)}\n{exif.hex()}\n", zip=True)
    path, _, _ = refill(save(tmp_path / "a.png", texture(), pnginfo=info))
    assert (opened(path).text, exif_of(path)[0x010F]) == ({}, "Twin")
    assert hidden[-60:] not in path.read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_stripping_leaves_only_what_decides_the_look(camera_jpeg, suffix):
    path, _, _ = refill(camera_jpeg, suffix, strip_metadata=True)
    for trace in (b"Photographer", b"2024:05", b"MAKER", b"xmpmeta", b"Harbour", b"Quay"):
        assert trace not in path.read_bytes()
    assert not exif_of(path).get_ifd(GPS_IFD)
    assert exif_of(path).get(ORIENTATION, 1) == (6 if suffix == ".jpg" else 1)
    assert opened(path).info["icc_profile"] == ADOBE_RGB


def test_metadata_too_long_for_a_jpeg_loses_only_its_longest_part(tmp_path):
    xmp = xmp_packet(elements=f"<my:History>{'a step; ' * 10_000}</my:History>")
    source = save(tmp_path / "a.webp", texture(), xmp=xmp, exif=camera_exif(maker_note=b"x" * 70_000))
    path, _, notes = refill(source, ".jpg")
    assert "Grün".encode() in opened(path).info["xmp"]
    assert exif_of(path).get_ifd(EXIF_IFD) == {0x9003: "2024:05:06 07:08:09"}
    assert "the maker note is left out" in notes[1]
    assert "my:History is left out" in notes[2]


@pytest.mark.parametrize("seed", range(40))
def test_damaged_metadata_never_costs_the_photo(tmp_path, seed):
    random = np.random.default_rng(seed)
    exif, xmp = (np.frombuffer(block, np.uint8).copy() for block in (camera_exif(), xmp_packet()))
    for block in (exif[10:], xmp):
        block[random.integers(0, len(block), 6)] = random.integers(0, 256, 6)
    source = save(tmp_path / "a.jpg", texture(40, 40), dpi=(72, 72), exif=exif.tobytes(), xmp=xmp.tobytes())
    path, _, _ = refill(source, (".jpg", ".tif", ".png")[seed % 3])
    assert read_photo(path).size == (40, 40)
