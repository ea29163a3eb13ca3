"""Hash values, with all the code that they reach, as this process holds it.

Files on disk are never read: a notebook's code has none, and a module's may have changed since
it was imported. Docstrings, comments, line numbers and paths do not count.
"""

import dis
import functools
import hashlib
import inspect
import io
import pickle
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

# These, like Python's own modules, are known by their versions. All other code is read.
LIBRARIES = (
    *("numpy", "scipy", "pandas", "sklearn", "numba", "llvmlite"),
    *("joblib", "threadpoolctl", "psutil", "tqdm", "pooch"),
)
# Types and constants of numba and LLVM gain cached entries with use, but their names say it all.
COMPILERS_TYPES = {"numba.core.types.abstract", "llvmlite.ir.types", "llvmlite.ir.values"}
# Code that finds other code by a computed name could reach anything.
DYNAMIC = {"eval", "exec", "globals", "__import__", "import_module", "__subclasses__", "modules"}
# Entries of a class that describe it, or that Python derives from the others.
BOOKKEEPING = {
    *("__doc__", "__module__", "__firstlineno__", "__static_attributes__", "__slotnames__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__orig_bases__"),
    *("__dict__", "__weakref__", "_abc_impl", "__abstractmethods__", "__parameters__"),
    *("__dataclass_fields__", "__dataclass_params__", "__classdictcell__"),
}
HEAP_TYPE = 1 << 9  # the flag of a class that was made while Python ran


class FingerprintError(Exception):
    """There is no telling whether this value, or the code that it reaches, has changed."""


class Fingerprints:
    """Hashes many values that share code and tables, reading each of those once."""

    def __init__(self) -> None:
        # Each entry holds its object, so that no other can take its id.
        self._known: dict[int, tuple[object, bytes]] = {}

    def __call__(self, value: object) -> tuple[str, dict[bytes, object]]:
        """Return a value's hash, and the functions and classes in it by their own hashes."""
        code = {}

        def refer(part: Any) -> bytes:
            if id(part) not in self._known:
                self._known[id(part)] = part, fingerprint(part)
            digest = self._known[id(part)][1]
            if not isinstance(part, pd.DataFrame):
                code[digest] = part
            return digest

        return hashlib.sha256(_serialise(value, refer)).hexdigest(), code


def fingerprint(root: object) -> bytes:
    """Hash a function, class, module or table, and every other that it leads to."""
    reached, order, digest = [root], {id(root): 0}, hashlib.sha256()

    def refer(part: object) -> int:
        if id(part) not in order:
            order[id(part)] = len(reached)
            reached.append(part)
        return order[id(part)]

    for part in reached:
        digest.update(_serialise(_contents(part), refer))
    return digest.digest()


def _serialise(value: object, refer: Callable[[Any], object]) -> bytes:
    """Pickle by value, with ``refer(part)`` in the place of each definition and table."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> object:
            if type(part) in (str, int, float, bytes, tuple, list, dict):
                return None
            if isinstance(part, FunctionType | type | ModuleType | pd.DataFrame):
                return _library_name(part) or refer(part)
            if isinstance(part, set | frozenset):
                return type(part), sorted(part, key=lambda item: _serialise(item, _name))
            return _stand_in(part)

    stream = io.BytesIO()
    pickler = Pickler(stream, protocol=5)
    pickler.fast = True  # or the bytes would depend on which equal objects are the same object
    try:
        pickler.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise FingerprintError(error) from error
    return stream.getvalue()


def _name(part: Any) -> str:
    return part.__name__


def _stand_in(part: Any) -> object:
    """Return what to hash for an object that pickles badly, or None if it pickles well."""
    if type(part) in (np.ndarray, np.memmap):
        if not part.dtype.hasobject:
            return str(part.dtype), part.shape, hashlib.sha256(part.tobytes()).digest()
        return part.shape, part.tolist()
    if type(part).__name__ == "_Intrinsic":
        # Overloads for its types are registered with numba, and are named by no caller.
        home = part._defn.__globals__
        return part._defn, [f for f in home.values() if getattr(f, "__globals__", None) is home]
    if isinstance(part, MethodType):
        return part.__func__, part.__self__
    if isinstance(part, property):
        return part.fget, part.fset, part.fdel
    if isinstance(part, functools.cached_property):
        return "cached", part.func
    if isinstance(part, MappingProxyType):
        return dict(part)
    if isinstance(part, ContextVar):
        return part.name, part.get(None)
    if type(part).__module__.startswith("numba.") and hasattr(part, "py_func"):
        return part.py_func, part.targetoptions
    if any(kind.__module__ in COMPILERS_TYPES for kind in type(part).__mro__):
        return str(part)
    if isinstance(part, staticmethod | classmethod) or hasattr(type(part), "cache_info"):
        return type(part).__name__, part.__wrapped__
    if inspect.isroutine(part) and callable(part):
        home = getattr(getattr(part, "__objclass__", part), "__module__", None)
        if home and not _is_library(home):
            raise FingerprintError(f"{home} is compiled")
    return None


def _contents(part: Any) -> object:
    """Return all that decides how a function, class, module or table behaves."""
    if isinstance(part, pd.DataFrame):
        return list(part.columns), _column(part.index), [_column(c) for _, c in part.items()]
    if isinstance(part, ModuleType):
        return {
            name: item
            for name, item in vars(part).items()
            if name == "__getattr__" or not name.startswith("__")
        }
    if isinstance(part, type):
        own = {
            name: item
            for name, item in sorted(vars(part).items())
            if name not in BOOKKEEPING and not inspect.ismemberdescriptor(item)
        }
        # A class reaches a worker without the entries that only repeat its parents'.
        inherited = {k: v for parent in part.__mro__[:0:-1] for k, v in vars(parent).items()}
        own = {k: v for k, v in own.items() if k not in inherited or inherited[k] is not v}
        return part.__name__, type(part), part.__bases__, own
    instructions, paths = _read(part.__code__)
    # A library's decorator may wrap the reader's function: only its closure need be followed.
    if _is_library(part.__globals__.get("__name__", "")):
        paths = ()
    try:
        closure = [cell.cell_contents for cell in part.__closure__ or ()]
        used = [_look_up(part, path) for path in paths]
    except (ValueError, ImportError) as error:
        raise FingerprintError(error) from error
    defaults = part.__defaults__, part.__kwdefaults__
    return part.__name__, instructions, defaults, vars(part), closure, used


def _column(values: pd.Series | pd.Index) -> object:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return list(values.array.categories), values.array.ordered, values.array.codes
    array = values.to_numpy()
    is_text = pd.api.types.infer_dtype(array, skipna=False) == "string"
    return values.name, str(values.dtype), pd.util.hash_array(array) if is_text else array


@functools.lru_cache(maxsize=4096)
def _read(code: CodeType) -> tuple[bytes, tuple[tuple[str, ...], ...]]:
    """Return a hash of compiled code, and the dotted names that it takes from outside."""
    if dynamic := DYNAMIC.intersection(code.co_names):
        raise FingerprintError(f"{code.co_name} uses {min(dynamic)}")
    steps = list(dis.get_instructions(code))
    paths = list(_outside_names([step for step in steps if step.opname != "EXTENDED_ARG"]))
    listing: list[object] = [code.co_names, code.co_varnames, code.co_exceptiontable]
    listing += [code.co_argcount, code.co_kwonlyargcount, code.co_flags & inspect.CO_VARARGS]
    for step in steps:
        # A docstring is a constant that no instruction loads, so constants go in by value.
        argument = code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.arg
        if isinstance(argument, CodeType):
            argument, inner = _read(argument)
            paths += inner
        listing.append((step.opname, argument))
    return hashlib.sha256(_serialise(listing, repr)).digest(), tuple(dict.fromkeys(paths))


def _outside_names(steps: list[dis.Instruction]) -> Iterator[tuple[str, ...]]:
    """Yield ``("", name, *attributes)`` for a global, and ``(module, name)`` for an import."""
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            dots = takewhile(lambda s: s.opname == "LOAD_ATTR", steps[at + 1 :])
            yield "", step.argval, *(dot.argval for dot in dots)
        elif step.opname == "IMPORT_NAME":
            module, names = "." * steps[at - 2].argval + step.argval, steps[at - 1].argval
            yield from [(module, name) for name in names] if names else [(module,)]


def _look_up(function: FunctionType, path: tuple[str, ...]) -> object:
    """Follow a dotted name through modules, so that the rest of a module does not count."""
    module, *names = path
    if module:
        found = import_module(module, function.__globals__.get("__package__"))
        if not names and not _is_library(module):  # `import a.b` gives the function all of `a`
            return sys.modules[module.partition(".")[0]]
    else:
        found = function.__globals__.get(names.pop(0), inspect.Parameter.empty)
        if type(found).__name__ == "lazy_import":  # not yet used, so not yet imported
            found = found.resolve()
    while names and isinstance(found, ModuleType) and not _is_library(found.__name__):
        name = names.pop(0)
        found = getattr(found, name) if hasattr(found, name) else _submodule(found, name)
    return found


def _submodule(package: ModuleType, name: str) -> ModuleType:
    return import_module(f"{package.__name__}.{name}")


def _library_name(part: object) -> str:
    """Return the full name of a library's module, class or function; otherwise nothing."""
    if isinstance(part, ModuleType):
        return part.__name__ if _is_library(part.__name__) else ""
    if isinstance(part, FunctionType):
        # A decorator's wrapper has the library's globals, but the name of what it wraps.
        homes = part.__globals__.get("__name__", ""), part.__module__ or ""
    elif isinstance(part, type):
        homes = part.__module__, part.__module__
    else:
        return ""
    if not all(map(_is_library, homes)):
        return ""
    # What a library makes on request cannot be imported by its name, and must be read.
    named = functools.reduce(
        lambda owner, name: getattr(owner, name, None),
        part.__qualname__.split("."),
        sys.modules.get(homes[1]),
    )
    built_in = isinstance(part, type) and not part.__flags__ & HEAP_TYPE
    return f"{homes[1]}.{part.__qualname__}" if named is part or built_in else ""


@functools.cache
def _is_library(module: str) -> bool:
    package = module.partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in LIBRARIES
    # A reader's own statistics.py takes the place of Python's.
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return not file.endswith(".py") or Path(file).is_relative_to(Path(dis.__file__).parent)
