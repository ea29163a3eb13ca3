"""Find, download and verify the KDD Cup 99 and NSL-KDD files."""

import gzip
import hashlib
import io
import os
import secrets
import zlib
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swarmsvm.data.schema import ATTACK_CATEGORY, CATEGORIES, FEATURES, SYMBOLIC


class DataUnavailableError(OSError):
    """The files are not on this machine and cannot be downloaded."""


class Source(NamedTuple):
    """A published file. Copies differ in their gzip wrapper, so the checksum is of the contents."""

    name: str
    sha256: str
    urls: tuple[str, ...]


_GZIP = b"\x1f\x8b"  # How every gzip file begins.
# Copies pinned to a commit come first, since what they serve cannot change.
_UCI = "http://kdd.ics.uci.edu/databases/kddcup99/"
_GITHUB = "https://raw.githubusercontent.com/"
_KDD_MIRROR = _GITHUB + "potash/brf-example/cb1486bbec7069eec30474bce4bf9478e867e9d2/data/"
_NSL_MIRRORS = (
    _GITHUB + "jmnwong/NSL-KDD-Dataset/9d544d0eb9b87d7e2f43ff65733bdb644631d12f/",
    _GITHUB + "defcom17/NSL_KDD/27bbbdf5c5cccf9970b8b6037a0f19dc09c5a0a9/",
)
KDD99 = (
    Source(
        "kddcup.data_10_percent",
        "f8c8267ebcd9c0ed1fd7d6277fe5bfff8732e9b7db8e61b873542b2a534b6f9a",
        (
            _KDD_MIRROR + "kddcup.data_10_percent.gz",
            "https://ndownloader.figshare.com/files/5976042",
            _UCI + "kddcup.data_10_percent.gz",
        ),
    ),
    Source(
        "corrected",
        "547dfb9c0f0dc1d9944219ec79e851191faebaeb8acbfa1cd171c418397052a4",
        (_KDD_MIRROR + "corrected.gz", _UCI + "corrected.gz"),
    ),
)
NSL_KDD = tuple(
    Source(name, sha256, tuple(mirror + name.replace("+", "%2B") for mirror in _NSL_MIRRORS))
    for name, sha256 in {
        "KDDTrain+.txt": "1b86d2f957b33082081bba410fe129b475efebcc13c9014c3f447c8271aadf95",
        "KDDTest+.txt": "fa46b0935342616aa83b7c2578db355b6a7aaabbc492248172c7a1e8b7ab8f84",
        "KDDTest-21.txt": "746993ac9e25868827cacf09eab450050a2a1056e1ce48a1ad39f5dc801d531d",
    }.items()
)


def load_kdd99() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the real KDD Cup 99 records, downloading them on first use.

    Returns
    -------
    train, test : pandas.DataFrame
        The 10% file (494,021 rows) and ``corrected`` (311,029), as from `read_records`.
        Errors are those of `fetch`.
    """
    train, test = map(_read, fetch(KDD99))
    return train, test


def load_nsl_kdd() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the real NSL-KDD records (Tavallaee et al., 2009), downloading them on first use.

    Returns
    -------
    train, test, test_21 : pandas.DataFrame
        KDDTrain+, KDDTest+ and its harder subset KDDTest-21, as from `read_records`.
        Errors are those of `fetch`.
    """
    train, test, test_21 = map(_read, fetch(NSL_KDD))
    return train, test, test_21


def fetch(sources: tuple[Source, ...] = KDD99 + NSL_KDD) -> list[Path]:
    """Return the verified paths of the data files, downloading any that are missing.

    Downloads go to the user's cache folder. ``SWARMSVM_DATA`` names a folder that already holds
    the files, and ``SWARMSVM_OFFLINE=1`` forbids downloads.

    Raises
    ------
    DataUnavailableError
        If a file is missing and no mirror supplies it.
    FileNotFoundError
        If the folder named by ``SWARMSVM_DATA`` lacks a file.
    ValueError
        If a file or a download is corrupt.
    """
    return [_locate(source) for source in sources]


def _read(path: Path) -> pd.DataFrame:
    """Read a verified file. Its form is known, so none of `read_records`' checks is needed."""
    types = {name: "category" if name in SYMBOLIC else float for name in FEATURES}
    types["label"] = "category"
    records = pd.read_csv(
        _unpacked(path.read_bytes()), names=list(types), usecols=range(len(types)), dtype=types
    )
    for name in (*SYMBOLIC, "label"):
        symbols = records[name].cat.rename_categories(lambda symbol: symbol.removesuffix("."))
        records[name] = symbols.cat.reorder_categories(sorted(symbols.cat.categories))
    records["category"] = pd.Categorical(records["label"].map(ATTACK_CATEGORY), CATEGORIES)
    return records


def _locate(source: Source) -> Path:
    import pooch  # Slow to import, and reading a user's own file does not need it.

    supplied = os.environ.get("SWARMSVM_DATA")
    folder = Path(supplied).expanduser() if supplied else pooch.os_cache("swarmsvm") / "data"
    for path in (folder / f"{source.name}.gz", folder / source.name):
        if path.is_file():
            if not _is_intact(path.read_bytes(), source):
                raise ValueError(f"{path} is corrupt (wrong checksum): delete or replace it")
            return path
    if supplied:
        raise FileNotFoundError(
            f"SWARMSVM_DATA is {folder}, which holds neither {source.name}.gz nor {source.name}: "
            f"put the file there (from {source.urls[0]}), or unset the variable to download it"
        )
    if os.environ.get("SWARMSVM_OFFLINE", "0") not in ("", "0"):
        raise DataUnavailableError(
            f"{source.name} is not on this machine and SWARMSVM_OFFLINE forbids downloads. Get it "
            f"from {source.urls[0]} and name its folder in SWARMSVM_DATA"
        )
    return _download(source, folder)


def _download(source: Source, folder: Path) -> Path:
    import requests
    from tqdm import tqdm

    answers, damaged = "", False
    for url in source.urls:
        try:
            with requests.get(url, stream=True, timeout=20) as response:
                pieces = response.iter_content(1000) if response.ok else []
                body = b"".join(tqdm(pieces, source.name, unit=" kB", disable=None, leave=False))
        except requests.exceptions.ChunkedEncodingError:
            answer, damaged = "cut short", True
        except requests.RequestException as error:
            answer = f"no answer ({type(error).__name__})"
        else:
            if _is_intact(body, source):
                # Some servers unwrap gzip on the way, so the address does not say what arrived.
                return _keep(body, folder / (source.name + ".gz" * body.startswith(_GZIP)))
            answer = f"{response.status_code} {response.reason}"
            if response.ok and body.startswith(_GZIP):
                answer, damaged = f"{answer}, but the checksum is wrong", True
            elif response.ok:  # A login page, say: the mirror is closed to us, not corrupt.
                answer += f", but its {len(body):,} bytes are not the file"
        answers += f"\n  {url}: {answer}"
    advice = f"Try again, or name a folder that holds it in SWARMSVM_DATA.{answers}"
    if damaged:
        raise ValueError(f"the download of {source.name} was corrupt or truncated. {advice}")
    raise DataUnavailableError(f"no mirror supplied {source.name}. {advice}")


def _keep(body: bytes, path: Path) -> Path:
    """Write beside the target and rename, so that an interruption leaves no partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        scratch.write_bytes(body)
        return scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _unpacked(body: bytes) -> gzip.GzipFile | io.BytesIO:
    return gzip.GzipFile(fileobj=io.BytesIO(body)) if body.startswith(_GZIP) else io.BytesIO(body)


def _is_intact(body: bytes, source: Source) -> bool:
    try:
        return hashlib.file_digest(_unpacked(body), "sha256").hexdigest() == source.sha256
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
