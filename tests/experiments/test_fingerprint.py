import subprocess
import sys
import threading
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from llvmlite import ir

from swarmsvm.experiments.fingerprint import FingerprintError, Fingerprints

IMPORTS = """
import contextlib, dataclasses, enum, functools, typing
import numba, numpy as np, helpers
from sklearn.base import BaseEstimator
"""
# Each defines `task`, which depends on the @ in its own way.
WAYS = {
    "body": "def task(): return @",
    "keyword": "def task(): return dict(a@=0)",
    "default": "def task(x=@): return x",
    "global": "SIZE = @\ndef task(): return SIZE",
    "array": "A = np.arange(5000); A[2500] = @\ndef task(): return A",
    "helper": "def helper(): return @\ndef task(): return [helper() for _ in 'ab']",
    "recursion": "def odd(n): return task(n - @)\ndef task(n): return odd(n)",
    "closure": "task = (lambda size: lambda: size)(@)",
    "partial": "task = functools.partial(lambda x: x, @)",
    "attribute": "def task(): return task.size\ntask.size = @",
    "swapped": "task = [lambda: 1, lambda: 2][:: 3 - 2 * @]",
    "set": "def helper(): return @\ntask = {helper, 'a', 'b'}",
    "cached": "helper = functools.cache(lambda: @)\ndef task(): return helper()",
    "decorated": "task = contextlib.contextmanager(lambda: (yield @))",
    "wrapped": "task = functools.wraps(np.cov)(lambda: @)",
    "vectorized": "task = np.vectorize(lambda x: @)",
    "compiled": "helper = numba.njit(lambda: @)\ndef task(): return helper()",
    "parent": "class A:\n def f(self): return @\nclass B(A): pass\ntask = B()",
    "no module": "task = type('A', (), {'__module__': 'builtins', 'x': @})",
    "method": "class A:\n def f(self): return @\ntask = A().f",
    "property": "class A:\n p = property(lambda self: @)\ntask = A",
    "lazy property": "class A:\n p = functools.cached_property(lambda self: @)\ntask = A",
    "class method": "class A:\n f = classmethod(lambda cls: @)\ntask = A",
    "static method": "class A:\n f = staticmethod(lambda: @)\ntask = A",
    "field": "task = dataclasses.make_dataclass('A', [('x', int, @)], slots=True)",
    "named tuple": "class A(typing.NamedTuple):\n x: int = @\ntask = A",
    "enum": "class A(enum.Enum):\n X = @\ndef task(): return A.X",
    "estimator": "class A(BaseEstimator):\n def fit(self, X, y, w=1): return @\ntask = A()",
    "module": "helpers.f = lambda: @\ndef task(): return helpers.f()",
    "whole module": "helpers.f = lambda: @\ndef task(name): return getattr(helpers, name)",
    "late import": "helpers.f = lambda: @\ndef task():\n from helpers import f\n return f()",
    "late module": "helpers.f = lambda: @\ndef task():\n import helpers\n return helpers.f()",
}
if sys.version_info >= (3, 15):
    WAYS["lazy"] = "helpers.f = lambda: @\nlazy import helpers as h\ndef task(): return h.f()"


def digest(value):
    return Fingerprints()(value)[0]


@pytest.fixture
def key(monkeypatch):
    def of(code, file="cell"):
        monkeypatch.setitem(sys.modules, "helpers", ModuleType("helpers"))
        cells = {"__name__": "__main__"}
        exec(compile(IMPORTS + code, file, "exec"), cells)
        return digest(cells["task"])

    return of


@pytest.mark.parametrize("way", WAYS)
def test_the_hash_follows_code_wherever_it_lives(key, way):
    one, two = (WAYS[way].replace("@", value) for value in "12")
    assert key(one) == key("\n\n" + one, "elsewhere") != key(two)


def test_wording_and_code_that_is_not_reached_do_not_count(key):
    plain = "helpers.f = abs\nclass A:\n def f(self): return helpers.f(1)\ntask = A"
    worded = """
helpers.f, helpers.other, unused = abs, 1, 2
class A:
    "A class."
    # Why.
    def f(self):
        "A method."
        return helpers.f(1)  # Because.
task = A
"""
    assert key(plain) == key(worded)


def test_tables_count_by_their_contents():
    rows = pd.DataFrame({"a": [1.0, 2], "b": ["x", "y"], "c": pd.Categorical(["u", "v"])})
    assert digest(rows) == digest(pd.concat([rows[:1], rows[1:]]))
    others = [
        rows[::-1],
        rows.set_axis([1, 2]),
        rows.assign(a=[1, 2]),
        rows.assign(b=["x", "z"]),
        rows.assign(b=["x", None]),
        rows.assign(b=[np.zeros(5000), "y"]),
        rows.assign(c=pd.Categorical(["u", "w"])),
        rows.rename(columns={"a": "d"}),
    ]
    assert len({digest(table) for table in [rows, *others]}) == 1 + len(others)


@pytest.mark.parametrize("value", [threading.Lock(), lambda name: globals()[name]])
def test_what_cannot_be_known_is_refused(value):
    with pytest.raises(FingerprintError):
        digest(value)


def test_an_llvm_constant_keeps_its_hash_once_the_compiler_has_used_it():
    false = ir.IntType(1)(0)
    before = digest(false)
    assert str(false) == "i1 0"  # which it remembers
    assert digest(false) == before != digest(ir.IntType(1)(1))


def test_another_process_gets_the_same_hash():
    script = """
from swarmsvm import SwarmSearchCV
from swarmsvm.experiments.fingerprint import Fingerprints
print(Fingerprints()([SwarmSearchCV, set("abcdefg")])[0])
"""
    from swarmsvm import SwarmSearchCV

    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert other.stdout.strip() == digest([SwarmSearchCV, set("abcdefg")]), other.stderr
