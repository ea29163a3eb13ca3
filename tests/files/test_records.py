import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest

from swarmsvm import read_records
from swarmsvm.data import FEATURES, SYMBOLIC, stand_in
from swarmsvm.files import text

RECORDS = stand_in()[1][:80].apply(
    lambda c: c.cat.remove_unused_categories() if c.name in (*SYMBOLIC, "label") else c
)
TABLE = RECORDS.drop(columns="category").astype(dict.fromkeys([*SYMBOLIC, "label"], str))


def written(table=TABLE, **options):
    options = {"index": False, "header": False, "lineterminator": "\n"} | options
    return table.to_csv(**options)


def edited(line, column, cell):
    rows = [row.split(",") for row in written().splitlines()]
    rows[line - 1][column - 1 : column] = [] if cell is None else [cell]
    return "\n".join(map(",".join, rows))


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def texts(spelling):
    return TABLE.assign(**{name: TABLE[name].map(spelling) for name in (*SYMBOLIC, "label")})


CLEAN, HEADED = written(), written(header=True)
ARFF = "% a comment\n@RELATION 'x'\n" + "".join(f"@attribute '{name}' real\n" for name in TABLE)
FORMS = {
    "plain": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip from a Mac": zipped("a.csv", "__MACOSX/._a.csv"),
    "semicolons": written(sep=";"),
    "decimal commas": written(sep=";", decimal=",", header=True),
    "thousands": written(TABLE.assign(dst_bytes=TABLE["dst_bytes"].map("{:,.0f}".format))),
    "tabs": written(sep="\t"),
    "CRLF": written(lineterminator="\r\n"),
    "CR": written(lineterminator="\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n \n"),
    "final delimiter": CLEAN.replace("\n", ",\n"),
    "final delimiter, not in header": ",".join(TABLE) + "\n" + CLEAN.replace("\n", ",\n"),
    "spaces": HEADED.replace(",", " , "),
    "title": "KDD Cup, 1999\n\n" + HEADED,
    "padded title": "Records" + "," * 41 + "\n" + HEADED,
    "units": HEADED.replace("\n", "\ns,-,-,-,bytes" + "," * 37 + "\n", 1),
    "units that are only dashes": HEADED.replace("\n", "\n-,-" + "," * 40 + "\n", 1),
    "rules": HEADED.replace("\n", "\n---,---\n"),
    "two files joined, with titles and units": "".join(
        "Records\n" + written(part, header=True).replace("\n", "\ns,,,,B\n", 1)
        for part in (TABLE[:30], TABLE[30:])
    ),
    "title, no header": "Records\n" + CLEAN,
    "header in capitals": written(header=[name.upper().replace("_", " ") for name in TABLE]),
    "header in single quotes": written(header=[f"'{name}'" for name in TABLE]),
    "header of numbers": written(header=list(range(42))),
    "header of other names": written(header=[f"V{j}" for j in range(42)]),
    "header with a slip": HEADED.replace("num_root", "lnum_root"),
    "reversed columns": written(TABLE[TABLE.columns[::-1]], header=True),
    "everything quoted": written(header=True, quoting=1),
    "index": written(index=True),
    "index and header": written(index=True, header=True),
    "index and header of numbers": written(index=True, header=list(range(42))),
    "index as R writes it": written(index=True, header=True, index_label=False),
    "header of the features alone": ",".join(FEATURES) + "\n" + CLEAN,
    "header that omits the difficulty": ",".join(TABLE) + "\n" + written(TABLE.assign(level=21)),
    "two files joined": "".join(
        "\ufeff" + written(part, header=True) for part in (TABLE[:30], TABLE[30:])
    ),
    "difficulty": written(TABLE.assign(difficulty=21)),
    "category before the label": written(RECORDS[[*FEATURES, "category", "label"]], header=True),
    "dotted labels": CLEAN.replace("\n", ".\n"),
    "capitals": written(texts(str.upper)),
    "scikit-learn's bytes": written(texts(lambda cell: f"b'{cell}'")),
    "ARFF": ARFF + "@data\n% another\n" + written(texts(lambda cell: f"'{cell}'")),
}


@pytest.fixture
def read(tmp_path):
    def read(contents, **options):
        path = tmp_path / "records"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return read_records(path, **options)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(read, form):
    pd.testing.assert_frame_equal(read(FORMS[form]), RECORDS)


def test_blocks_duplicates_and_a_repeated_header_keep_rows_in_order(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 9000)
    monkeypatch.setattr(text, "PIECE", 1000)
    monkeypatch.setattr("swarmsvm.files.table.LOOK_AHEAD", 9)
    order = [*range(80), 5, 5, 5, 79, 0]
    records = read(HEADED + written(TABLE.iloc[order], header=True))
    expected = RECORDS.iloc[[*range(80), *order]].reset_index(drop=True)
    pd.testing.assert_frame_equal(records, expected)
    with pytest.raises(ValueError, match="line 163, column 2"):
        read(CLEAN + "\n\n" + CLEAN + "0\n")


def test_one_row_is_a_record_not_a_header(read):
    assert read(CLEAN.splitlines()[0])["label"].tolist() == [TABLE["label"][0]]


def test_labels_may_be_categories_binary_or_absent(read):
    as_categories = read(written(TABLE.assign(label=RECORDS["category"].str.upper())))
    assert as_categories["category"].equals(RECORDS["category"])
    binary = TABLE["label"].where(TABLE["label"] == "normal", "anomaly")
    assert read(written(TABLE.assign(label=binary)))["category"].tolist() == binary.tolist()
    unlabelled = read(written(TABLE[list(FEATURES)]))
    assert unlabelled[list(FEATURES)].equals(RECORDS[list(FEATURES)])
    assert unlabelled[["label", "category"]].isna().all(axis=None)


def test_an_unseen_service_and_another_encoding_are_read(read):
    assert read(edited(3, 3, "NA"))["service"][2] == "NA"
    assert read(edited(3, 3, "café").encode("utf-16"), encoding="utf-16")["service"][2] == "café"


FAULTS = {
    r"line 7, column 42: the row has 41 cells": edited(7, 9, None),
    r"line 1, column 42: the row has 43 cells": edited(1, 9, "0,0"),
    r"line 1, column 4 \(flag\): the row has 3 cells": "0,tcp,http\n" + CLEAN,
    r"line 1, column 5 \(src_bytes\): 'many' is not a number": edited(1, 5, "many"),
    r"line 1, column 1 \(duration\): the value is missing": (
        "?,tcp,http,SF" + ",?" * 37 + ",normal\n" + CLEAN
    ),
    r"line 1, column 7 \(land\): 'False' is not": written(TABLE.assign(land=False)),
    r"line 9, column 5 \(src_bytes\): '1,20' is not a number": edited(9, 5, '"1,20"'),
    r"line 9, column 6 \(dst_bytes\): the value is missing": edited(9, 6, ""),
    r"line 8, column 6 \(dst_bytes\): the value is missing or infinite": edited(8, 6, "inf"),
    r"line 9, column 3 \(service\): the value is missing": edited(9, 3, ""),
    r"line 80, column 42: unknown label 'smurph'": edited(80, 42, "smurph"),
    r"line 1, column 42: unknown label '1'": written(TABLE.assign(label=1)),
    r"line 4, column 3 \(service\): a quotation mark": edited(4, 3, '"http'),
    r"line 4, column 42: this is not utf-8.*--encoding": edited(4, 42, "é").encode("cp1252"),
    r"--encoding utf-16": CLEAN.encode("utf-16"),
    r"lacks 1 of the 41 features \(hot\)": written(TABLE.drop(columns="hot"), header=True),
    r"it has 3 columns.*--label": "a,b,c\n1,2,3\n",
    r"no columns were found": "Dear reader\nhello\n",
    r"holds no rows": "\n\n",
    r"it holds no rows": ",".join(TABLE),
    r"lacks @attribute or @data": ARFF,
    r"damaged or cut short": gzip.compress(CLEAN.encode())[:-30],
    r"holds 2 files": zipped("a.csv", "b.csv"),
    r"line 81 is longer than the limit": CLEAN + "0" * 200_000,
    r"2,001 columns; the limit is 2,000": "1," * 2000 + "1",
    r"limit is 1,000 distinct symbols.*service": written(
        TABLE.iloc[[0] * 1001].assign(service=[f"s{i}" for i in range(1001)])
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_and_placed(read, message):
    with pytest.raises(ValueError, match=message):
        read(FAULTS[message])
