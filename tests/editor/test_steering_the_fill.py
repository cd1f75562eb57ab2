import numpy as np
import pytest

from tests.editor.shots import CORNERS, MIDDLE, write
from tests.editor.user import ALT
from tests.scenes import covered, psnr
from twinfill.inputs import SINGLE_PHOTO, Family, Nudge


def test_solo_leaves_one_proposal_and_the_single_photo_fill(filled):
    last = [name for name in filled.cards if name != SINGLE_PHOTO][-1]
    filled.click_on(filled.cards[last].solo)
    assert filled.result.preview.enabled == {last, SINGLE_PHOTO}
    filled.click_on(filled.cards[last].solo)
    assert filled.result.preview.enabled == set(filled.cards)


def test_use_here_and_not_here_are_obeyed_and_a_click_picks_the_proposal(filled):
    leader = filled.session.view.chosen
    filled.click_on(filled.cards[SINGLE_PHOTO])
    filled.press("U")
    filled.drag((145, 58), (145, 102))
    filled.press("B")
    hole = filled.state.job.hole
    filled.click((175, 80))
    assert filled.session.view.chosen != SINGLE_PHOTO
    filled.click((145, 80))
    assert filled.session.view.chosen == SINGLE_PHOTO and filled.state.job.hole is hole

    filled.click_on(filled.cards[leader])
    filled.press("S", "N")
    filled.drag((175, 58), (175, 102))
    filled.press("V")
    filled.click((175, 80))
    assert filled.session.view.chosen == SINGLE_PHOTO


def test_what_must_never_be_copied_is_not(filled):
    filled.press("C", "X")
    filled.type_in(filled.window.top_bar.brush, 30)
    filled.drag((150, 40), (150, 120), pane=filled.window.canvas.reference)
    assert 0.3 < filled.result.preview.shares[SINGLE_PHOTO] < 0.9
    filled.drag((40, 40), (60, 40))
    assert (50, 40) in filled.state.job.target.exclude and (50, 40) not in filled.state.job.hole


def test_a_proposal_is_nudged_turned_scaled_and_its_colour_set_by_hand(filled, shots):
    filled.press("S", "V")
    name, finishing = filled.session.view.chosen, filled.window.side.proposals.finishing
    filled.drag(MIDDLE, (163, 80), (165, 80))
    filled.press("Down", "Down")
    nudge = filled.state.steering.nudges[name]
    assert (nudge.right, nudge.down) == pytest.approx((5, 2), abs=0.5)
    moved, shown = np.roll(shots.truth, (2, 5), (0, 1)), filled.photo_on_screen()
    assert psnr(shown, moved, shots.thing) > psnr(shown, shots.truth, shots.thing) + 2

    filled.click_on(finishing.heading)
    for field, value in (("degrees", 10), ("scale", 120), ("colour", 0)):
        filled.type_in(finishing.numbers[field], value)
        before, shown = shown, filled.photo_on_screen()
        assert not np.array_equal(shown, before)
    assert filled.state.steering.nudges[name] == Nudge(nudge.right, nudge.down, 10, 1.2, 0)
    filled.click_on(finishing.reset)
    assert psnr(filled.photo_on_screen(), shots.truth, shots.thing) > 28


def test_pins_make_a_proposal_where_matching_fails(user, shots):
    user.drop(shots.target, write(shots.reference, np.rot90(shots.truth[50:110, 130:190])))
    user.press("M")
    user.drag(*CORNERS)
    user.press("Return", "P")
    assert list(user.cards) == [SINGLE_PHOTO]
    for x, y in ((132, 52), (187, 52), (187, 107), (132, 107)):
        user.click((x, y))
        user.click((y - 50, 189 - x), pane=user.window.canvas.reference)
        assert "ref1-pins" in user.cards
    user.press("B")
    assert psnr(user.photo_on_screen(), shots.truth, shots.thing) > 24
    user.press("P")
    user.click((132, 52), keys=ALT)
    assert len(user.state.job.references[0].pins) == 3


def test_a_pin_bends_the_fill_near_it_and_leaves_the_rest(user, shots):
    user.drop(shots.target, write(shots.reference, np.roll(shots.truth, 10, axis=1)))
    user.press("M")
    user.drag((70, 54), (250, 106))
    user.press("Return", "P")
    user.click((235, 80))
    user.click((251, 80), pane=user.window.canvas.reference)
    user.press("B")
    shown, (near, far) = user.photo_on_screen(), np.zeros((2, *shots.thing.shape), bool)
    near[74:86, 229:241] = far[60:100, 75:115] = True
    assert psnr(shown, np.roll(shots.truth, -6, axis=1), near) > psnr(shown, shots.truth, near) + 3
    assert psnr(shown, shots.truth, far) > 30


def test_guides_and_families_reach_the_single_photo_fill(user, shots, tmp_path):
    mirrored = np.hstack([shots.truth[:, :120], shots.truth[:, 119::-1], shots.truth[:, 240:]])
    user.drop(write(tmp_path / "mirrored.png", covered(mirrored, shots.thing)))
    user.press("M")
    user.drag(*CORNERS)
    user.press("A")
    user.drag((119.5, 20), (119.5, 220))
    user.press("B", "Return")
    assert psnr(user.photo_on_screen(), mirrored, shots.thing) > 25

    user.press("A")
    user.click((20, 20))
    user.choose("Fill", "Single-Photo Fill", "Symmetry")
    assert user.state.job.mirror_axis is None and Family.SYMMETRY not in user.state.job.families
    user.press("D")
    user.drag((100, 30), (200, 130))
    assert np.allclose(user.state.job.direction, [(100, 30), (200, 130)], atol=1)
    user.press("B")
    assert psnr(user.photo_on_screen(), mirrored, shots.thing) < 25


def test_with_everything_off_the_hole_is_visibly_unfilled_and_cannot_leave(filled, shots):
    for card in filled.cards.values():
        filled.click_on(card.switch, wait=False)
    filled.settle()
    assert "Every proposal is off" in filled.window.side.proposals.message.text()
    assert len(np.unique(filled.photo_on_screen()[shots.thing], axis=0)) == 2
    for key in ("Ctrl+E", "Ctrl+C", "Return"):
        filled.window.banner.hide()
        filled.press(key)
        assert "unfilled" in filled.message
    assert not filled.state.job.target.fills


def test_steering_follows_when_the_hole_changes(filled):
    filled.click_on(filled.cards[SINGLE_PHOTO].switch)
    filled.drag((186, 80), (200, 80))
    assert (198, 80) in filled.state.fill.hole
    assert filled.cards[SINGLE_PHOTO].share.text() == "Off"


def test_steering_that_cannot_follow_is_visibly_cleared(filled, shots):
    filled.press("O")
    filled.click_on(filled.window.side.references.cards.shown[0].remove)
    assert "steering was cleared" in filled.message and not filled.state.steering
