import importlib
import json
import os
from dataclasses import replace

import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor

from swarmsvm.experiments import cache, liu, open_study, report

pytestmark = pytest.mark.filterwarnings("error:.*(not cached|other code)")
VARIANTS = {name: liu.PAPER[name] for name in ("PSO", "GA")}


def results(study, draws=2):
    runs = liu.run_variants(study, "trial", VARIANTS, draws)
    return runs[["draw", "model", "accuracy", "C", "gamma", "cv_error"]]


@pytest.fixture
def tallies(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMSVM_RECORD", str(tmp_path / "record"))

    def read():
        lines = (tmp_path / "record" / "tally.jsonl").read_text(encoding="utf-8").splitlines()
        return [tuple(map(len, json.loads(line).values())) for line in lines]

    return read


def divide(x, folder):
    return {"x": x, "inverse": 1 / (x - len(os.listdir(folder)))}


def test_an_interrupted_experiment_resumes(study, tallies, tmp_path):
    (folder := tmp_path / "obstacles").mkdir()
    jobs = [{"x": x, "folder": folder} for x in (2, 1, 0)]
    with pytest.raises(ZeroDivisionError):
        study.run("trial", divide, jobs)
    (folder / "one").touch()
    assert study.run("trial", divide, jobs)["inverse"].tolist() == [0.5, 1, -1]
    assert tallies() == [(1, 2)]


def test_a_protocol_is_answered_from_the_cache_once_it_has_run(study, tallies):
    pd.testing.assert_frame_equal(results(study), results(study))
    assert tallies() == [(4, 0), (0, 4)]


def test_only_conclusive_results_are_recorded(study, tallies, tmp_path):
    conclusive = replace(study, quick=False, synthetic=False)
    study.run("quick", dict, [{"x": 1}])
    conclusive.run("full", dict, [{"x": 1}])
    conclusive.run("part", dict, [{"x": 1}], record=False)
    assert [path.name for path in (tmp_path / "record").glob("*.csv")] == ["full.csv"]


def test_a_new_version_of_a_library_computes_again(study, tallies, monkeypatch):
    study.run("trial", dict, [{"x": 1}])
    monkeypatch.setattr(cache, "versions", lambda: ["newer"])
    study.run("trial", dict, [{"x": 1}])
    assert tallies() == [(1, 0), (1, 0)]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-5], lambda b: b[:9] + bytes([b[9] ^ 1]) + b[10:]]
)
def test_a_damaged_run_is_computed_again(study, tallies, damage):
    study.run("trial", dict, [{"x": 1.5}])
    [path] = cache.cache_folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    for _ in range(2):
        assert study.run("trial", dict, [{"x": 1.5}])["x"].tolist() == [1.5]
    assert tallies() == [(1, 0), (1, 0), (0, 1)]


def test_code_that_cannot_be_fingerprinted_is_computed_and_not_cached(study):
    with pytest.warns(UserWarning, match="trial is not cached.*uses eval"):
        runs = study.run("trial", lambda text: {"x": eval(text)}, [{"text": "1 + 1"}])
    assert runs["x"].tolist() == [2]
    assert not cache.cache_folder().exists()


NOTEBOOK = """
from dataclasses import dataclass
import os
from swarmsvm.optimizers import Optimizer, minimize

@dataclass(frozen=True)
class Mine(Optimizer):
    population: int = 20
    def steps(self, run):
        yield run.rng.random((self.population, 1)) * 0 + {place}

def trial(method, seed):
    best = minimize(lambda x: x[0], [(0, 1)], method, seed=seed)
    return {{"cost": best.fun, "process": os.getpid()}}
"""


def test_a_notebook_runs_on_workers_and_an_edited_optimizer_runs_again(study, tallies):
    def run(place):
        cells = {"__name__": "__main__"}
        exec(NOTEBOOK.format(place=place), cells)
        jobs = [{"method": cells["Mine"](), "seed": seed} for seed in range(2)]
        return replace(study, n_jobs=2).run("trial", cells["trial"], jobs)

    for place in (0.25, 0.25, 0.5):
        runs = run(place)
        assert runs["cost"].tolist() == [place] * 2
        assert os.getpid() not in set(runs["process"])
    assert tallies() == [(2, 0), (0, 2), (2, 0)]
    with pytest.raises(ZeroDivisionError):
        run("1 / 0")


def test_workers_never_answer_with_another_edition_of_a_module(study, tmp_path, monkeypatch):
    def write(value):
        code = f"def task(x):\n    return {{'value': {value}}}"
        (tmp_path / "edited.py").write_text(code, encoding="utf-8")

    def run(x):
        return replace(study, n_jobs=2).run("trial", edited.task, [{"x": x}]).loc[0, "value"]

    monkeypatch.syspath_prepend(tmp_path)
    get_reusable_executor().shutdown()  # new workers, which can find the module
    write(1)
    edited = importlib.import_module("edited")
    write(1000)
    with pytest.warns(UserWarning, match="workers hold other code"):
        assert run(0) == 1
    importlib.reload(edited)
    assert run(0) == 1000


def test_results_do_not_depend_on_the_number_of_workers(study, tmp_path, monkeypatch):
    alone = results(study)
    monkeypatch.setenv("SWARMSVM_CACHE", str(tmp_path / "other"))
    pd.testing.assert_frame_equal(results(replace(study, n_jobs=2)), alone, check_exact=True)


def test_a_cluster_gives_the_same_results_even_when_a_worker_is_lost(study, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    alone = results(study, draws=4)
    monkeypatch.setenv("SWARMSVM_CACHE", str(tmp_path / "other"))
    marker = tmp_path / "lost"

    class DiesMidRun(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and not marker.exists():
                marker.touch()
                os._exit(1)

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster:
        with distributed.Client(cluster) as client:
            client.register_plugin(DiesMidRun())
        with report.cluster(cluster.scheduler_address):
            spread = results(replace(study, n_jobs=-1), draws=4)
    assert marker.exists()
    pd.testing.assert_frame_equal(spread, alone, check_exact=True)


def test_an_unknown_profile_is_named():
    with pytest.raises(ValueError, match="unknown profile 'fast'"):
        open_study("fast")


def test_missing_files_in_a_named_folder_never_mean_the_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMSVM_DATA", str(tmp_path))
    monkeypatch.setenv("SWARMSVM_OFFLINE", "1")
    with pytest.raises((OSError, ValueError), match="SWARMSVM_DATA"):
        open_study()
