"""What files hold beside the photo: kept and filled where that can be done, and otherwise left out and named."""

import io
import re
import struct
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL import IptcImagePlugin, PngImagePlugin

from tests.photo import files
from tests.photo.files import EXIF_IFD, STORED, camera_exif, opened, refill, save, segment, texture, xmp_packet
from tests.scenes import painting
from twinfill.imaging.boxes import Box
from twinfill.imaging.filters import dilate
from twinfill.photo import Patch, export_losses, export_photo, losses, read_photo
from twinfill.photo.formats import RAW

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(500)
HDR = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"'
MAP_FACTS = {
    "Adobe": {"xmp": xmp_packet(f'{HDR} hdrgm:GainMapMax="2" hdrgm:HDRCapacityMax="2"')},
    "Apple": {"xmp": xmp_packet('xmlns:a="http://ns.apple.com/HDRGainMap/1.0/" a:HDRGainMapHeadroom="4"')},
    "ISO": {"extra": segment(0xE2, b"urn:iso:std:iso:ts:21496:-1\0" + bytes(range(40)))},
}


def coded(pixels, **options):
    return save(io.BytesIO(), pixels, format="JPEG", quality=95, **options).getvalue()


def gains_for(pixels):
    """A camera's: steeply more for the highlights, and drifting across the frame."""
    grey = (
        cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) / 255
    )
    return (200 * grey**2 + np.linspace(0, 40, grey.shape[1])).astype(np.uint8)


@pytest.mark.parametrize(
    ("maker", "orientation", "options"),
    [("Adobe", 1, {}), ("Apple", 6, {}), ("ISO", 3, {}), ("Adobe", 8, {"quality": 95, "strip_metadata": True})],
)
def test_a_gain_map_is_kept_and_follows_the_fill(tmp_path, maker, orientation, options):
    truth, box = painting(320, 240, seed=3), Box(60, 50, 140, 130)
    lamp = truth.copy()
    lamp[box.slices] = 255
    stored = STORED[orientation]
    photo = coded(stored(lamp), exif=camera_exif(orientation), xmp=xmp_packet(HDR))
    (source := tmp_path / "a.jpg").write_bytes(photo + coded(stored(gains_for(lamp)), **MAP_FACTS[maker]) + VIDEO)
    patch = Patch(box, truth[box.slices], np.ones((80, 80), bool))
    notes = export_photo(read_photo(source), [patch], path := tmp_path / "b.jpg", **options)
    assert not any("gain map" in note for note in notes)

    with PIL.Image.open(path) as result:  # Pillow finds the map by the index alone.
        entry = result._getmp()[0xB002][1]
        start = path.read_bytes().index(b"MPF\0") + 4 + entry["DataOffset"]
    gain_map = path.read_bytes()[start:]
    assert len(gain_map) == entry["Size"]
    assert next(iter(MAP_FACTS[maker].values())) in gain_map
    turn = STORED[1] if options else stored
    error = np.abs((gains := np.asarray(PIL.Image.open(io.BytesIO(gain_map)), float)) - turn(gains_for(truth)))
    inside = np.zeros((120, 160), bool)
    inside[25:65, 30:70] = True
    assert error[turn(inside)].mean() < 3
    before = np.asarray(PIL.Image.open(io.BytesIO(coded(turn(gains_for(lamp))))))
    assert files.mean_error(gains[turn(~dilate(inside, 10))], before[turn(~dilate(inside, 10))]) <= (
        2.5 if options else 0
    )
    if maker == "Adobe":
        assert f'Item:Length="{len(gain_map)}"'.encode() in path.read_bytes()
        program = "import pyvips, sys; print(len(pyvips.Image.uhdrload(sys.argv[1]).get('gainmap-data')))"
        assert files.run_python(program, path) == f"{len(gain_map)}\n"  # Google's own decoder.
    assert "gain map is left out" in " ".join(export_losses(read_photo(source), tmp_path / "c.heic"))


def test_a_gain_map_that_a_crop_left_behind_is_not_applied(tmp_path):
    (source := tmp_path / "a.jpg").write_bytes(coded(texture()) + coded(texture(32, 48, 1), **MAP_FACTS["Adobe"]))
    path, _, notes = refill(source)
    assert (notes, path.read_bytes().count(b"\xff\xd8\xff")) == ([losses.GAIN_MAP], 1)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic"])
def test_a_video_after_the_image_is_named_before_anything_is_written(tmp_path, suffix):
    source = tmp_path / f"a{suffix}"
    (files.save_heic if suffix == ".heic" else save)(source, texture())
    source.write_bytes(source.read_bytes() + struct.pack(">I4s", 8 + len(VIDEO), b"mpvd") + VIDEO)
    assert losses.VIDEO in (ahead := export_losses(read_photo(source), source))
    path, _, notes = refill(source)
    assert (notes, b"ftypmp42" in path.read_bytes()) == (ahead, False)


def test_layers_frames_and_second_views_are_named_ahead(tmp_path):
    tifffile.imwrite(layered := tmp_path / "a.tif", texture(), extratags=[(37724, 7, 4, b"8BIM")])
    frames = {"save_all": True, "append_images": [PIL.Image.fromarray(texture(seed=1))]}
    expected = {layered: losses.LAYERS, save(tmp_path / "a.mpo", texture(), **frames): losses.FURTHER_PICTURE}
    expected |= {save(tmp_path / f"a.{kind}", texture(), **frames): losses.FURTHER_FRAMES for kind in ("png", "gif")}
    for source, loss in expected.items():
        assert export_losses(read_photo(source), tmp_path / "b.png") == [loss]


@pytest.mark.parametrize(
    "preview",
    [
        lambda a: a,
        np.rot90,
        lambda a: np.pad(a, ((10, 10), (0, 0), (0, 0))),
        lambda a: a[..., 1],
        lambda a: a[:, 10:70],
        lambda a: a[:, :50],
        lambda a: np.rot90(a[28:, 40:]),
        lambda a: np.pad(a, ((0, 30), (0, 10), (0, 0)), constant_values=255),
        lambda a: cv2.resize(a, (50, 50), interpolation=cv2.INTER_AREA),
        lambda a: a[3:9, 60:68],
    ],
)
def test_a_small_page_that_shows_the_photo_goes_and_another_picture_stays(tmp_path, preview):
    first, other = painting(320, 240, seed=1), painting(80, 60, seed=2)
    with tifffile.TiffWriter(source := tmp_path / "a.tif") as file:
        for page in (first, preview(cv2.resize(first, (80, 60), interpolation=cv2.INTER_AREA)), other):
            file.write(page, metadata=None)
    path, _, notes = refill(source)
    with tifffile.TiffFile(path) as result:
        assert [np.array_equal(page.asarray(), other) for page in result.pages] == [False, True]
    assert losses.PREVIEW_PAGE in notes


@pytest.mark.parametrize(("size", "flag"), [((80, 60), 0), ((200, 100), 1)])
def test_a_tiff_that_starts_with_its_thumbnail_opens_as_the_photo(tmp_path, size, flag):
    photo, packet = painting(320, 240, seed=1), xmp_packet(FACES, listed("dc:subject", ["Quay"]))
    with tifffile.TiffWriter(source := tmp_path / "a.tif") as file:
        thumbnail = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        file.write(thumbnail, subfiletype=flag, metadata=None, extratags=[(700, 1, len(packet), packet)])
        file.write(photo, metadata=None)
    assert np.array_equal(read_photo(source).pixels, photo)
    path, _, notes = refill(source)
    with tifffile.TiffFile(path) as result:
        assert ([page.shape for page in result.pages], notes) == ([photo.shape], [losses.PREVIEW_PAGE])
    assert b"Quay" in path.read_bytes()


def maker_exif(header, entries, content, *, from_note=False):
    """A big-endian maker note. A value of None is the offset of `content`, which follows the directory."""

    def note(start):
        offset = len(header) + 6 + 12 * len(entries) + (0 if from_note else start)
        records = (struct.pack(">HHII", *entry[:3], offset if entry[3] is None else entry[3]) for entry in entries)
        return header + struct.pack(">H", len(entries)) + b"".join(records) + bytes(4) + content

    return camera_exif(maker_note=note(camera_exif(maker_note=note(0)).index(header) - 6))


NOISE = np.random.default_rng(0).bytes(3072)
PIXELS = painting(64, 48, seed=4).tobytes()
PREVIEWS = {
    "an ETC1 texture": (b"SEMC MS\0" + bytes(12), [(0x201, 4, 1, None), (0x202, 4, 1, len(NOISE))], NOISE),
    "unknown tags and coding": (b"MAKER\0", [(0x77, 4, 1, None), (0x78, 4, 1, len(NOISE))], NOISE),
    "bare pixels as a value": (b"MAKER\0", [(1, 3, 1, 0), (0x77, 7, len(PIXELS), None)], PIXELS),
    "a PNG as a value": (b"MAKER\0", [(1, 3, 1, 0), (0x77, 7, len(NOISE) + 4, None)], b"\x89PNG" + NOISE),
}


@pytest.mark.parametrize("from_note", [False, True])
@pytest.mark.parametrize("kind", PREVIEWS)
def test_a_preview_in_a_maker_note_goes_however_it_is_coded(tmp_path, kind, from_note):
    header, entries, preview = PREVIEWS[kind]
    source = save(tmp_path / "a.jpg", texture(), exif=maker_exif(header, entries, preview, from_note=from_note))
    data = refill(source)[0].read_bytes()
    assert header in data
    assert not any(preview[start : start + 32] in data for start in range(0, len(preview) - 32, 128))


@pytest.mark.parametrize("from_note", [False, True])
def test_a_maker_notes_large_table_and_a_number_like_the_thumbnails_length_stay(tmp_path, from_note):
    thumbnail = coded(texture(48, 32))
    exif = maker_exif(b"MAKER\0", [(1, 4, 1, len(thumbnail)), (0x91, 7, len(NOISE), None)], NOISE, from_note=from_note)
    source = save(tmp_path / "a.jpg", texture(), exif=files.with_thumbnail(exif, thumbnail))
    assert opened(refill(source)[0]).info["exif"].replace(b"\0", b"") == exif.replace(b"\0", b"")


FACES = (
    'xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#" '
    'xmlns:MP="http://ns.microsoft.com/photo/1.2/" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:lr="http://ns.adobe.com/lightroom/1.0/"'
)


def listed(name, items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{name}>"


def tagged_photo(path, style, orientation):
    """Ann and Bob, as stored. Gives a hole over Ann, and one over Bob."""
    boxes = {"Ann": (0.1, 0.1, 0.2, 0.3), "Bob": (0.6, 0.5, 0.2, 0.3)}
    lightroom = (
        f'<rdf:Description rs:Name="{name}">'
        f'<rs:Area a:x="{x + w / 2}" a:y="{y + h / 2}" a:w="{w}" a:h="{h}"/></rdf:Description>'
        for name, (x, y, w, h) in boxes.items()
    )
    windows = (
        f"<rdf:Description><MP:Rectangle>{str(box)[1:-1]}</MP:Rectangle>"
        f"<MP:PersonDisplayName>{name}</MP:PersonDisplayName></rdf:Description>"
        for name, box in boxes.items()
    )
    regions = listed("rs:RegionList", lightroom) if style == "Lightroom" else listed("MP:Regions", windows)
    keywords = listed("dc:subject", ["Ann", "Bob", "Quay"]) + listed("lr:hierarchicalSubject", ["People|Ann"])
    exif = PIL.Image.Exif()
    exif.update({274: orientation, 40094: "Ann;Bob".encode("utf-16-le")})
    iptc = files.photoshop_block([(1028, b"\x1c\x02\x19\x00\x03Ann\x1c\x02\x19\x00\x03Bob")])
    save(path, texture(100, 60), exif=exif, xmp=xmp_packet(FACES, regions + keywords), extra=segment(0xED, iptc))
    holes = np.zeros((2, 60, 100), bool)
    holes[0, 6:24, 10:30] = holes[1, 30:48, 60:80] = True
    return [np.rot90(hole, -1) if orientation == 6 else hole for hole in holes]


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("style", ["Lightroom", "Windows"])
def test_a_removed_face_takes_its_name_along_and_other_tags_stay_on_their_faces(tmp_path, style, orientation):
    ann, bob = tagged_photo(source := tmp_path / "a.jpg", style, orientation)
    path, _, notes = refill(source, hole=ann)
    assert not re.search(b"Ann|A\0n\0n", path.read_bytes().partition(b"\xff\xdb")[0])
    assert b"hierarchicalSubject" not in path.read_bytes()
    assert (path.read_bytes().count(b"Bob"), b"Quay" in path.read_bytes(), "Ann" in notes[0]) == (3, True, True)
    assert IptcImagePlugin.getiptcinfo(opened(path)) == {(2, 25): b"Bob"}
    upright = refill(path, ".png", hole=ann)[0].rename(tmp_path / "upright.png")
    assert b"Bob" in upright.read_bytes()
    assert b"Bob" not in refill(upright, ".webp", hole=bob)[0].read_bytes()


def test_a_swapped_face_keeps_its_tag(tmp_path):
    ann, _ = tagged_photo(source := tmp_path / "a.jpg", "Lightroom", 1)
    photo = read_photo(source)
    assert export_photo(photo, [Patch(Box.of(ann), photo.pixels, ann, is_swap=True)], source) == []
    assert source.read_bytes().count(b"Ann") == 4


def raw_profile(info, name, content, title=None):
    info.add_text(f"Raw profile type {name}", f"\n{title or name}\n{len(content):8}\n{content.hex()}\n", zip=True)


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_pngs_raw_profiles_are_kept_under_any_title_or_else_named(tmp_path, wrapped):
    iptc, info = b"\x1c\x02\x19\x00\x04tree", PngImagePlugin.PngInfo()
    raw_profile(info, "iptc", files.photoshop_block([(1028, iptc)])[14:] if wrapped else iptc, "IPTC profile")
    raw_profile(info, "APP1", camera_exif(), "generic profile")
    raw_profile(info, "xmp", xmp_packet() + b" " * 600_000)
    raw_profile(info, "APP12", b"Ducky")
    (source := tmp_path / "a.png").write_bytes(save(io.BytesIO(), texture(), format="PNG", pnginfo=info).getvalue())
    path, _, notes = refill(source)
    result = opened(refill(path, ".jpg")[0])
    assert (IptcImagePlugin.getiptcinfo(result), result.getexif()[0x010F]) == ({(2, 25): b"tree"}, "Twin")
    assert "Grün".encode() in result.info["xmp"]
    assert notes == ['Its raw profile "app12" is left out.']


@pytest.mark.parametrize("stray", [b"\0 stray", b"<?xpacket end='w'?>\xff\xfe\x01<", b"\0\0\0"])
@pytest.mark.parametrize("line_break", ["&#xA;", "\n"])
def test_xmp_outlives_stray_bytes_and_keeps_its_line_breaks(tmp_path, stray, line_break):
    packet = xmp_packet(f'tiff:Orientation="6" my:Note="one{line_break}two &amp; &lt;3"') + stray
    path, _, notes = refill(save(tmp_path / "a.jpg", texture(), xmp=packet, exif=camera_exif(6)), ".png")
    description = files.xmp_description(opened(path).info["xmp"])
    assert (description["{http://example.org/my/}Note"], notes) == ("one\ntwo & <3", [])


def test_srgb_pixels_never_leave_under_adobe_rgb_tags(tmp_path):
    exif = camera_exif(xA001=0xFFFF, xA005={1: "R03"}, xA500=2.2)
    deep = refill(save(tmp_path / "a.jpg", texture(), exif=exif), ".tif")[0]
    photo = read_photo(deep)
    raw = replace(photo.original, format=RAW, bits=16)
    export_photo(replace(photo, decoded=raw), [], path := tmp_path / "b.jpg")
    tags = opened(path).getexif()
    assert (tags.get_ifd(EXIF_IFD)[0xA001], tags.get_ifd(0xA005)[1], 0xA500 in tags.get_ifd(EXIF_IFD)) == (
        1,
        "R98",
        False,
    )
    assert read_photo(path).profile is None


def test_extended_xmp_keeps_its_words_and_loses_its_depth_map(tmp_path):
    depth = f'xmlns:GDepth="http://ns.google.com/photos/1.0/depthmap/" GDepth:Data="{"QUJD" * 200}"'
    extension = xmp_packet(f'{depth} my:Story="Long"')
    header = b"http://ns.adobe.com/xmp/extension/\0" + b"A" * 32 + struct.pack(">I", len(extension))
    pieces = (segment(0xE1, header + struct.pack(">I", start) + extension[start : start + 900]) for start in (900, 0))
    path, _, notes = refill(save(tmp_path / "a.jpg", texture(), xmp=xmp_packet('my:Short="1"'), extra=b"".join(pieces)))
    kept = [trace in path.read_bytes() for trace in (b'my:Story="Long"', b'my:Short="1"', b"QUJD")]
    assert (kept, notes) == ([True, True, False], [losses.DEPTH_MAP])
