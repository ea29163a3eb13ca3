import gzip
import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pooch
import pytest

from swarmsvm import read_records
from swarmsvm.data import (
    CATEGORIES,
    DataUnavailableError,
    fetch,
    load_kdd99,
    load_nsl_kdd,
    stand_in,
)
from swarmsvm.data.download import KDD99, NSL_KDD, Source, _read

CONTENTS = b"made up\n" * 5000
PACKED = gzip.compress(CONTENTS)
BODIES = {
    "/packed": PACKED,
    "/plain": CONTENTS,
    "/corrupt": gzip.compress(CONTENTS + b"!"),
    "/short-archive": PACKED[:-20],
    "/dropped": PACKED,
    "/queued": b"",
    "/login": b"<!DOCTYPE html><p>Please sign in",
    "/forbidden": b"Go away",
}
STATUSES = {"/queued": 202, "/forbidden": 403}


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in BODIES:
            return self.send_error(404)
        body = BODIES[self.path]
        self.send_response(STATUSES.get(self.path, 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"/dropped": body[:30], "/forbidden": body[:2]}.get(self.path, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def mirrors():
    """Return a function from paths on a loopback server to the sources to fetch."""
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def sources(*paths):
            urls = tuple(f"http://127.0.0.1:{server.server_port}/{path}" for path in paths)
            return (Source("sample", hashlib.sha256(CONTENTS).hexdigest(), urls),)

        yield sources
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("SWARMSVM_DATA", raising=False)
    monkeypatch.delenv("SWARMSVM_OFFLINE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path)
    return tmp_path / "data"


@pytest.mark.parametrize(("path", "name"), [("packed", "sample.gz"), ("plain", "sample")])
def test_bad_mirrors_are_passed_over_and_the_file_is_kept(mirrors, cache, path, name):
    assert fetch(mirrors("absent", "login", "corrupt", "dropped", path)) == [cache / name]
    assert [file.read_bytes() for file in cache.iterdir()] == [BODIES[f"/{path}"]]
    assert fetch(mirrors("absent")) == [cache / name]


@pytest.mark.parametrize("path", ["corrupt", "short-archive", "dropped"])
def test_a_damaged_download_is_an_error_and_leaves_nothing(mirrors, cache, path):
    with pytest.raises(ValueError, match="corrupt or truncated"):
        fetch(mirrors(path, "absent"))
    assert not cache.exists()


def test_a_closed_mirror_is_unavailable_and_each_answer_is_listed(mirrors, cache):
    (source,) = mirrors("queued", "login", "forbidden", "absent")
    with pytest.raises(DataUnavailableError) as caught:
        fetch((source,))
    answers = [
        "202 Accepted, but its 0 bytes are not the file",
        "200 OK, but its 32 bytes are not the file",
        "403 Forbidden",
        "404 Not Found",
    ]
    listed = [f"  {url}: {answer}" for url, answer in zip(source.urls, answers, strict=True)]
    assert str(caught.value).splitlines()[1:] == listed


def test_a_copy_pinned_to_a_commit_is_tried_first():
    assert all(re.search("/[0-9a-f]{40}/", source.urls[0]) for source in KDD99 + NSL_KDD)


def test_a_verified_file_loads_as_read_records_reads_it(tmp_path):
    records = stand_in()[1][:200].drop(columns="category")
    records["label"] = records["label"].astype(str) + "."
    records.assign(difficulty=21).to_csv(tmp_path / "a.gz", header=False, index=False)
    pd.testing.assert_frame_equal(_read(tmp_path / "a.gz"), read_records(tmp_path / "a.gz"))


def test_no_mirror_or_offline_means_unavailable(mirrors, cache, monkeypatch):
    with pytest.raises(DataUnavailableError, match="no mirror"):
        fetch(mirrors("absent"))
    monkeypatch.setenv("SWARMSVM_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match="SWARMSVM_OFFLINE"):
        fetch(mirrors("packed"))


def test_a_supplied_folder_is_verified_and_never_replaced(mirrors, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMSVM_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"neither sample\.gz"):
        fetch(mirrors("packed"))
    (tmp_path / "sample.gz").write_bytes(PACKED[:-20])
    with pytest.raises(ValueError, match="corrupt"):
        fetch(mirrors("packed"))
    (tmp_path / "sample.gz").write_bytes(gzip.compress(CONTENTS, compresslevel=1))
    assert fetch(mirrors("absent")) == [tmp_path / "sample.gz"]


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setenv("SWARMSVM_OFFLINE", "1")


def load_or_skip(load):
    try:
        return load()
    except DataUnavailableError:
        pytest.skip("the real files are not on this machine")


def test_the_real_kdd_files_have_their_published_counts(offline):
    train, test = load_or_skip(load_kdd99)
    counts = [part["category"].value_counts()[list(CATEGORIES)].tolist() for part in (train, test)]
    assert counts == [[97278, 4107, 391458, 52, 1126], [60593, 4166, 229853, 228, 16189]]
    assert len(set(test["label"].unique()) - set(train["label"].unique())) == 17
    assert [(~part.duplicated()).sum() for part in (train, test)] == [145586, 77291]
    assert train["src_bytes"].max() == 693375640


def test_the_real_nsl_kdd_files_have_their_published_sizes(offline):
    shapes = [part.shape for part in load_or_skip(load_nsl_kdd)]
    assert shapes == [(125973, 43), (22544, 43), (11850, 43)]
