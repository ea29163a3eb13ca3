"""Run one submission's code, and check its answers. `book.marking` starts this as a process."""

import _thread
import ast
import json
import runpy
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from swarmbook.checking import NOT_ATTEMPTED, Function, fault, find_check


class Shell(InteractiveShell):
    """Runs code as a notebook's kernel does, with its magic commands."""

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


class Marker:
    """Runs a notebook statement by statement, so that an error costs only its own statement.

    Each step and verdict goes to `log` at once, where it outlasts a crash. `fatal` lists the steps
    that crashed earlier attempts.
    """

    def __init__(self, numbers: list[str], seconds: float, fatal: list[str], log: Path) -> None:
        self.names = {number: find_check(number).name for number in numbers}
        self.seconds, self.fatal, self.log = seconds, fatal, log
        self.answers: dict[str, Function] = {}
        self.faults: dict[str, str] = {}
        self.errors: list[str] = []
        # The notebook imports its own copy of the checks, so changing that changes nothing here.
        for name in [name for name in sys.modules if name.startswith("swarmbook")]:
            del sys.modules[name]
        self.shell = Shell.instance()

    def note(self, key: str, value: str) -> None:
        with self.log.open("a", encoding="utf-8") as file:
            print(json.dumps([key, value[:500]]), file=file)

    def run_cell(self, place: int, cell: str) -> None:
        try:
            statements = ast.parse(self.shell.transform_cell(cell)).body
        except (SyntaxError, ValueError) as error:
            self.errors.append(f"code cell {place} is not valid Python: {error}")
            return
        for statement in statements:
            step = f"code cell {place}, line {statement.lineno}, column {statement.col_offset}"
            if step in self.fatal:
                continue
            self.note("step", step)
            with time_limit(self.seconds):
                result = self.shell.run_cell(ast.unparse(statement))
                if failure := result.error_in_exec:
                    self.errors.append(f"code cell {place} raised {failure!r}")
            self.try_new_answers(step)

    def try_new_answers(self, step: str) -> None:
        """Check a function as soon as it is defined, before later cells reuse the names in it."""
        for number, name in self.names.items():
            answer = self.shell.user_ns.get(name)
            if callable(answer) and answer is not self.answers.get(number):
                self.answers[number] = answer
                # Two worksheets in one file may each ask for a function of this name.
                shared = list(self.names.values()).count(name) > 1
                if not (shared and self.faults.get(number) == ""):
                    self.judge(number, f"{name} of {step}")

    def judge(self, number: str, step: str) -> None:
        problem = f"{self.names[number]} crashed Python"
        if step not in self.fatal:
            self.note("step", step)
            problem = self.too_slow(number)
            with time_limit(self.seconds):
                problem = fault(number, self.answers[number])
        if problem == self.too_slow(number):  # or each later call would wait as long again
            self.shell.user_ns.pop(self.names[number], None)
        # A starter left below the answer does not take it back.
        if problem != NOT_ATTEMPTED or number not in self.faults:
            self.faults[number] = problem
            self.note(number, problem)

    def too_slow(self, number: str) -> str:
        return f"{self.names[number]} was stopped after {self.seconds:.3g} seconds"

    def finish(self) -> None:
        """Try the failed answers again, since what they need may have been defined after them."""
        usable = [number for number in self.answers if self.faults[number] != self.too_slow(number)]
        self.shell.user_ns.update({self.names[number]: self.answers[number] for number in usable})
        for number, name in self.names.items():
            if number in usable and self.faults[number]:
                self.judge(number, f"{name} at the end")
            problem = self.faults.get(number, f"no function {name} is defined")
            if self.errors and ("NameError" in problem or number not in self.faults):
                problem += f" ({'; '.join(self.errors[:2])})"
            self.note(number, problem)
        self.note("step", "")


def main(job: Path, log: Path) -> None:
    code, numbers, private_checks, seconds, fatal = json.loads(job.read_text(encoding="utf-8"))
    if private_checks:
        runpy.run_path(private_checks)
    marker = Marker(numbers, seconds, fatal, log)
    for place, cell in enumerate(code, start=1):
        marker.run_cell(place, cell)
    marker.finish()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
