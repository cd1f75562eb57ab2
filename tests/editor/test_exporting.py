import os

import numpy as np
from PIL import ExifTags, Image
from psd_tools import PSDImage
from PySide6.QtGui import QGuiApplication

from tests.editor.shots import CORNERS, read, write
from tests.editor.user import pixels_of
from tests.scenes import psnr
from twinfill.imaging.boxes import Box
from twinfill.photo import PSD_REACH
from twinfill_editor.widgets.export_dialog import FILL_ALONE


def choosing(kind, *, strip=False, quality=None):
    def answer(dialog):
        dialog.kind.setCurrentText(kind)
        dialog.strip.setChecked(strip)
        dialog.automatic.setChecked(quality is None)
        dialog.quality.setValue(quality or 90)
        return "Export…"

    return answer


def test_the_originals_name_is_neither_proposed_nor_accepted(filled, shots, tmp_path):
    original = shots.target.read_bytes()
    for _ in range(2):
        filled.export(lambda dialog: "Save")
    assert {path.name for path in tmp_path.glob("target*")} == {
        "target.png",
        "target-filled.png",
        "target-filled-2.png",
    }
    filled.export(shots.target)
    assert "one of your originals" in filled.message and shots.target.read_bytes() == original


def test_saving_over_the_original_is_confirmed_and_ends_the_job(filled, shots):
    filled.answers = ["Cancel", "Replace"]
    filled.choose("File", "Save Over Original")
    assert np.array_equal(read(shots.target), shots.pixels)
    filled.choose("File", "Save Over Original")
    assert np.array_equal(read(shots.target), filled.photo_on_screen())
    assert np.array_equal(read(shots.target.with_stem("target (original)")), shots.pixels)
    assert filled.window.close()


def test_saving_over_the_original_names_what_is_lost_and_notices_another_programs_change(user, shots, tmp_path):
    frames, asked = [Image.fromarray(each) for each in (shots.pixels, shots.truth)], []
    frames[0].save(shots.target, save_all=True, append_images=frames[1:])
    user.drop(shots.target)
    user.answers = [lambda box: asked.append(box.text()) or "Cancel"]
    user.choose("File", "Save Over Original")
    assert "frames" in asked[0]
    theirs = write(shots.target, shots.truth).read_bytes()
    user.answers = ["Save a Copy…", "Export…", tmp_path / "copy.png"]
    user.choose("File", "Save Over Original")
    assert shots.target.read_bytes() == theirs and np.array_equal(read(tmp_path / "copy.png"), shots.pixels)


def test_a_reopened_project_guards_its_originals_and_keeps_a_private_photo_private(user, shots, tmp_path):
    shots.reference.chmod(0o600)
    user.drop(shots.target, shots.reference)
    user.answers = [tmp_path / "work.twinfill"]
    user.press("Ctrl+S", "Ctrl+W")
    user.drop(tmp_path / "work.twinfill")
    user.export(shots.reference)
    assert "one of your originals" in user.message
    user.export(tmp_path / "typed.png", choosing("JPEG"))
    assert np.array_equal(read(tmp_path / "typed.png"), shots.pixels)
    if os.name == "posix":
        assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("work.twinfill", "typed.png")} == {0o600}


def test_a_painted_hole_is_filled_first_if_the_user_agrees(painted, shots, tmp_path):
    painted.answers = ["Fill It"]
    painted.export(tmp_path / "out.png")
    assert (read(tmp_path / "out.png") != shots.pixels).any(-1)[shots.thing].all()


def test_layers_the_fill_alone_and_the_clipboard_hold_what_is_on_screen(filled, shots, tmp_path):
    shown, hole = filled.photo_on_screen(), filled.hole
    filled.export(tmp_path / "layers", choosing("Layered PSD"))
    below, above = PSDImage.open(tmp_path / "layers.psd")
    assert np.array_equal(np.array(below.topil().convert("RGB")), shots.pixels) and above.has_mask()
    assert "still shows what was removed" in filled.message

    filled.export(tmp_path / "fill.png", choosing(FILL_ALONE))
    alone = read(tmp_path / "fill.png")
    assert np.array_equal(alone[..., 3] > 0, hole) and np.array_equal(alone[hole][:, :3], shown[hole])

    filled.press("Ctrl+C")
    assert np.array_equal(pixels_of(QGuiApplication.clipboard().image()), shown)
    QGuiApplication.clipboard().clear()


def test_a_psd_has_fills_that_reach_past_their_masks_and_the_references_aligned(filled, shots, tmp_path):
    def with_references(dialog):
        dialog.kind.setCurrentText("Layered PSD")
        dialog.references.setChecked(True)
        return "Export…"

    filled.export(tmp_path / "layers.psd", with_references)
    layers = {layer.name: layer for layer in PSDImage.open(tmp_path / "layers.psd")}
    fill, reference, hole = layers["Fill 1"], layers["reference.png"], filled.state.job.hole.box
    assert fill.bbox == hole.grown(PSD_REACH) and fill.visible and not reference.visible
    under = Box(*fill.bbox).slices
    beyond, pixels = ~filled.hole[under], np.array(fill.topil().convert("RGB"))
    assert (pixels != shots.pixels[under])[beyond].any() and psnr(pixels, shots.truth[under], beyond) > 25
    assert psnr(np.array(reference.topil().convert("RGB")), shots.truth, shots.thing) > 24


def test_a_jpeg_keeps_its_blocks_and_metadata_unless_told_otherwise(user, shots, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    exif[ExifTags.Base.Model] = "Box"
    camera = write(tmp_path / "camera.jpg", shots.pixels, exif=exif, quality=90)
    user.drop(camera, shots.reference)
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return")
    user.export(tmp_path / "kept.jpg")
    user.export(tmp_path / "small.jpg", choosing("JPEG", strip=True, quality=30))
    assert np.array_equal(read(tmp_path / "kept.jpg")[130:], read(camera)[130:])
    assert (tmp_path / "small.jpg").stat().st_size < camera.stat().st_size / 2
    for name, located in (("kept.jpg", True), ("small.jpg", False)):
        with Image.open(tmp_path / name) as image:
            assert bool(image.getexif().get_ifd(ExifTags.IFD.GPSInfo)) == located
