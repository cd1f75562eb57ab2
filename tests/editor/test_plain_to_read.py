from itertools import combinations

import cv2
import numpy as np

from tests.editor.shots import CORNERS, MIDDLE
from tests.editor.user import pixels_of
from twinfill.inputs import SINGLE_PHOTO


def test_several_references_fold_and_one_switch_turns_a_photo_off_wherever_it_moves(filled, shots):
    panel = filled.window.side.proposals
    filled.drop(shots.second)
    assert list(filled.cards) == [SINGLE_PHOTO]
    groups = {group.heading.name: group for group in panel.groups.shown}
    filled.click_on(groups["ref2"].heading.switch)
    filled.click_on(groups["ref2"].fold)
    filled.wait(lambda: len(filled.cards) > 3)
    assert {card.share.text() for name, card in filled.cards.items() if name != SINGLE_PHOTO} == {"Off"}

    filled.drag((186, 80), (200, 80))
    assert not any(share for name, share in filled.result.preview.shares.items() if name.startswith("ref2"))
    filled.click_on(filled.window.side.references.cards.shown[0].remove)
    assert filled.result.preview.shares[SINGLE_PHOTO] > 0.99 and "cleared" not in filled.message


def test_cards_keep_their_colours_and_show_every_part_of_a_split_hole(filled):
    colours = {name: card.swatch.colour for name, card in filled.cards.items()}
    filled.drag((20, 215), (30, 215))
    assert all(colours.get(name, card.swatch.colour) == card.swatch.colour for name, card in filled.cards.items())
    parts = len(filled.result.preview.tiles)
    shown = filled.cards[SINGLE_PHOTO].weight.pixels[..., 3] > 0
    assert parts == 2 and all(half.any() for half in np.array_split(shown, 2, axis=1))
    assert cv2.connectedComponents(shown.view(np.uint8))[0] - 1 == parts


def test_neither_the_eraser_nor_steering_paint_hides_the_result_and_hints_follow(painted):
    hint = painted.window.status.hint
    assert "Enter to fill" in hint.text()
    painted.press("Return")
    assert "Enter applies" in hint.text()
    plain = painted.seen(MIDDLE)
    painted.press("E")
    assert "Enter applies" in hint.text() and "Erase" in hint.text()
    assert (painted.seen(MIDDLE) == plain).all()
    painted.press("U")
    painted.drag((150, 80), (170, 80))
    painted.point_at(painted.window.menuBar())
    under_paint = painted.seen(MIDDLE)
    painted.press("B")
    assert (painted.seen(MIDDLE) == under_paint).all()


def test_no_two_tools_look_alike(filled):
    buttons = [button for group in filled.window.tools.groups for button in group if not button.isChecked()]
    looks = [pixels_of(button.grab().toImage()).astype(int) for button in buttons]
    assert min((np.abs(first - second).max(-1) > 60).sum() for first, second in combinations(looks, 2)) > 40


def test_the_photo_stays_put_under_a_strip_and_all_fits_1080p_at_200_percent(user, shots):
    user.window.resize(960, 500)
    user.drop(shots.target, shots.reference, shots.second)
    user.press("M")
    user.drag(*CORNERS)
    before = user.pane.viewport
    user.choose("Fill", "Swap")
    user.press("Return")
    assert user.window.swap_strip.isVisible() and user.pane.viewport == before
    user.click_on(user.window.swap_strip.flip)
    assert user.window.swap_strip.geometry().bottom() < user.pane.height() / 2
    assert user.window.size().toTuple() == (960, 500)
    buttons = [*(button for group in user.window.tools.groups for button in group), user.window.top_bar.export]
    assert all(button.visibleRegion().boundingRect() == button.rect() for button in buttons)


def test_the_proposals_get_the_room_that_the_references_do_not_need(filled):
    filled.window.resize(1280, 720)
    filled.settle()
    side = filled.window.side
    assert side.references.height() < 130 and side.proposals.height() > 420
