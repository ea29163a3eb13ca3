"""Run one submission's code, then the book's checks. `book.marking` starts this as a process."""

import _thread
import json
import runpy
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell


class Shell(InteractiveShell):
    """Runs cells as a notebook's kernel does: an error ends only its own cell."""

    def enable_gui(self, gui: str | None = None) -> None:
        """Accept ``%matplotlib``; there is no screen."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt the block, as Ctrl-C would, so that an endless loop costs one answer alone."""
    timer = threading.Timer(seconds, _thread.interrupt_main)
    with suppress(KeyboardInterrupt):
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def main(job: Path, verdicts: Path) -> None:
    code, numbers, private_checks, seconds = json.loads(job.read_text(encoding="utf-8"))
    import_path = list(sys.path)
    shell = Shell.instance()
    for cell in code:
        with time_limit(seconds):
            shell.run_cell(cell)

    # Load the checks afresh, in case the notebook has changed or replaced its copy.
    sys.path[:] = import_path
    for name in [name for name in sys.modules if name.startswith("swarmbook")]:
        del sys.modules[name]
    from swarmbook.checking import fault, find_check

    if private_checks:
        runpy.run_path(private_checks)
    for number in numbers:
        name = find_check(number).name
        answer = shell.user_ns.get(name)
        problem = f"no function {name} is defined"
        if callable(answer):
            problem = f"{name} was stopped after {seconds:.3g} seconds"
            with time_limit(seconds):
                problem = fault(number, answer)
        # One line at a time, so that a later crash does not lose the earlier marks.
        with verdicts.open("a", encoding="utf-8") as file:
            print(json.dumps([number, problem[:500]]), file=file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
