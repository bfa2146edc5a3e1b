"""Bytes to a plain UTF-8 file with one kind of line end."""

import io
from pathlib import Path
from typing import IO

from icfsql.errors import InputError

MAX_LINE = 100_000  # characters


def decode(stream: IO[bytes], encoding: str, target: Path, name: str) -> None:
    remedy = "name its encoding with --encoding, such as cp1252, latin-1 or utf-16"
    try:
        reader = io.TextIOWrapper(stream, encoding=encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a known text encoding") from None
    try:
        with target.open("w", encoding="utf-8", newline="") as writer:
            # Blocks end with a line and are no longer than the limit, so only their last line can pass it.
            block = reader.read(MAX_LINE).removeprefix("\ufeff")
            lines_before = 0
            while block:
                last_line_start = block.rfind("\n") + 1
                block += reader.readline(MAX_LINE + 1)
                if len(block[last_line_start:].removesuffix("\n")) > MAX_LINE:
                    line = lines_before + block.count("\n", 0, last_line_start) + 1
                    raise InputError(
                        f"{name}: line {line} is longer than the limit of {MAX_LINE:,} characters"
                    )
                if "\0" in block:
                    line = lines_before + block.count("\n", 0, block.index("\0")) + 1
                    raise InputError(f"{name}: line {line} holds a NUL byte; if the file is text, {remedy}")
                writer.write(block)
                lines_before += block.count("\n")
                block = reader.read(MAX_LINE)
    except UnicodeError:
        raise InputError(f"{name} is not {encoding} text: {remedy}") from None
    finally:
        reader.detach()  # the stream stays its owner's to close
