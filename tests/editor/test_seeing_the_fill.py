import numpy as np
import pytest

from tests.editor.shots import MIDDLE
from tests.scenes import psnr
from twinfill.inputs import SINGLE_PHOTO
from twinfill_editor.worker.messages import HEAT, INVENTED, PHOTOGRAPHED
from twinfill_editor.worker.solved_fill import TINT_OPACITY


def legend(user):
    return user.window.canvas.legend.accessibleDescription() if user.window.canvas.legend.isVisible() else ""


def tinted(colour, tint):
    return pytest.approx(colour + (np.array(tint) - colour) * TINT_OPACITY, abs=12)


def test_each_proposal_has_a_card_and_hovering_shows_where_it_is_used(filled):
    cards, leader = filled.cards, filled.result.chosen
    assert len(cards) > 2 and SINGLE_PHOTO in cards and next(iter(cards)) == leader.name
    assert all(card.image.pixels.std() > 0 and card.weight.pixels is not None for card in cards.values())
    assert len({card.swatch.colour for card in cards.values()}) == len(cards)
    assert sum(filled.result.preview.shares.values()) == pytest.approx(1, abs=0.01)

    filled.press("S")
    assert int(cards[leader.name].share.text().removesuffix("% of the hole")) > 90
    plain = filled.seen(MIDDLE)
    filled.point_at(cards[leader.name])
    filled.settle()
    assert filled.seen(MIDDLE) == tinted(plain, leader.colour)
    filled.point_at(filled.window.menuBar())
    assert (filled.seen(MIDDLE) == plain).all()


def test_each_view_is_drawn_in_the_hole_with_a_legend(filled, shots):
    filled.press("S")
    plain, hole, leader = filled.photo_on_screen(), filled.hole, filled.result.chosen
    shown = {}
    for key, words in zip("2345678", ("%", "Photographed", "Raw", "Adjusted", "Conf", "Weight", "Sym"), strict=True):
        filled.press(key)
        shown[key] = filled.photo_on_screen()
        assert words in legend(filled)
        assert np.array_equal(shown[key][~hole], plain[~hole])
    x, y = MIDDLE
    assert shown["2"][y, x] == tinted(plain[y, x], leader.colour)
    assert shown["3"][y, x] == tinted(plain[y, x], PHOTOGRAPHED)
    assert psnr(shown["4"], shots.truth, hole) > 15 and psnr(shown["5"], shots.truth, hole) > 28
    assert (shown["6"][y, x] == HEAT[128:]).all(-1).any()
    assert (shown["7"][y, x] == HEAT[-1]).all()
    filled.press("Esc")
    assert np.array_equal(filled.photo_on_screen(), plain) and not legend(filled)


def test_without_a_reference_all_is_marked_as_invented(painted):
    painted.click_on(painted.window.side.references.cards.shown[0].remove)
    painted.press("Return")
    plain = painted.seen(MIDDLE)
    painted.press("3")
    assert painted.seen(MIDDLE) == tinted(plain, INVENTED)
    assert "check it: 100%" in legend(painted)


def test_matches_and_structure_lines_can_be_shown(filled):
    plain = filled.photo_on_screen()
    filled.choose("View", "Matches by Depth Layer")
    assert "Depth layer 1" in legend(filled)
    x, y = np.rint(filled.result.summary.references[0].target_points).astype(int).T
    assert (filled.photo_on_screen() != plain).any(-1)[y, x].mean() > 0.9
    filled.choose("View", "Structure Lines")
    assert "tructure lines" in legend(filled)
