import os
import runpy
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.cli.street import FILL, HOLE, TRUTH, WITH_REFERENCE
from tests.photo.files import save
from tests.scenes import painting
from twinfill.cli.runner import JobRunner
from twinfill.engine import Engine


def huge(path):
    data = bytearray(save(path, TRUTH, format="BMP").read_bytes())
    struct.pack_into("<ii", data, 18, 30_000, 20_000)
    path.write_bytes(data)


BAD_FILES = {
    "empty": Path.touch,
    "cut off": lambda path: path.write_bytes(Path("street.png").read_bytes()[:9000]),
    "not a JPEG": lambda path: path.write_text("BMW, 1998"),
    "is a folder": Path.mkdir,
    "cannot be read": lambda path: None,
    "over the limit": huge,
}


@pytest.fixture
def no_engine(monkeypatch):
    monkeypatch.setattr(JobRunner, "engine", property(lambda _: pytest.fail("the engine was loaded")))


@pytest.mark.parametrize("cause", BAD_FILES)
@pytest.mark.parametrize(
    "words", ["fill bad.png --mask mask.png", "fill street.png --mask bad.png", f"{FILL} --ref bad.png"]
)
def test_a_bad_file_is_named_with_its_cause(refused, street, words, cause):
    BAD_FILES[cause](street / "bad.png")
    line = refused(f"{words} -o out.png --views views --report report.json")
    assert line.startswith("bad.png: ")
    assert cause in line


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="needs permissions that bind")
def test_a_file_that_may_not_be_read_says_so(twinfill, street):
    (street / "street.png").chmod(0)
    assert twinfill(f"{FILL} -o out.png") == (2, ["twinfill: street.png: cannot be read: Permission denied"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o other.png", "other.png: already exists (--force"),
        ("-o mask.png --force", "mask.png: is one of the inputs"),
        ("-o other.png --force --never-copy other.png", "is one of the inputs"),
        ("-o other.png --force --ref ./other.png", "is one of the inputs"),
        ("-o out.png --at 2", "street.png: is no video"),
        ("-o out.png --at soon", "soon is not a time"),
        ("-o no/out.png", "its folder does not exist"),
        ("-o out.gif", "out.gif: the name must end in"),
        ("-o out.jpg --fill-only", "must end in .png"),
        ("-o out.png --report other.png", "already exists"),
        ("-o out.png --report out.png", "--report would replace"),
        ("-o out.png --report mask.png --force", "--report would replace"),
        ("-o hole.png --views . --force", "--views would replace"),
        ("-o out.png --views mask.png", "is a file, not a folder"),
        ("-o out.png" + " --ref other.png" * 33, "33 references are over the limit of 32"),
        ("-o out.png --keep other.png", "--keep needs --auto or --people"),
        ("-o out.png --swap", "--swap needs a reference"),
        ("-o out.png --auto", "not allowed with argument --mask"),
        ("-o out.png --grow 1.5", "1.5 is not a whole number"),
        ("-o out.png --quality 0", "from 1 to 100"),
        ("-o out.png --mirror-axis 1,2,3", "X,Y,X,Y"),
        ("-o out.png --direction 5,5,5,5", "two different points"),
        ("-o out.png --direction 5,5,nan,5", "two different points"),
        ("-o out.png --leave-out lines", "translation, symmetry, perspective"),
        ("-o out.png --leave-out translation --leave-out symmetry --leave-out perspective", "at least one family"),
        ("-o out.png --weights . --no-networks", "has no use"),
        ("", "required: -o"),
    ],
)
def test_bad_options_and_outputs_are_refused_before_any_work(refused, no_engine, options, cause):
    assert cause in refused(f"{FILL} {options}")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links")
def test_links_lead_neither_to_a_lost_input_nor_to_a_crash(refused, no_engine):
    Path("link.png").symlink_to("other.png")
    Path("loop.png").symlink_to("loop.png")
    Path("ref1-smooth-image.png").symlink_to("other.png")
    assert "is one of the inputs" in refused(f"{FILL} --ref link.png -o other.png --force")
    assert "is one of the inputs" in refused(f"{WITH_REFERENCE} -o link.png --force")
    assert "--views would replace" in refused(f"{WITH_REFERENCE} -o out.png --views . --force")
    for options in ("-o loop.png", "-o out.png --report loop.png", "-o out.png --views loop.png"):
        assert refused(f"{FILL} {options}").startswith("loop.png: ")
    assert refused("batch . --mask mask.png -o loop.png").startswith("loop.png: ")


def test_an_nvidia_owner_with_the_cpu_build_is_told_how_to_get_the_other(twinfill, refused, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name == "nvidia-smi")
    monkeypatch.setattr(runpy, "run_path", lambda _, real=runpy.run_path: real(_) | {"cuda": None})
    assert "pip uninstall torch" in refused(f"{FILL} -o out.png --device cuda")
    assert "CUDA build" in twinfill(f"{FILL} -o out.png").lines[0]
    assert twinfill(f"{FILL} -o out.png --force --device cpu") == (0, [])


def test_auto_needs_a_reference(refused, no_engine):
    assert "--auto needs a reference" in refused("fill street.png --auto -o out.png")


@pytest.mark.parametrize(
    ("mask", "options", "cause"),
    [
        (HOLE[:100], "", "mask.png: the mask is 320x100 but the photo is 320x240"),
        (HOLE & False, "", "hole is empty"),
        (HOLE | True, "", "covers the whole photo"),
        (~HOLE, "", "--invert-mask"),
        (HOLE, "--grow -50", "leaves nothing of the hole"),
        (HOLE, "--grow 500", "covers the whole photo"),
        (HOLE, "--mask alpha", "street.png: has no transparent pixels"),
        (HOLE, "--off single-photo", "covers 100% of the hole"),
    ],
)
def test_a_hole_that_cannot_be_filled_says_why(refused, mask, options, cause):
    save("mask.png", mask)
    assert cause in refused(f"{FILL} -o out.png {options}")


def test_an_unknown_proposal_is_answered_with_the_known_ones(refused):
    line = refused(f"{WITH_REFERENCE} -o out.png --off ref7-plane1")
    assert "ref7-plane1" in line
    assert "ref1-plane1" in line


def test_a_swap_with_no_matching_reference_invents_no_face(refused):
    save("other.png", painting(320, 240, seed=5))
    assert "nothing to swap in: other.png does not match" in refused(f"{WITH_REFERENCE} --swap -o out.png")


def test_missing_or_damaged_weights_are_never_ignored(refused, street):
    assert "missing" in refused(f"{FILL} -o out.png --weights .")
    (street / "networks.safetensors").write_bytes(np.random.default_rng(0).bytes(500))
    assert "networks.safetensors: damaged" in refused(f"{FILL} -o out.png --weights .")


def test_a_device_that_is_not_there_is_named(refused, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "cuda" in refused(f"{FILL} -o out.png --device cuda")


def test_a_name_cannot_break_the_line_or_drive_the_terminal(refused):
    assert refused("fill --mask mask.png -o out.png", "a\n\x1b[2Jb.png").startswith(r"a\n\x1b[2Jb.png: ")


@pytest.mark.parametrize(
    ("error", "status", "cause"), [(KeyboardInterrupt, 130, "interrupted"), (MemoryError, 2, "not enough memory")]
)
def test_a_fill_that_is_stopped_leaves_one_line_and_no_file(twinfill, street, monkeypatch, error, status, cause):
    def stop(*_, **__):
        raise error

    monkeypatch.setattr(Engine, "fill", stop)
    ended, [line] = twinfill(f"{FILL} -o out.png")
    assert (ended, cause in line, (street / "out.png").exists()) == (status, True, False)
