import random

import numpy as np

from tests.editor.shots import HEIGHT, WIDTH, read
from tests.editor.user import ALT, NO_KEYS
from twinfill_editor.model.view import ViewState

KEYS = [*"BELMVNUXPADOSCY1234678", "Left", "Esc", "Ctrl+Shift+Z", *["Return", "Ctrl+Z"] * 3]


def act_at_random(user, chance):
    def point():
        return chance.uniform(-10, WIDTH + 10), chance.uniform(-10, HEIGHT + 10)

    window, roll = user.window, chance.random()
    if roll < 0.55:
        user.press(chance.choice(KEYS), wait=False)
    elif roll < 0.8:
        pane = chance.choice([pane for pane in (user.pane, window.canvas.reference) if pane.isVisible()])
        keys = ALT if chance.random() < 0.2 else NO_KEYS
        user.drag(*(point() for _ in range(chance.randint(1, 3))), keys=keys, pane=pane, wait=False)
    elif roll < 0.9:
        controls = [*window.side.buttons, *(card.switch for card in user.cards.values())]
        controls += [button for card in window.side.references.cards.shown for button in (card.promote, card.remove)]
        user.click_on(chance.choice(controls), wait=False)
    else:
        user.settle()


def test_whatever_is_done_without_waiting_the_export_is_what_is_on_screen(filled, shots, tmp_path):
    chance, start = random.Random(0), filled.state
    filled.drop(shots.second)
    for _ in range(70):
        act_at_random(filled, chance)
        assert "Error" not in filled.message
        assert filled.state.fill is None or filled.state.fill.hole == filled.state.job.hole
    filled.settle()
    assert bool(filled.state.fill) == filled.state.filling

    filled.press("Ctrl+D")
    filled.session.set_view(**vars(ViewState()))
    filled.export(tmp_path / "out.png")
    assert np.array_equal(read(tmp_path / "out.png"), filled.photo_on_screen())
    while filled.session.document.undo_label:
        filled.press("Ctrl+Z", wait=False)
    assert filled.state.job.target == start.job.target and not filled.hole.any()
