"""Imports run one way, as the contributing page describes."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import swarmsvm

PACKAGE = Path(swarmsvm.__file__).parent
PARTS = {"data", "metrics", "models", "optimizers", "papers", "tuning"}
MAY_IMPORT = {
    "data": set(),
    "optimizers": set(),
    "models": {"engine"},
    "engine": {"models", "tuning"},
    "metrics": {"data"},
    "tuning": {"engine", "models", "optimizers"},
    "papers": PARTS,
    "files": {"data"},
    "detector": PARTS | {"engine", "files"},
    "experiments": PARTS | {"engine", "files"},
    "cli": {"data", "metrics", "files", "detector", "experiments"},
    "__main__": {"cli"},
    "__init__": PARTS | {"files"},
}
FILES = {path: path.relative_to(PACKAGE).with_suffix("").parts[0] for path in PACKAGE.rglob("*.py")}


def imports(part):
    """Yield the dotted names that a part imports, those inside functions included."""
    for path in (path for path, owner in FILES.items() if owner == part):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Import(names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module, names, level):
                    assert level == 0, f"{path.name} has a relative import"
                    yield from (f"{module}.{alias.name}" for alias in names)
                case ast.Call(ast.Name("import_module"), [ast.Constant(name)]):
                    yield name


@pytest.mark.parametrize("part", sorted(set(FILES.values())))
def test_a_part_imports_only_what_comes_before_it(part):
    names = [name.split(".") for name in imports(part)]
    ours = {swarmsvm._HOMES.get(name[1], name[1]) for name in names if name[0] == "swarmsvm"}
    assert ours - {part, "__version__"} <= MAY_IMPORT[part]
    assert not {name[0] for name in names} & {"swarmbook", "book", "benchmarks"}


@pytest.mark.parametrize("part", sorted(PARTS))
def test_the_core_knows_only_the_engines_door(part):
    assert not [name for name in imports(part) if name.startswith("swarmsvm.engine.")]


def test_detect_starts_without_scikit_learn():
    script = "import sys, swarmsvm.cli.detect; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_optimizers_need_numpy_alone():
    packages = {name.partition(".")[0] for name in imports("optimizers")}
    assert packages - sys.stdlib_module_names == {"numpy", "swarmsvm"}
