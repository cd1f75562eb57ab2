import cv2

from tests.editor.shots import CORNERS, read, write


def test_the_strip_shows_this_spot_in_every_reference_and_a_click_takes_it_whole(user, shots):
    marked = read(shots.second)
    cv2.circle(marked, (156, 80), 9, (255, 255, 255), -1)
    user.drop(shots.target, shots.reference, write(shots.second, marked), shots.unrelated)
    user.press("M")
    user.drag(*CORNERS)
    user.choose("Fill", "Swap")
    user.press("Return")
    plain, spotted, unrelated = user.window.swap_strip.cards.shown
    assert spotted.picture.pixels.min(-1).max() > 235 > plain.picture.pixels.min(-1).max()
    assert not unrelated.isEnabled()
    for card, has_spot in ((spotted, True), (plain, False)):
        user.click_on(card)
        assert user.result.preview.shares[user.session.view.chosen] > 0.99
        assert (user.seen((160, 80)).min() > 235) == has_spot
