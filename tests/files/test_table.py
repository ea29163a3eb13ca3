import numpy as np
import pytest

from swarmsvm.files import text
from swarmsvm.files.layout import find_layout
from swarmsvm.files.table import Table, join


def read(tmp_path, lines, numbers, symbols=(), **options):
    path = tmp_path / "table.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    distinct, rows = join(Table(path, **options).blocks(numbers, symbols))
    return distinct.take(rows)


@pytest.mark.parametrize("before", [["NA"], ["1"] * 2**19])  # pandas reads long files in stretches
def test_true_and_false_are_never_read_as_numbers(tmp_path, before):
    rows = [f"{i},{cell}" for i, cell in enumerate([*before, "True", "FALSE"])]
    with pytest.raises(ValueError, match=f"line {len(before) + 2}, .*'True' is not a number"):
        read(tmp_path, ["id,size", *rows], ["size"])


def test_a_missing_number_beside_the_symbol_true(tmp_path):
    frame = read(tmp_path, ["size,open", "1,True", ",False", "3,True"], ["size"], ["open"])
    np.testing.assert_equal(frame["size"].to_numpy(), [1, np.nan, 3])
    assert frame["open"].tolist() == ["True", "False", "True"]


def test_a_short_row_is_found_though_a_long_one_makes_up_for_it(tmp_path):
    with pytest.raises(ValueError, match=r"line 6.*2 cells"):
        read(tmp_path, ["a,b,c", *["1,2,3"] * 4, "1,2", "1,2,3,4"], ["a"])


@pytest.mark.parametrize("seed", range(5))
def test_copies_and_blank_lines_keep_their_places_across_blocks(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(text, "PIECE", 50)
    monkeypatch.setattr(text, "BLOCK_LINES", 40)
    monkeypatch.setattr("swarmsvm.files.table.LOOK_AHEAD", 3)
    values = np.random.default_rng(seed).integers(6, size=300)
    frame = read(tmp_path, ["a,b", *(f"{v},é{v}" if v else "" for v in values)], ["a"], ["b"])
    assert values[frame.index - 2].tolist() == values[values > 0].tolist()
    assert frame["a"].tolist() == values[values > 0].tolist()
    assert frame["b"].tolist() == [f"é{v}" for v in values if v]


@pytest.mark.parametrize(
    ("delimiter", "cells", "decimal", "values"),
    [
        (";", ["999", "1.116"], ",", [999, 1116]),
        (";", ["999", "1.116"], ".", [999, 1.116]),
        (";", ["5,000", "1,250"], ",", [5, 1.25]),
        (";", ["5,000", "1,250"], ".", [5000, 1250]),
        (";", ["1.116", "0,5", "1.234,5"], None, [1116, 0.5, 1234.5]),
        (";", ["1.116", "2.000.000"], None, [1116, 2e6]),
        ("\t", ["1.116", "0.116", "1,234.5"], None, [1.116, 0.116, 1234.5]),
        (";", ["1'116", "2 000", "3\xa0000,5", "1,5E+03"], None, [1116, 2000, 3000.5, 1500]),
        (",", ["999", "1.116", '"1,250"'], None, [999, 1.116, 1250]),
        (",", ['"1,25"', '"1,250"', "?", "-inf"], None, [1.25, 1.25, np.nan, -np.inf]),
    ],
)
def test_numbers_follow_the_mark_that_is_given_or_shown(
    tmp_path, delimiter, cells, decimal, values
):
    lines = [f"{cell}{delimiter}x" for cell in ["size", *cells]]
    lines[0] = f"size{delimiter}kind"
    frame = read(tmp_path, lines, ["size"], decimal=decimal)
    np.testing.assert_equal(frame["size"].to_numpy(), values)


@pytest.mark.parametrize(
    ("delimiter", "cell"), [(";", "1.116"), (";", "1,116"), ("\t", "1.116"), (",", '"1,116"')]
)
def test_an_ambiguous_number_is_refused_however_late(tmp_path, monkeypatch, delimiter, cell):
    monkeypatch.setattr(text, "PIECE", 50)
    monkeypatch.setattr(text, "BLOCK_LINES", 40)
    monkeypatch.setattr("swarmsvm.files.table.LOOK_AHEAD", 3)
    rows = [("size", "version"), *((i, "1.1") for i in range(200)), (cell, "1.1")]
    with pytest.raises(ValueError, match=r"line 202, column 1 .*--decimal .* for 1116"):
        read(tmp_path, [f"{a}{delimiter}{b}" for a, b in rows], ["size"], ["version"])


ARFF = [
    "  % an indented comment",
    "@RELATION flows",
    "@attribute 'bytes sent' NUMERIC % a comment",
    "@attribute port{80,443,22}",
    '@attribute "class" {ok,"a,b"}',
    "@data % the records",
]


@pytest.mark.parametrize(
    ("record", "label"),
    [
        ("1.5,80,ok % a comment, with a comma", "ok"),
        ("1.5,80,ok% it's one too", "ok"),
        ("1.5\t80\tok", "ok"),
        (" 1.5 ,\t80 ,  ok ", "ok"),
        ('1.5,80,"a,b"', "a,b"),
        ("'1.5', '80', 'a,b'", "a,b"),
        ("1.5,80,'50% {off}'", "50% {off}"),
        (r"1.5,80,'it\'s \"x\" y'", 'it\'s "x" y'),
    ],
)
def test_arff_is_read_as_weka_specifies(tmp_path, record, label):
    frame = read(tmp_path, [*ARFF, "\t% comment", record], ["bytes sent"], ["port", "class"])
    assert frame.to_numpy().tolist() == [[1.5, "80", label]]
    table = Table(tmp_path / "table.csv")
    assert [table.holds_numbers(name) for name in table.names] == [True, False, False]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*ARFF, "{0 1.5, 1 80, 2 ok}"], "line 7: sparse ARFF"),
        ([*ARFF, "1.5,80,ok,{5}"], "line 7: a weight"),
        ([*ARFF[:3], "@attribute bag relational", *ARFF[3:]], "'bag' is a relational"),
    ],
)
def test_the_rest_of_arff_is_refused_by_name(tmp_path, lines, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, lines, ["bytes sent"])


COUNTS = ["4,5,6,7", "8,9,3,2", "5,2,7,1"]


@pytest.mark.parametrize(
    ("lines", "headed", "start"),
    [
        (["0,1,2,230", *COUNTS], None, 0),
        (["?,?,?,230", *COUNTS], None, 0),
        (["?,?,?,?", *COUNTS], None, 0),
        (["?,,,", *COUNTS], None, 0),
        (["?,?,gre,rare", "1,2,tcp,ok", "3,4,udp,ok"], None, 0),
        (["0,1,2,ok", "1,2,3,ok", "3,4,5,bad"], None, 0),
        (["0,1,2,3", *COUNTS], False, 0),
        (["0,1,2,3", *COUNTS], True, 1),
        (["0,1,2,3", "1,2,3,ok", "3,4,5,bad"], False, 1),
        (["0,1,2,label", "1,2,3,ok", "3,4,5,bad"], None, 1),
        (["0,1,2", "1.5,2.0,3.5", "3.0,4.1,5.2", "1.0,1.1,1.2"], None, 1),
        (["a,b,c,d", "0,1,2,3", *COUNTS], None, 1),
        ([",proto,kind", "0,tcp,ok", "1,udp,bad"], None, 1),
        (["a,b,c", "s,-,-", "1,2,ok", "3,4,bad"], None, 2),
        (["a,b,c", "-,-,ok", "1,2,ok", "3,4,bad"], None, 1),
        (["a,b,c", "?,?,rare", "1,2,ok", "3,4,bad"], None, 1),
        (["a,port,c", "?,ssh,rare", "1,80,ok", "3,ftp,bad"], None, 1),
        (["Flows,,,", "ok,5,6,7", "bad,9,3,2"], None, 1),
    ],
)
def test_a_first_record_is_told_from_a_header_or_title(lines, headed, start):
    assert find_layout(lines, headed).start == start


@pytest.mark.parametrize(
    "lines", [["0,1,2,3", *COUNTS], ["0,1,2,rare", "4,5,6,a", "8,9,3,b", "5,2,7,a"]]
)
def test_a_first_line_that_could_be_either_is_refused(lines):
    with pytest.raises(ValueError, match="line 1 could be a record or a header"):
        find_layout(lines)


def test_a_line_that_could_be_units_or_a_record_is_refused():
    with pytest.raises(ValueError, match=r"line 2 .* a record or a row of units"):
        find_layout(["a,b,kind", "-,,class", "1,2,ok", "3,4,bad"])
