"""Windows and Samba are not run here. Their tests use a stand-in for the documented behaviour."""

import errno
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jpeglib
import pytest

from tests.photo.files import refill, save, texture, write_dng
from twinfill.errors import InputError
from twinfill.photo import (
    atomic,
    atomic_write,
    check_not_input,
    check_output,
    export_photo,
    file_stamp,
    holds_photo,
    kept_original,
    read_photo,
    scratch,
    shared_permissions,
    sweep_leftovers,
)

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
KILLED_WHILE_PATCHING = """
import os, sys, jpeglib
from pathlib import Path
from tests.photo.files import refill
jpeglib._bind.CJpegLib.write_jpeg_dct = lambda **_: (print(flush=True), sys.stdin.read(), os._exit(9))
refill(Path(sys.argv[1]))
"""


@pytest.fixture
def photo(tmp_path):
    (tmp_path / "photos").mkdir()
    return save(tmp_path / "photos" / "a.jpg", texture())


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_what_a_kill_leaves_is_swept_but_a_running_exports_files_are_not(tmp_path, photo, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    environment = os.environ | {"TMPDIR": str(temporary)}
    command = [sys.executable, "-c", KILLED_WHILE_PATCHING, photo]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, cwd=Path(__file__).parents[2], **pipes) as export:
        export.stdout.readline()
        at_work = files_under(tmp_path)
        assert {".part", ".jpeg"} <= {path.suffix for path in at_work if path != photo}
        sweep_leftovers()
        assert files_under(tmp_path) == at_work
    sweep_leftovers()
    assert files_under(tmp_path) == [photo]


def test_jpeglib_gets_only_ascii_names_under_a_windows_user_called_zoe(tmp_path, photo, monkeypatch):
    def narrow_fopen(name):
        assert name is None or name.isascii()
        return encode(name)

    encode = jpeglib._bind.CJpegLib.cstr
    (temporary := tmp_path / "Zoë").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path))
    monkeypatch.setattr(jpeglib._bind.CJpegLib, "cstr", staticmethod(narrow_fopen))
    monkeypatch.setattr(scratch, "_locked_folder", functools.cache(scratch._locked_folder.__wrapped__))
    assert refill(photo.rename(temporary / "写真.jpg"))[2] == []


def test_the_draft_has_no_name_that_samba_would_hide(photo):
    with atomic_write(photo):
        assert [path.name.startswith(".") for path in photo.parent.iterdir()] == [False, False]


@pytest.mark.parametrize(("refusals", "content"), [(3, b"new"), (99, b"old")])
def test_a_file_that_a_windows_scanner_holds_is_tried_again(tmp_path, monkeypatch, refusals, content):
    def held(draft, final):
        if next(attempts) < refusals:
            error = PermissionError(errno.EACCES, "The process cannot access the file")
            error.winerror = 32
            raise error
        return os.replace(draft, final)  # noqa: PTH105

    attempts = iter(range(100))
    (path := tmp_path / "a.jpg").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(atomic.time, "sleep", lambda _: None)
    try:
        with atomic_write(path) as file:
            file.write(b"new")
    except InputError as error:
        assert "another program has it open" in str(error)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


@posix
def test_links_that_lead_in_a_circle_are_refused_by_name(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    for check in (lambda: check_output(loop, overwrite=True), lambda: atomic.check_folder(loop / "views")):
        with pytest.raises(InputError, match=f"loop.*{os.strerror(errno.ELOOP)}"):
            check()


@posix
@pytest.mark.parametrize("suffix", [".jpg", ".psd"])
@pytest.mark.parametrize(("mode", "forbidden"), [(0o600, 0o077), (0o440, 0o007)])
def test_an_export_is_as_private_as_its_photo_even_over_a_public_file(photo, suffix, mode, forbidden):
    photo.chmod(mode)
    path = refill(photo, suffix)[0]
    assert not path.stat().st_mode & forbidden
    path.chmod(0o666)
    assert refill(photo, suffix)[0].stat().st_mode & 0o777 == 0o666 & ~forbidden


@posix
def test_a_private_reference_makes_the_export_private(photo):
    save(other := photo.with_name("b.png"), texture()).chmod(0o600)
    photos = read_photo(photo), read_photo(other)
    export_photo(photos[0], [], path := photo.with_name("c.png"), permissions=shared_permissions(photos))
    assert path.stat().st_mode & 0o777 == 0o600


@posix
def test_a_replaced_file_keeps_its_owner_and_tags_but_not_its_icon(photo):
    from xattr import xattr

    try:
        xattr(photo).update({"user.xdg.tags": b"holiday", "user.com.apple.ResourceFork": b"icon"})
    except OSError:
        pytest.skip("this disk has no extended attributes")
    owner = (1234, 5678) if os.geteuid() == 0 else (photo.stat().st_uid, photo.stat().st_gid)
    os.chown(photo, *owner)
    export_photo(read_photo(photo), [], photo)
    assert {name: xattr(photo).get(name) for name in xattr(photo) if "user" in name} == {"user.xdg.tags": b"holiday"}
    assert (photo.stat().st_uid, photo.stat().st_gid) == owner


def test_each_replaced_original_stays_beside_the_photo_and_a_failed_write_leaves_no_copy(photo):
    first = photo.read_bytes()
    for content in (b"second", b"third"):
        with kept_original(photo), atomic_write(photo) as file:
            file.write(content)
    with pytest.raises(KeyboardInterrupt), kept_original(photo):
        raise KeyboardInterrupt
    found = {path.name: path.read_bytes() for path in photo.parent.iterdir()}
    assert found == {"a (original).jpg": first, "a (original 2).jpg": b"second", "a.jpg": b"third"}


def test_a_raw_file_is_never_replaced_whatever_its_name(photo):
    raw = write_dng(photo.with_name("raw.tif"))
    before = raw.read_bytes()
    for source in (raw, photo):
        with pytest.raises(InputError, match=r"raw\.tif: is a camera RAW file"):
            export_photo(read_photo(source), [], raw)
    assert (raw.read_bytes(), read_photo(raw).is_raw, read_photo(photo).is_raw) == (before, True, False)


def test_a_stamp_notices_a_change_that_keeps_the_length_and_the_time(photo):
    stamp, status = file_stamp(photo), photo.stat()
    assert stamp == file_stamp(photo)
    photo.write_bytes(photo.read_bytes()[::-1])
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file_stamp(photo) not in (stamp, None)
    assert file_stamp(photo.with_name("gone.jpg")) is None


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_through_a_link_and_by_its_content(photo, link):
    link(other := photo.with_name("link.jpg"), photo)
    with pytest.raises(InputError, match="is one of the inputs"):
        check_not_input(other, [photo])
    check_not_input(photo.with_name("new.jpg"), [photo])
    assert holds_photo(other, read_photo(photo))
    assert not holds_photo(save(photo.with_name("b.jpg"), texture(seed=1)), read_photo(photo))
