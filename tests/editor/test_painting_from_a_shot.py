import cv2
import numpy as np

from tests.editor.shots import CORNERS, MIDDLE, UNWANTED, read, write
from tests.editor.user import ALT
from tests.scenes import covered, psnr


def test_the_strip_shows_each_shot_aligned_and_the_chosen_one_is_brushed_in(user, shots):
    marked = cv2.circle(read(shots.second), (156, 80), 6, (255, 255, 255), -1)
    user.drop(shots.target, shots.reference, write(shots.second, marked), shots.unrelated)
    user.press("F")
    user.click(MIDDLE, keys=ALT)
    plain, spotted, unrelated = user.window.shot_strip.cards.shown
    middle = tuple(side // 2 for side in plain.picture.pixels.shape[:2])
    assert spotted.picture.pixels[middle].min() > 225 > plain.picture.pixels[middle].min()
    assert not unrelated.isEnabled() and not user.state.layers
    user.click_on(spotted)
    user.hold((160, 66))
    user.move((160, 94))
    assert user.seen(MIDDLE).min() > 225
    user.let_go((160, 94))
    user.settle()
    shown = user.photo_on_screen()
    assert shown[80, 160].min() > 225 and tuple(shown[80, 145]) == UNWANTED
    user.click_on(plain)
    user.type_in(user.window.top_bar.brush, 70)
    user.click(MIDDLE)
    assert (
        psnr(user.photo_on_screen(), shots.truth, shots.thing)
        > psnr(read(shots.reference), shots.truth, shots.thing) + 5
    )


def test_the_strip_keeps_off_the_spot_and_passes_over_a_shot_that_does_not_match(user, shots):
    user.drop(shots.target, shots.unrelated, shots.reference)
    user.press("F")
    strip = user.window.shot_strip
    for spot in ((160, 176), (160, 64)):
        user.click(spot, keys=ALT)
        assert not strip.geometry().intersects(user.pane.viewport.rect_of(user.session.view.spot).toRect())
    unrelated, matching = strip.cards.shown
    assert unrelated.title.text() == "1 · no match" and matching.property("chosen")


def test_in_an_open_fill_it_steers_that_shots_proposal(filled, shots):
    filled.drop(shots.second)
    filled.press("F")
    filled.click_on(filled.window.shot_strip.cards.shown[1])
    filled.type_in(filled.window.top_bar.brush, 80)
    filled.click(MIDDLE)
    assert sum(share for name, share in filled.result.preview.shares.items() if name.startswith("ref2")) > 0.95
    assert filled.state.filling and not filled.state.layers


def test_keep_this_and_replace_everything_else(user, shots):
    other = np.roll(shots.thing, (0, 100), (0, 1))
    user.drop(write(shots.target, covered(shots.pixels, other)), shots.reference)
    user.press("M")
    user.drag(*CORNERS)
    user.press("Ctrl+Shift+I", "Return")
    shown = user.photo_on_screen()
    assert np.array_equal((shown == UNWANTED).all(-1), shots.thing) and psnr(shown, shots.truth, other) > 22
    assert "shadow" not in user.message
