import numpy as np
import pytest

from tests.editor.shots import CORNERS, write
from tests.photo.files import save_clip
from tests.scenes import covered, psnr


@pytest.fixture
def walk(shots):
    """The thing stands in the hole for the first half of the clip, and then walks off."""
    return [covered(shots.truth, np.roll(shots.thing, 30 * max(step - 5, 0), axis=1)) for step in range(12)]


def fill_the_thing(user, shots):
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return", "Return", wait=False)
    user.settle()
    assert len(user.state.layers) == 1, user.message
    return psnr(user.photo_on_screen(), shots.truth, shots.thing)


def test_a_live_photos_clip_fills_the_hole_without_being_asked(user, shots, walk):
    save_clip(shots.target.with_suffix(".mov"), walk)
    user.drop(shots.target)
    assert "target.mov" in user.window.side.references.clips.shown[0].name.text()
    assert fill_the_thing(user, shots) > 25


def test_the_clip_inside_a_motion_photo_fills_the_hole_and_is_not_exported(user, shots, walk, tmp_path):
    clip, photo = save_clip(tmp_path / "walk.mp4", walk).read_bytes(), write(tmp_path / "PXL.MP.jpg", shots.pixels)
    photo.write_bytes(photo.read_bytes() + clip)
    user.drop(photo)
    assert user.window.side.references.clips.shown[0].name.text() == "PXL.MP.jpg · 1.2 s of video"
    assert fill_the_thing(user, shots) > 25
    user.export(tmp_path / "out.jpg")
    assert b"ftyp" not in (tmp_path / "out.jpg").read_bytes()  # It would still show what was removed.


def test_a_video_that_is_added_gives_references_at_once(opened, shots, walk, tmp_path):
    opened.drop(save_clip(tmp_path / "walk.mp4", walk))
    assert "walk at" in opened.window.side.references.cards.shown[0].name.text()
    assert fill_the_thing(opened, shots) > 25


def test_a_frame_of_a_video_is_the_target_and_its_other_frames_the_references(user, shots, walk, tmp_path):
    def choose(dialog):
        dialog.slider.setValue(9)
        return "Use This Frame"

    save_clip(tmp_path / "walk.mp4", walk)
    user.answers = [choose]
    user.drop(tmp_path / "walk.mp4")
    assert user.session.title == "walk at 0.30 s.png"
    assert fill_the_thing(user, shots) > 25
