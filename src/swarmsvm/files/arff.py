"""Weka's ARFF: read its header, and rewrite its records as CSV."""

import re

_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\w*)", re.IGNORECASE)
# What CSV writes otherwise: a quoted value, a comment, and a gap that may stand for a comma.
_SPECIAL = re.compile(rf"{_QUOTED}|%.*|\t[ \t]*| [ \t]*|\{{")


def is_arff(lines: list[str]) -> bool:
    """Say whether the first line that is not a comment declares a relation."""
    opening = next((line for line in map(str.strip, lines) if line[:1] not in ("", "%")), "")
    return opening.lower().startswith("@relation")


def read_header(lines: list[str]) -> tuple[list[str], list[bool], int]:
    """Return the attributes' names, whether each is numeric, and the lines before the records."""
    names, numeric = [], []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if found := _ATTRIBUTE.match(line):
            name, kind = _unquote(found[1]), found[2].lower()
            if kind == "relational":
                raise ValueError(f"{name!r} is a relational ARFF attribute: flatten it first")
            names.append(name)
            numeric.append(kind in ("numeric", "real", "integer"))
        elif names and line.partition("%")[0].strip().lower() == "@data":
            return names, numeric, number
    raise ValueError("it starts as ARFF but lacks @attribute or @data lines")


def differs_from_csv(records: bytes) -> bool:
    """Say whether any of these records needs `to_csv`."""
    return any(character in records for character in b"'\"% \t{")


def to_csv(record: str) -> str:
    r"""Rewrite a record. A CSV parser knows one kind of quote and of delimiter; ARFF has two.

    Examples
    --------
    >>> print(to_csv("1\t'a,b' , \"50%\" % a comment"))
    1,"a,b","50%"
    """

    def rewrite(found: re.Match) -> str:
        text, before, after = found[0], record[: found.start()], record[found.end() :]
        if text == "{":
            kind = "a weight in braces" if before.strip() else "sparse ARFF"
            raise ValueError(f"{kind} is not supported: save the file as plain, dense ARFF")
        if text[0] in "'\"":
            return '"' + _unquote(text).replace('"', '""') + '"'
        parts_values = text[0] != "%" and before[-1:] not in "," and after[:1] not in ",%\n"
        return "," if parts_values else ""

    return _SPECIAL.sub(rewrite, record)


def _unquote(text: str) -> str:
    # \n, \r and \t stay as they are written, since a record must stay on its line.
    return re.sub(r"\\([^nrt])", r"\1", text[1:-1]) if text[0] in "'\"" else text
