"""Write a file whole or not at all, and never over an input."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from swarmsvm.files.numbers import is_number


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` only if the block succeeds."""
    with _scratch_beside(path) as scratch:
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(path.resolve())


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    if path.exists() and any(map(path.samefile, inputs)):
        raise ValueError(f"{path} is also an input: choose another name for the output")
    with _scratch_beside(path):
        pass  # Trying is the only test that holds on every system.


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    # Not tempfile: its files and folders are private to their owner, and stay so when moved.
    scratch = path.resolve().with_name(f".swarmsvm-{secrets.token_hex(8)}{path.suffix}")
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    try:
        scratch.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, scratch)
        yield scratch
    except OSError as error:
        if error.filename == str(scratch):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):  # It has been moved, or could not be made.
            scratch.unlink()


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Examples
    --------
    >>> [spreadsheet_text(text) for text in ("=1+1", "-1", "dos")]
    ["'=1+1", '-1', 'dos']
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not is_number(text)
    return f"'{text}" if is_formula else text
