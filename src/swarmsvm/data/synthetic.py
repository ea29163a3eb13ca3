"""Made-up records in the shape of KDD Cup 99, for tests, exercises and machines with no data.

They imitate the real files' difficulties: duplicates, heavy tails, rare classes, attacks that look
like normal traffic, and attacks found only in the test set. No result on them says anything about
the papers.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from swarmsvm.data.schema import ATTACK_CATEGORY, CATEGORIES, FEATURES, SYMBOLIC


class _Kind(NamedTuple):
    label: str
    train_rows: int
    test_rows: int
    symbols: str  # The usual protocol, service and flag.
    raised: str  # The features that are high in this kind of traffic.
    disguised: float = 0.0  # The share of rows that are drawn as normal traffic instead.


_SESSION = "src_bytes dst_bytes logged_in same_srv_rate dst_host_same_srv_rate"
_LOOKUP = "src_bytes srv_count same_srv_rate dst_host_count dst_host_srv_count"
_SCAN = "rerror_rate srv_rerror_rate diff_srv_rate dst_host_diff_srv_rate dst_host_rerror_rate"
_FLOOD = "count serror_rate srv_serror_rate dst_host_count dst_host_serror_rate"
_PING = "same_srv_rate dst_host_same_src_port_rate"
_KINDS = (
    _Kind("normal", 7000, 2800, "tcp http SF", f"{_SESSION} dst_host_srv_count"),
    _Kind("normal", 1800, 700, "tcp smtp SF", f"{_SESSION} srv_diff_host_rate"),
    _Kind("normal", 1700, 900, "udp domain_u SF", _LOOKUP),
    _Kind("normal", 800, 300, "tcp ftp_data SF", f"{_SESSION} duration"),
    _Kind("normal", 400, 180, "tcp http REJ", "rerror_rate srv_rerror_rate same_srv_rate"),
    _Kind("normal", 200, 80, "tcp telnet SF", f"{_SESSION} duration num_access_files"),
    _Kind("normal", 100, 40, "icmp eco_i SF", f"{_PING} src_bytes"),
    _Kind("satan", 250, 200, "tcp other REJ", f"{_SCAN} count", 0.05),
    _Kind("portsweep", 150, 80, "tcp private RSTR", f"{_SCAN} duration", 0.05),
    _Kind("ipsweep", 200, 80, "icmp eco_i SF", f"{_PING} dst_host_srv_diff_host_rate", 0.05),
    _Kind("mscan", 0, 140, "tcp imap4 RSTO", "rerror_rate srv_diff_host_rate dst_host_count", 0.1),
    _Kind("smurf", 2400, 1100, "icmp ecr_i SF", f"{_PING} {_LOOKUP} count"),
    _Kind("neptune", 1300, 600, "tcp private S0", f"{_FLOOD} dst_host_srv_serror_rate", 0.01),
    _Kind("back", 200, 80, "tcp http SF", f"{_SESSION} hot num_compromised", 0.1),
    _Kind("teardrop", 100, 20, "udp private SF", f"{_LOOKUP} wrong_fragment"),
    _Kind("mailbomb", 0, 200, "tcp smtp SF", f"{_SESSION} dst_host_count", 0.1),
    _Kind("buffer_overflow", 36, 40, "tcp telnet SF", f"{_SESSION} duration hot root_shell", 0.1),
    _Kind("rootkit", 16, 20, "tcp telnet SF", f"{_SESSION} num_root num_file_creations", 0.3),
    _Kind("xterm", 0, 60, "tcp X11 SF", f"{_SESSION} root_shell num_shells su_attempted", 0.2),
    _Kind("warezclient", 150, 0, "tcp ftp SF", f"{_SESSION} duration hot is_guest_login", 0.1),
    _Kind("guess_passwd", 50, 180, "tcp telnet RSTO", "src_bytes num_failed_logins", 0.2),
    _Kind("snmpgetattack", 0, 200, "udp domain_u SF", _LOOKUP),
)
# The typical size of a raised count. Other counts are about 2, and rates and flags stop at 1.
_SIZES = {"duration": 200, "src_bytes": 400, "dst_bytes": 2000}
_WINDOWS = {"count": 511, "srv_count": 511, "dst_host_count": 255, "dst_host_srv_count": 255}
_FLAGS = ("logged_in", "root_shell", "su_attempted", "is_guest_login")
_CONSTANT = ("land", "urgent", "num_outbound_cmds", "is_host_login")


def stand_in(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Generate synthetic training and test records, with the columns of `read_records`.

    Examples
    --------
    >>> from swarmsvm.data import stand_in
    >>> train, test = stand_in()
    >>> train.shape, test.shape
    ((16852, 43), (8000, 43))
    >>> sorted(set(test["label"]) - set(train["label"]))
    ['mailbomb', 'mscan', 'snmpgetattack', 'xterm']
    """
    rng = np.random.default_rng(seed)
    return (
        _records([kind.train_rows for kind in _KINDS], rng),
        _records([kind.test_rows for kind in _KINDS], rng),
    )


def _records(counts: list[int], rng: np.random.Generator) -> pd.DataFrame:
    kinds = pd.DataFrame(_KINDS)
    truth = rng.permutation(np.repeat(kinds.index, counts))
    n = len(truth)
    normal = rng.choice(truth[kinds["label"].to_numpy()[truth] == "normal"], n)
    looks = np.where(rng.random(n) < kinds["disguised"].to_numpy()[truth], normal, truth)

    columns = {}
    for name in FEATURES:
        if name in SYMBOLIC:
            usual = np.array([kind.symbols.split()[SYMBOLIC.index(name)] for kind in _KINDS])
            columns[name] = usual[np.where(rng.random(n) < 0.04, rng.permutation(looks), looks)]
        else:
            raised = np.array([name in kind.raised.split() for kind in _KINDS])[looks]
            columns[name] = _numbers(name, raised, rng)
    records = pd.DataFrame(columns).assign(label=kinds["label"].to_numpy()[truth])

    # A flood repeats a few records many times, and other common traffic repeats now and then.
    rows = np.arange(n)
    for k in np.flatnonzero(np.array(counts) >= 500):
        members = np.flatnonzero(truth == k)
        distinct = len(members) * (1 if ATTACK_CATEGORY[_KINDS[k].label] == "dos" else 9) // 10
        rows[members[distinct:]] = rng.choice(members[:distinct], len(members) - distinct)
    records = records.take(rng.permutation(rows)).reset_index(drop=True)
    records["category"] = pd.Categorical(records["label"].map(ATTACK_CATEGORY), CATEGORIES)
    return records.astype(dict.fromkeys([*SYMBOLIC, "label"], "category"))


def _numbers(name: str, raised: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    n = len(raised)
    if name in _CONSTANT:
        return np.zeros(n)
    high = np.where(raised, rng.random(n) > 0.1, rng.random(n) < 0.01)
    level = np.clip(rng.normal(np.where(high, 0.9, -0.05), np.where(high, 0.2, 0.1)), 0, 1)
    if name.endswith("_rate"):
        return level.round(2)
    if name in _WINDOWS:
        return np.maximum(1, (level * _WINDOWS[name]).round())
    if name in _FLAGS:
        return high.astype(float)
    return high * np.ceil(_SIZES.get(name, 2) * rng.lognormal(0, 1.2 if name in _SIZES else 0.5, n))
