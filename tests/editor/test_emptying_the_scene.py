import numpy as np

from tests.editor.shots import CORNERS, MIDDLE, UNWANTED, write
from tests.editor.user import ALT
from tests.scenes import covered, psnr
from twinfill.inputs import SINGLE_PHOTO
from twinfill_editor.app import begin


def test_what_moved_is_outlined_and_a_click_keeps_or_removes_it_whole(user, shots):
    other = np.roll(shots.thing, (90, -90), (0, 1))
    user.drop(write(shots.target, covered(shots.pixels, other)))
    button = user.window.side.references.buttons[0]
    user.click_on(button)
    assert button.text() == "Empty the Scene" and user.window.banner.button.text() == "Select All People"
    user.drop(shots.reference, shots.second)
    user.click_on(button)
    assert user.hole[shots.thing | other].all() and "2 to remove" in user.message
    assert np.count_nonzero(user.hole) < 8 * np.count_nonzero(shots.thing)
    user.click((70, 170))
    assert user.hole[shots.thing].all() and not user.hole[other].any()
    user.press("Ctrl+Z")
    user.click(MIDDLE)
    assert user.hole[other].all() and not user.hole[shots.thing].any()
    user.press("Return", "Return")
    shown = user.photo_on_screen()
    assert (shown[shots.thing] == UNWANTED).all() and not (shown[other] == UNWANTED).all(-1).any()


def test_a_reference_that_repeats_the_thing_is_named_and_swap_is_offered(user, shots):
    user.drop(shots.target, write(shots.reference, np.roll(shots.pixels, 4, axis=1)))
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return")
    assert "same thing again" in user.window.side.references.cards.shown[0].summary.text()
    assert user.result.preview.shares[SINGLE_PHOTO] > 0.99
    user.click_on(user.window.banner.button)
    assert user.state.job.swap and not user.message.startswith("The references")


def test_what_is_set_aside_shows_on_the_reference_and_can_be_erased(user, shots):
    user.drop(shots.target, shots.reference, write(shots.second, np.roll(shots.pixels, 4, axis=1)))
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return")
    user.click_on(user.window.side.references.cards.shown[1])
    beside = user.window.canvas.reference
    assert tuple(user.seen(MIDDLE, beside)) != UNWANTED
    user.press("X")
    user.type_in(user.window.top_bar.brush, 120)
    user.click(MIDDLE, keys=ALT, pane=beside)
    assert tuple(user.seen((150, 70), beside)) == UNWANTED and user.result.summary.references[1].clear > 0.9


def test_a_painted_hole_offers_to_take_its_shadow(user, shots):
    shadow = np.zeros_like(shots.thing)
    shadow[100:122, 140:215] = True
    user.drop(write(shots.target, np.where(shadow[..., None], shots.pixels // 2, shots.pixels)), shots.reference)
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return")
    assert "shadow" in user.message and user.hole[shadow].mean() < 0.3
    user.click_on(user.window.banner.button)
    assert user.hole[shadow].mean() > 0.95
    user.press("Ctrl+Z")
    assert user.state.fill and "shadow" not in user.message


def test_the_models_are_offered_once_and_a_refusal_still_fills(painted, arrive, shots):
    begin(painted.window, [])
    painted.settle()
    painted.answers = ["Not Now"]
    painted.press("Return")
    assert (
        painted.questions == ["Download the Models?"] and psnr(painted.photo_on_screen(), shots.truth, shots.thing) > 25
    )
    painted.press("Esc", "Return", "Ctrl+Shift+M")
    assert len(painted.questions) == 1
