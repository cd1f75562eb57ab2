import numpy as np

from tests.editor.shots import read


def test_fills_are_applied_one_after_another_and_each_undoes_to_its_hole(filled, shots, tmp_path):
    first_hole, first = filled.hole, filled.photo_on_screen()
    filled.press("Return")
    assert not filled.hole.any() and np.array_equal(filled.photo_on_screen(), first)
    filled.drag((170, 90), (230, 170))
    second_hole = filled.hole
    filled.press("Return", "Return")
    filled.export(tmp_path / "both.png")
    both = read(tmp_path / "both.png")
    assert np.array_equal(both, filled.photo_on_screen())
    assert np.array_equal(both[~second_hole], first[~second_hole]) and not np.array_equal(both, first)

    filled.press(*["Ctrl+Z"] * 4)
    assert np.array_equal(filled.hole, first_hole) and filled.cards
    assert np.array_equal(filled.photo_on_screen(), first)
    filled.press(*["Ctrl+Shift+Z"] * 4, wait=False)
    assert np.array_equal(filled.photo_on_screen(), both)


def test_steering_is_undone_and_escape_goes_back_to_the_hole(filled):
    before, hole = filled.photo_on_screen(), filled.hole
    filled.press("O")
    assert not np.array_equal(filled.photo_on_screen(), before)
    filled.press("Ctrl+Z")
    assert np.array_equal(filled.photo_on_screen(), before)
    filled.press("Esc")
    assert not filled.state.filling and not filled.cards and np.array_equal(filled.hole, hole)


def test_escape_after_an_undo_leaves_nothing_stale_to_redo(filled):
    filled.press("O", "Ctrl+Z", "Esc")
    assert not filled.state.filling and filled.session.document.redo_label is None
