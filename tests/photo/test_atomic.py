import errno
import os
import shutil
import subprocess
import sys

import pytest

from tests.photo.files import refill, save, texture
from twinfill.errors import InputError
from twinfill.photo import atomic_write, check_output


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "filled.jpg").write_bytes(b"old")
    return path


def test_a_full_disk_leaves_the_old_file_whole_and_nothing_else(old):
    with pytest.raises(InputError, match=r"filled\.jpg: cannot be written: No space"), atomic_write(old) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(path, path.read_bytes()) for path in old.parent.iterdir()] == [(old, b"old")]


def test_a_full_temporary_folder_is_found_before_libjpeg_writes_to_it(old, monkeypatch):
    full = shutil.disk_usage(old.parent)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(InputError, match=os.strerror(errno.ENOSPC)):
        refill(save(old.with_name("a.jpg"), texture()))
    assert old.read_bytes() == b"old"


def test_a_kill_leaves_the_old_file_whole(old):
    program = (
        "import os, sys; from twinfill.photo import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file: file.write(b'half'); file.flush(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", program, old]).returncode == 9
    assert old.read_bytes() == b"old"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")
def test_a_link_and_the_permissions_outlive_the_write(old):
    old.chmod(0o600)
    (link := old.with_name("link.jpg")).symlink_to(old)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), old.read_bytes(), old.stat().st_mode & 0o777) == (True, b"new", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"), [("filled.jpg", "already exists"), (".", "is a folder"), ("no/a.jpg", "folder does not exist")]
)
def test_a_bad_output_is_refused_ahead(old, name, cause):
    with pytest.raises(InputError, match=cause):
        check_output(old.parent / name, overwrite=False)
