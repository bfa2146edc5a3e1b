"""Tells what a source is, by its content, and opens it as a table."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

from icfsql.errors import InputError
from icfsql.loading.delimited import DelimitedTable
from icfsql.loading.frames import frame_table, is_frame, parquet_table
from icfsql.loading.json_lines import JsonLinesTable
from icfsql.loading.names import Kind
from icfsql.loading.options import ReadOptions, Source
from icfsql.loading.rows import iterable_table
from icfsql.loading.scratch import Scratch
from icfsql.loading.table import Table
from icfsql.loading.text import decode
from icfsql.loading.workbook import workbook_table

_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY&SY": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file: save it as xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it, or pipe it in",
}
_PARQUET, _ZIP = b"PAR1\x15", b"PK\x03\x04"


def source_name(source: Source) -> str:
    """What messages call the source."""
    if not isinstance(source, str | os.PathLike):
        return "the data frame" if is_frame(source) else "the rows"
    name = os.fspath(source)
    return "standard input" if source == "-" else name if name.isprintable() and name else repr(name)


def open_table(source: Source, scratch: Scratch, kind: Kind, options: ReadOptions) -> Table:
    if isinstance(source, str | os.PathLike):
        return _file_table(source, scratch, kind, options)
    if is_frame(source):
        return frame_table(source, scratch)
    if isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        return iterable_table(source, scratch)
    raise InputError(f"cannot read a {type(source).__name__}: give a path, a data frame or a list of tuples")


def _file_table(source: str | os.PathLike[str], scratch: Scratch, kind: Kind, options: ReadOptions) -> Table:
    name = source_name(source)
    # DuckDB sees only this copy, so it never takes the user's path for a pattern or a URL.
    copy = scratch.folder / "source"
    try:
        if source == "-":
            start = _copy(sys.stdin.buffer, copy, name, options.encoding)
        else:
            with Path(source).expanduser().open("rb") as file:
                start = _copy(file, copy, name, options.encoding)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = "download it first" if "://" in name else getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {name}: {reason}") from None
    if start.startswith(_PARQUET):
        return parquet_table(copy, name, scratch)
    if start.startswith(_ZIP):
        return workbook_table(copy, name, scratch, kind, options)
    with copy.open("rb") as file:
        opening = b"".join(file.read(4096).split())
    if opening.startswith((b'[{"', b"[[")):
        raise InputError(f"{name} is a JSON array: save it as JSON Lines, one object on each line")
    if opening.startswith(b'{"'):
        return JsonLinesTable(copy, name, scratch)
    return DelimitedTable(copy, name, scratch, kind, options)


def _copy(stream: Any, target: Path, name: str, encoding: str) -> bytes:
    """Copy a stream, unpacked, and decoded if it is text. Returns its first bytes."""
    stream, start = _peeked(stream)
    for signature, unpack in _COMPRESSIONS.items():
        if start.startswith(signature):
            stream, start = _peeked(unpack(stream))
    for signature, remedy in _UNREADABLE.items():
        if start.startswith(signature):
            raise InputError(f"{name} is {remedy}")
    if start.startswith((_PARQUET, _ZIP)):
        with target.open("wb") as file:
            shutil.copyfileobj(stream, file)
    else:
        decode(stream, encoding, target, name)
    return start


def _peeked(stream: Any) -> tuple[IO[bytes], bytes]:
    buffered = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    return buffered, buffered.peek(16)[:16]
