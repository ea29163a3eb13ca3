"""Read a plain or compressed text file in blocks of whole lines."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import IO, Any

MAX_LINE = 100_000
PIECE = 2**16  # Characters split at once: few enough to stay in the processor's cache.
# The distinct characters, and the lines, held at once. They bound the memory of a long file.
BLOCK, BLOCK_LINES = 8_000_000, 1_000_000


def line_pieces(path: Path, encoding: str) -> Iterator[list[bytes]]:
    """Yield a file's lines in UTF-8, each with its line feed, a few hundred at a time.

    Bytes that the encoding cannot decode come through as lone surrogates, so that the caller,
    which knows the columns, can say where they are.
    """
    with path.open("rb") as raw:
        start = raw.peek()
        unpack = next((f for magic, f in _UNPACKERS.items() if start.startswith(magic)), None)
        try:
            stream = unpack(raw) if unpack else raw
            with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
                yield from _split(text)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known text encoding") from None
        except UnicodeError:
            raise ValueError(f"{path} is not {encoding} text: give its --encoding") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise ValueError(f"{path} is damaged or cut short: {error}") from None
        except (ValueError, RuntimeError) as error:  # RuntimeError: a zip file with a password.
            raise ValueError(f"{path}: {error}") from None


def as_text(lines: Iterable[bytes]) -> list[str]:
    """Turn lines from `line_pieces` back into text, with no line feeds."""
    return b"".join(lines).decode(errors="surrogatepass").split("\n")[:-1]


def distinct_lines(
    pieces: Iterable[list[bytes]], first: int
) -> Iterator[tuple[dict[bytes, int], list[int]]]:
    """Gather pieces into blocks. Traffic repeats itself, so a block holds each line only once.

    Yields the number of the line on which each first stands, and that number for every line.

    Examples
    --------
    >>> next(distinct_lines([[b"a", b"b"], [b"a"]], first=1))
    ({b'a': 1, b'b': 2}, [1, 2, 1])
    """
    seen: dict[bytes, int] = {}
    origins: list[int] = []
    size, numbers = 0, count(first)
    for lines in pieces:
        known = len(seen)
        origins += map(seen.setdefault, lines, numbers)
        size += sum(map(len, islice(reversed(seen), len(seen) - known)))
        if size >= BLOCK or len(origins) >= BLOCK_LINES:
            yield seen, origins
            seen, origins, size = {}, [], 0
    if seen:
        yield seen, origins


def _split(text: IO[str]) -> Iterator[list[bytes]]:
    done = 0
    while piece := text.read(PIECE):
        piece += text.readline(MAX_LINE + 1)
        if "\0" in piece:
            line = done + 1 + piece.count("\n", 0, piece.index("\0"))
            raise ValueError(
                f"line {line} holds a zero byte, so this is not a text table. Save it as CSV or, "
                "if it is UTF-16, pass --encoding utf-16"
            )
        # Joining files leaves a byte-order mark where each began.
        piece = piece.replace("\ufeff", "").removesuffix("\n")
        # Splitting text, and encoding it for the parser, would make reading a tenth slower.
        lines = io.BytesIO(f"{piece}\n".encode(errors="surrogatepass")).readlines()
        done += len(lines)
        if len(piece.rpartition("\n")[2]) > MAX_LINE:  # the other lines lie within one piece
            raise ValueError(f"line {done} is longer than the limit of {MAX_LINE:,} characters")
        yield lines


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise ValueError(
            f"this archive holds {len(names)} files, not one. Unpack it or, if it is a "
            "spreadsheet, save it as CSV"
        )
    return archive.open(names[0])


_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _only_member,
}
