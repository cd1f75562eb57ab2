import json
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.document.work import APPLIED, CURRENT, filled, make_work, ramp
from twinfill.document import project
from twinfill.document.fill import as_layers
from twinfill.document.job import Shot
from twinfill.document.project import MANIFEST, save_project
from twinfill.document.reading import load_project
from twinfill.document.state import State
from twinfill.errors import InputError
from twinfill.photo import composite, decode_photo

VERSION_1 = Path(__file__).with_name("version-1.twinfill")


def flattened(state):
    photo = state.job.target.photo
    return composite(photo, as_layers(photo, state.fills))


def assert_is_the_work(state):
    expected, work = ramp(), make_work()
    expected[APPLIED.slices], expected[CURRENT.slices] = (9, 8, 7), (1, 2, 3)
    pixels, alpha = flattened(state)
    assert np.array_equal(pixels, expected) and (alpha == 200).all()
    (reference,), (wanted,) = state.job.references, work.job.references
    assert np.array_equal(reference.photo.pixels, wanted.photo.pixels)
    assert replace(reference, photo=wanted.photo) == wanted
    assert state.steered_for == state.job and state.reopening(0).job.hole.box == APPLIED
    assert replace(state.job, target=work.job.target, references=work.job.references) == work.job
    assert (state.steering, state.filling, state.job.target.photo.name) == (work.steering, True, "café.png")


def rewritten(folder, change):
    """The version 1 file, after `change` has had its manifest and its members."""
    with zipfile.ZipFile(VERSION_1) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[MANIFEST])
    change(manifest, members)
    with zipfile.ZipFile(folder / "changed.twinfill", "w") as archive:
        for name, data in {**members, MANIFEST: json.dumps(manifest)}.items():
            archive.writestr(name, data)
    return folder / "changed.twinfill"


def test_a_version_1_file_still_opens():
    assert_is_the_work(load_project(VERSION_1))


def test_all_of_the_work_comes_back(tmp_path):
    save_project(make_work(), tmp_path / "work.twinfill")
    assert_is_the_work(load_project(tmp_path / "work.twinfill"))


def test_sixteen_bits_come_back(tmp_path):
    deep = np.random.default_rng(0).integers(0, 65536, (40, 60, 3), np.uint16)
    photo = decode_photo(cv2.imencode(".png", deep)[1].tobytes(), "deep.png")
    state = filled(State.of(Shot.of(photo)), CURRENT, (1, 300, 65535))
    save_project(state, tmp_path / "deep.twinfill")
    assert np.array_equal(flattened(load_project(tmp_path / "deep.twinfill"))[0], flattened(state)[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(version=3), "newer Twinfill"),
        (lambda manifest, _: manifest["shots"][1].update(size=[20_000, 20_000]), "over the limit"),
        (lambda manifest, _: manifest.update(shots=[{"size": [15_000, 15_000]}] * 10), "MP in all"),
        (lambda manifest, _: manifest.update(shots=manifest["shots"] * 17), "33 references"),
        (lambda manifest, _: manifest.update(padding="x" * project.MAX_MANIFEST_BYTES), "manifest is larger"),
    ],
)
def test_what_is_newer_or_past_a_limit_is_refused_before_any_photo_is_decoded(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"^changed.twinfill: .*{cause}"):
        load_project(rewritten(tmp_path, change), decode=lambda *_: pytest.fail("a photo was decoded"))


def test_a_project_past_the_size_limit_is_neither_opened_nor_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="limit"):
        load_project(VERSION_1)
    with pytest.raises(InputError, match="limit"):
        save_project(make_work(), tmp_path / "large.twinfill")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest, _: manifest.update(format="another program's"),
        lambda manifest, _: manifest.update(shots=[]),
        lambda manifest, _: manifest.update(families=[]),
        lambda manifest, _: manifest.update(feather=float("nan")),
        lambda manifest, _: manifest.update(hole=[[-1, 7]]),
        lambda manifest, _: manifest["shots"][0].update(size=[40, 300]),
        lambda manifest, _: manifest["steering"]["nudges"]["ref1-pins"].update(scale=0),
        lambda _, members: members.pop("fill/pixels"),
        lambda _, members: members.update({"fill/pixels": members["fill/pixels"] * 2}),
        lambda _, members: members.update({"shots/0/photo": members["shots/0/photo"][:200]}),
    ],
)
def test_a_project_that_contradicts_itself_is_called_damaged(tmp_path, change):
    with pytest.raises(InputError, match=r"^changed\.twinfill: .*damaged"):
        load_project(rewritten(tmp_path, change))


@settings(max_examples=150)
@given(place=st.integers(0, VERSION_1.stat().st_size - 1), bit=st.integers(0, 7), cut=st.booleans())
def test_a_cut_or_a_flipped_bit_is_one_line_or_does_no_harm(tmp_path_factory, place, bit, cut):
    data, path = bytearray(VERSION_1.read_bytes()), tmp_path_factory.getbasetemp() / "hurt.twinfill"
    data[place] ^= 1 << bit
    path.write_bytes(data[:place] if cut else data)
    try:
        state = load_project(path)
    except InputError as error:
        assert str(error).startswith("hurt.twinfill: ") and "\n" not in str(error)
    else:
        assert_is_the_work(state)


def test_a_version_1_file_is_saved_again_whole(tmp_path):
    save_project(load_project(VERSION_1), tmp_path / "newer.twinfill")
    assert_is_the_work(load_project(tmp_path / "newer.twinfill"))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "gone.twinfill", tmp_path):
        with pytest.raises(InputError, match=f"^{path.name}: cannot be read"):
            load_project(path)
