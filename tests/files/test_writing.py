import os
import stat
import sys

import pytest

from swarmsvm.files.writing import check_output, replacing

posix = pytest.mark.skipif(sys.platform == "win32", reason="permissions are POSIX's")


def write(path, text="new"):
    with replacing(path) as scratch:
        scratch.write_text(text)
    return scratch


def test_the_scratch_file_stands_beside_its_target_and_has_its_suffix(tmp_path):
    scratch = write(tmp_path / "matrix.png")
    assert (scratch.parent, scratch.suffix) == (tmp_path.resolve(), ".png")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("matrix.png", "new")]


def test_a_failure_keeps_the_old_file_and_leaves_no_other(tmp_path):
    write(tmp_path / "out", "old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_error_names_the_target(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        write(tmp_path / "absent" / "out")
    assert caught.value.filename == str(tmp_path / "absent" / "out")


@posix
def test_a_new_file_has_the_usual_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    plain, out = tmp_path / "plain", tmp_path / "out"
    plain.touch()
    write(out)
    assert out.stat().st_mode == plain.stat().st_mode
    out.chmod(0o600)
    write(out)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


@posix
@pytest.mark.parametrize("locked", [".", "out"])
def test_an_unwritable_output_is_refused_beforehand(tmp_path, locked):
    if os.geteuid() == 0:
        pytest.skip("the superuser can write anywhere")
    write(tmp_path / "out", "old")
    (tmp_path / locked).chmod(0o500)
    with pytest.raises(PermissionError) as caught:
        check_output(tmp_path / "out")
    assert caught.value.filename == str(tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
