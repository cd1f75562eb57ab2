import pickle

import cv2
import numpy as np
import pytest

from tests.photo.files import mean_error, save, save_clip, texture
from tests.scenes import painting
from twinfill.errors import Cancelled, InputError
from twinfill.photo import Photo, clip_of, decode_photo, for_display, frame_at, is_clip, open_clip, pick_frames
from twinfill.progress import CancelToken

SCENE = painting(400, 240, seed=2)
COAT = cv2.addWeighted(painting(50, 90, seed=9), 0.3, np.full((90, 50, 3), (250, 20, 200), np.uint8), 0.7, 0)


def view(walker, pan=0):
    """The scene with someone at x = `walker`, from a camera that has turned by `pan` pixels."""
    pixels = SCENE.copy()
    pixels[80:170, walker : walker + 50] = COAT
    return pixels[:, 40 + pan : 360 + pan]


def hole_over(walker, slack=4):
    hole = np.zeros((240, 320), bool)
    hole[80 - slack : 170 + slack, walker - 40 - slack : walker + 10 + slack] = True
    return hole


def numbers_of(frames, rate=10):
    return [round(float(frame.name.split()[-2]) * rate) for frame in frames]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mts"])
def test_the_frame_at_a_time_is_the_one_that_shows_then(tmp_path, suffix):
    clip = open_clip(save_clip(tmp_path / f"a{suffix}", [np.full((32, 48, 3), 3 * n, np.uint8) for n in range(80)]))
    assert (clip.size, clip.seconds) == ((48, 32), pytest.approx(8, abs=0.11))
    for seconds, number in ((0, 0), (0.19, 1), (0.3, 3), (5.55, 55), (clip.seconds, 79)):
        assert frame_at(pickle.loads(pickle.dumps(clip)), seconds).pixels.mean() == pytest.approx(3 * number, abs=1.4)
    with pytest.raises(InputError, match=r"has no frame at 9 s: it lasts"):
        frame_at(clip, 9)


@pytest.mark.parametrize(("rotation", "colorspace"), [(0, 1), (90, 6), (-90, 1), (180, 6)])
def test_a_frame_is_upright_and_in_its_true_colours(tmp_path, rotation, colorspace):
    stored = np.rot90(texture(), -rotation // 90)
    frame = frame_at(
        open_clip(save_clip(tmp_path / "a.mov", [stored] * 2, rotation=rotation, colorspace=colorspace)), 0
    )
    assert mean_error(frame.pixels, texture()) < 2
    assert np.array_equal(decode_photo(frame.data, frame.name).pixels, frame.pixels)


def test_an_hdr_clip_keeps_its_depth_and_its_curve(tmp_path):
    colours = {"layout": "yuv420p10le", "colorspace": 9, "color_primaries": 9, "color_trc": 16}
    frame = frame_at(open_clip(save_clip(tmp_path / "a.mp4", [np.full((32, 32, 3), 108, np.uint8)], **colours)), 0)
    for photo in (frame, decode_photo(frame.data, frame.name)):
        assert photo.pixels.dtype == np.uint16
        assert for_display(photo.pixels, photo).mean() == pytest.approx(125, abs=4)


@pytest.mark.parametrize("slack", [4, 25])
def test_the_chosen_frames_are_sharp_and_clear_though_the_subject_lingers(tmp_path, slack):
    places = [170 + 3 * (n % 4) for n in range(28)] + [190, 210, 230] + [260 + 5 * n for n in range(9)]
    shaken = {31, 32, 34, 35, 37, 38}
    frames = [view(place, pan=n % 7 - 3) for n, place in enumerate(places)]
    frames = [cv2.blur(each, (7, 1)) if n in shaken else each for n, each in enumerate(frames)]
    clip = open_clip(save_clip(tmp_path / "a.mp4", frames))
    still = cv2.resize((255 * (view(170) / 255) ** 0.8).astype(np.uint8), (960, 720))
    hole = cv2.resize(hole_over(170, slack).view(np.uint8), (960, 720)) > 0
    chosen = numbers_of(pick_frames(clip, Photo("a", b"", still), hole, 3))
    assert len(chosen) >= 2
    assert set(chosen) <= {30, 33, 36, 39} | ({29} if slack == 4 else set())


def test_a_hole_that_is_never_wholly_clear_is_covered_by_several_frames(tmp_path):
    places = [170] * 6 + [140] * 6 + [170] * 6 + [200] * 6
    clip = open_clip(save_clip(tmp_path / "a.mp4", [view(place) for place in places]))
    chosen = numbers_of(pick_frames(clip, frame_at(clip, 0), hole_over(170), 2, around=0))
    assert {places[number] for number in chosen} == {140, 200}


def test_a_plain_floor_under_a_crowd_gives_frames(tmp_path):
    floor, random = cv2.resize(np.uint8([[200, 230], [215, 190]]), (320, 240)), np.random.default_rng(0)
    frames = [np.dstack([floor] * 3) for _ in range(6)]
    for frame in frames:
        for place in random.integers((320, 240), size=(12, 2)).tolist():
            cv2.ellipse(frame, place, (4, 14), 0, 0, 360, (20, 20, 20), -1)
    clip = open_clip(save_clip(tmp_path / "a.mp4", frames[1:]))
    assert pick_frames(clip, Photo("a", b"", frames[0]), frames[0][..., 0] < 100)


def test_a_clip_from_much_nearer_gives_frames(tmp_path):
    scene = painting(1600, 1200, seed=3)
    clip = open_clip(save_clip(tmp_path / "a.mp4", [scene[400:720, 500 + 2 * n : 900 + 2 * n] for n in range(4)]))
    assert pick_frames(clip, Photo("a", b"", scene), None)


def test_with_no_hole_the_frames_spread_over_the_clip_and_another_scene_gives_none(tmp_path):
    clip = open_clip(save_clip(tmp_path / "a.mp4", [view(40 + 8 * n) for n in range(30)]))
    assert [n // 10 for n in numbers_of(pick_frames(clip, Photo("a", b"", view(170)), None, 3))] == [0, 1, 2]
    for other in (painting(320, 240, seed=5), np.zeros((240, 320, 3), np.uint8)):
        assert pick_frames(clip, Photo("a", b"", other), hole_over(170)) == []
    with pytest.raises(Cancelled):
        pick_frames(clip, Photo("a", b"", view(170)), None, 3, CancelToken(lambda: True))


def test_a_photos_clip_is_found_inside_it_or_beside_it(tmp_path):
    video = save_clip(tmp_path / "IMG_1.MOV", [texture()] * 5)
    live, motion, plain = (save(tmp_path / f"IMG_{number}.jpg", texture()) for number in (1, 2, 3))
    motion.write_bytes(motion.read_bytes() + b"MotionPhoto_Data" + video.read_bytes() + b"SEFH" + bytes(40) + b"SEFT")
    for photo in (live, motion):
        assert mean_error(frame_at(clip_of(photo), 0.2).pixels, texture()) < 2
    save_clip(tmp_path / "IMG_3.mp4", [texture()] * 20, rate=1)
    assert (clip_of(plain), is_clip(motion), is_clip(video.rename(tmp_path / "nameless"))) == (None, False, True)


@pytest.mark.parametrize("content", [b"", b"\0\0\0\x18ftypmp42" + bytes(99), b"ffconcat version 1.0\nfile real.mp4\n"])
def test_what_is_no_video_is_refused_by_name(tmp_path, content):
    save_clip(tmp_path / "real.mp4", [texture()])
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.mp4: holds no video"):
        open_clip(tmp_path / "a.mp4")
