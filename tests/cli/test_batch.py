import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli.street import HOLE, RESTORED, TRUTH, pixels
from tests.photo.files import save
from tests.scenes import make_hole, psnr
from twinfill.cli import batch
from twinfill.engine import Engine

DUST = make_hole("small", 320, 240)


def copy(source, *names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, name)


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def changed(name):
    return (pixels(name) != pixels("street.png")).any(2)


@pytest.fixture(autouse=True)
def dust(street):
    save("dust.png", DUST)


def test_one_mask_serves_a_folder_on_one_engine_and_gives_what_fill_gives(twinfill, monkeypatch):
    engines, start = [], Engine.__init__
    monkeypatch.setattr(Engine, "__init__", lambda self, **options: engines.append(start(self, **options)))
    copy("street.png", "in/a.png", "in/b.PNG", "in/c.png", "in/._a.png", "in/notes.txt", "in/inner/d.png")
    status, lines = twinfill("batch in --mask mask.png --ref other.png -o new/out")
    assert (status, len(engines), names_in("new/out")) == (0, 1, ["a.png", "b.PNG", "c.png"])
    assert lines[1::2] == ["twinfill: 2/3 b.PNG: filled", "twinfill: filled 3 of 3 photos into new/out"]
    twinfill("fill street.png --mask mask.png --ref other.png -o alone.png")
    assert all(np.array_equal(pixels(path), pixels("alone.png")) for path in Path("new/out").iterdir())


def test_masks_and_references_are_matched_by_name(twinfill):
    copy("street.png", "in/Zoe\u0308.png", "in/b.png", "in/c.png")
    copy("mask.png", "masks/zoë_mask.png", "masks/b.png.png")
    copy("dust.png", "masks/C.bmp")
    copy("other.png", "others/zoë.png", "others/b/any.png")
    status, lines = twinfill("batch in --mask masks --ref others --format tif -o out")
    assert status == 0
    assert min(psnr(pixels(f"out/{name}.tif"), TRUTH, HOLE) for name in ("Zoe\u0308", "b")) > RESTORED
    assert not changed("out/c.tif")[~DUST].any()
    assert "no reference has its name" in lines[lines.index("twinfill: 3/3 c.png: filled") + 1]


def test_masks_beside_their_photos_are_not_filled_themselves(twinfill):
    copy("street.png", "in/a.png")
    copy("dust.png", "in/a-mask.png")
    assert (twinfill("batch in --mask in -o out").status, names_in("out")) == (0, ["a.png"])


def test_it_carries_on_past_bad_files_and_lists_them(twinfill):
    copy("street.png", *(f"in/{name}.png" for name in "bcdef"), "in/f.tif", "out/d.png")
    copy("dust.png", *(f"masks/{name}.png" for name in "abdef"), "masks/e_mask.png")
    Path("in/a.png").write_text("no photo")
    status, lines = twinfill("batch in --mask masks --format png -o out")
    assert (status, names_in("out"), changed("out/d.png").any()) == (1, ["b.png", "d.png", "f.png"], False)
    assert lines[-6] == "twinfill: filled 2 of 7 photos into out"
    causes = {"a.png": "not a JPEG", "c.png": "no mask", "d.png": "exists", "e.png": "more than one", "f.tif": "f.png"}
    for line, (name, cause) in zip(lines[-5:], causes.items(), strict=True):
        assert line.startswith(f"twinfill: failed: {Path('in', name)}: ")
        assert cause in line


def test_force_never_replaces_a_reference_of_any_photo(twinfill, refused):
    copy("street.png", "in/a.png", "in/b.png")
    copy("other.png", "others/b/a.png", "out/b.png")
    assert "a folder of their own" in refused("batch in --mask dust.png --ref others -o others/b --force")
    Path("out/a.png").hardlink_to("others/b/a.png")
    status, lines = twinfill("batch in --mask dust.png --ref others --ref out/b.png -o out --force")
    assert (status, sum("is one of the inputs" in line for line in lines)) == (1, 2)
    assert {path.read_bytes() for path in Path("out").iterdir()} == {Path("other.png").read_bytes()}


def test_even_a_bug_costs_only_its_photo(twinfill, monkeypatch):
    fill = Engine.fill
    monkeypatch.setattr(Engine, "fill", lambda self, a, *b, **c: fill(self, a, *b, **c) if a.any() else 1 / 0)
    copy("street.png", "in/b.png")
    save("in/a.png", TRUTH * 0)
    status, lines = twinfill("batch in --mask dust.png -o out")
    assert (status, names_in("out")) == (1, ["b.png"])
    assert "a.png: unexpected ZeroDivisionError" in lines[-1]


def test_an_interrupt_stops_the_photos_that_wait(twinfill, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(batch, "say", interrupt)
    copy("street.png", *(f"in/{number}.png" for number in range(10)))
    assert twinfill("batch in --mask dust.png -o out") == (130, ["twinfill: interrupted"])
    assert 1 <= len(names_in("out")) <= 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in --mask dust.png -o in --force", "a folder of their own"),
        ("in --mask dust.png -o dust.png", "is a file"),
        ("in --mask gone.png -o out", "gone.png: cannot be read"),
        ("in --mask dust.png --never-copy in -o out", "in: is a folder"),
        ("in --mask dust.png --ref cut.png -o out", "cut.png: the file is damaged"),
        ("in --mask dust.png --ref empty -o out", "nothing in it is named after"),
        ("in --mask dust.png --format gif -o out", "must end in one of"),
        ("in --mask dust.png --weights empty -o out", "missing"),
        ("empty --mask dust.png -o out", "holds no photos"),
        ("gone --mask dust.png -o out", "gone: cannot be read"),
    ],
)
def test_what_would_fail_every_photo_is_one_error(refused, words, cause):
    copy("street.png", "in/a.png", "in/b.png")
    Path("empty").mkdir()
    Path("cut.png").write_bytes(Path("other.png").read_bytes()[:9000])
    assert cause in refused(f"batch {words}")
