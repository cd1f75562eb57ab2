from dataclasses import replace

import cv2
import numpy as np

from tests.editor.shots import CORNERS, MIDDLE, UNWANTED, read, write
from tests.editor.user import ALT
from tests.editor.worker_calls import EngineInThisProcess
from tests.scenes import psnr
from tests.swap.groups import KeyedModels, Person, photograph
from twinfill_editor.worker import service


def test_a_click_shows_a_persons_takes_and_each_person_takes_their_own(arrive, monkeypatch, tmp_path):
    ann, bob = Person("ann", 120), Person("bob", 300)
    target, smiling = photograph([ann, bob]), photograph([replace(each, smiles=True) for each in (ann, bob)])
    shots = [
        target,
        photograph([Person("ann", 165, 156, smiles=True), Person("bob", 335, 145)], pan=12),
        photograph([Person("bob", 70, smiles=True), Person("ann", 240, 160, shoulders=24, lean=-50)], pan=-15),
    ]
    looked_at, detect = [], KeyedModels.detect
    monkeypatch.setattr(KeyedModels, "detect", lambda *asked: looked_at.append(asked) or detect(*asked))
    monkeypatch.setattr(service, "Pretrained", KeyedModels)
    user = arrive(process=EngineInThisProcess())
    user.drop(*(write(tmp_path / f"{number}.png", shot) for number, shot in enumerate(shots)))
    user.choose("Fill", "Swap")
    assert len(looked_at) == len(shots) and not user.hole.any()  # Before anyone is chosen.
    user.click((ann.x + 30, 230))
    strip = user.window.swap_strip.cards
    user.wait(lambda: len(strip.shown) == 3)
    assert [card.title.text() for card in strip.shown] == ["Original", "1 · 1.png", "2 · ⚠ poor fit"]
    assert strip.shown[0].property("chosen") and np.array_equal(user.photo_on_screen()[90:], target[90:])
    assert [card.summary.text()[:11] for card in user.window.side.references.cards.shown] == [
        "Its take fi",
        "It will not",
    ]

    user.click_on(strip.shown[1])
    user.click((bob.x, 120))
    user.click_on(strip.shown[2])
    mouths = np.zeros(target.shape[:2], bool)
    mouths[125:142, ann.x - 12 : ann.x + 12] = mouths[125:142, bob.x - 12 : bob.x + 12] = True
    assert psnr(user.photo_on_screen(), smiling, mouths) > psnr(target, smiling, mouths) + 8
    user.click((ann.x, 120))
    assert strip.shown[1].property("chosen")
    user.click((ann.x, 120), keys=ALT)
    changed = (user.photo_on_screen() != target).any(-1)[90:]
    assert changed[:, 210:].any() and not changed[:, :210].any() and len(looked_at) == len(shots)


def test_the_strip_shows_this_spot_in_every_reference_and_a_click_takes_it_whole(user, shots):
    marked = read(shots.second)
    cv2.circle(marked, (156, 80), 9, (255, 255, 255), -1)
    user.drop(shots.target, shots.reference, write(shots.second, marked), shots.unrelated)
    user.press("M")
    user.drag(*CORNERS)
    user.choose("Fill", "Swap")
    user.press("Return")
    user.wait(lambda: len(user.window.swap_strip.cards.shown) == 4)
    original, plain, spotted, unrelated = user.window.swap_strip.cards.shown
    assert spotted.picture.pixels.min(-1).max() > 235 > plain.picture.pixels.min(-1).max()
    assert not unrelated.isEnabled()
    for card, has_spot in ((spotted, True), (plain, False)):
        user.click_on(card)
        assert (user.seen(MIDDLE).min() > 235) == has_spot and tuple(user.seen(MIDDLE)) != UNWANTED
    user.click_on(original)
    assert np.array_equal(user.photo_on_screen(), shots.pixels)
