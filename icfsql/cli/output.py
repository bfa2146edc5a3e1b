"""Printing. Results go to standard output, all else to standard error, and users' text stays text."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

FORMATS = ("table", "csv", "json")

# What a terminal acts on: controls, line separators, and marks that reorder the rest of the line.
_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[{_CONTROLS}]")
_CONTROL_OR_BREAK = re.compile(rf"[{_CONTROLS}\t\n\r]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def plain(text: object) -> str:
    """`text` on one line, with control characters written as escapes."""
    return _CONTROL_OR_BREAK.sub(_escape, str(text))


def without_password(text: str) -> str:
    # One slash is enough: a URL given where a file belongs has been through Path.
    text = re.sub(r"(\w:/+[^:/\s]*:).*@", r"\1***@", text)
    return re.sub(r"(?i)(password=)('[^']*'|[^&\s'\")]+)", r"\1***", text)


def say(line: str = "") -> None:
    """A line of a summary."""
    print(plain(line), flush=True)


def complain(kind: str, message: str) -> None:
    """An error or a warning. Only a question about columns has more lines: the rows that it is about."""
    lines = without_password(f"{kind}: {message}").split("\n")
    print(*map(plain, lines), sep="\n", file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], output_format: str) -> None:
    """An aligned table, CSV with a header, or a JSON list with one object per row."""
    if output_format == "json":
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif output_format == "csv":
        use_utf8()
        # The writer quotes only the characters of its own line end, so it must be given both.
        writer = csv.writer(_UnixLines(), lineterminator="\r\n")
        writer.writerow(columns)
        writer.writerows([_csv_cell(value) for value in row] for row in rows)
    else:
        _print_table(columns, list(rows))


def print_record(record: Mapping[str, Any], output_format: str) -> None:
    """One thing with many fields: a JSON object, or else a row for each field."""
    if output_format == "json":
        print_json(record)
    else:
        print_rows(("name", "value"), record.items(), output_format)


def print_json(value: object) -> None:
    use_utf8()
    text = json.dumps(_finite(value), ensure_ascii=False, indent=2, default=str)
    print(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def _finite(value: object) -> object:
    """JSON has no NaN."""
    if isinstance(value, Mapping):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class _UnixLines:
    def write(self, row: str) -> None:
        sys.stdout.write(row.removesuffix("\r\n") + "\n")


def use_utf8() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _escape(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def _csv_cell(value: object) -> object:
    if isinstance(value, list | tuple | bool):
        value = _table_cell(value)
    if not isinstance(value, str):
        return value
    text = plain(value) if sys.stdout.isatty() else _CONTROL.sub(_escape, value)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _table_cell(value: object, decimals: bool = False) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_table_cell, value))
    if isinstance(value, float):
        return f"{value:.4f}" if decimals else f"{value:.10g}"
    return plain(value)


def _print_table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    """Nothing is wrapped or cut: half an id is another id."""
    from rich.cells import cell_len

    printed = []
    for place, name in enumerate(columns):
        values = [row[place] for row in rows]
        numeric = {type(value) for value in values} - {type(None)} in ({int}, {float}, {int, float})
        cells = [plain(name), *(_table_cell(value, decimals=numeric) for value in values)]
        widths = [cell_len(cell) for cell in cells]
        widest = max(widths)
        gaps = (" " * (widest - width) for width in widths)
        printed.append([gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    header, *lines = ("  ".join(cells).rstrip() for cells in zip(*printed, strict=True))
    click.secho(header, bold=True)
    sys.stdout.writelines(f"{line}\n" for line in lines)
