"""JSON Lines: one object on each line."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from icfsql.loading.cells import shown
from icfsql.loading.scratch import Scratch
from icfsql.loading.table import MAX_EXAMPLES, SAMPLE_ROWS, Table


def _object_in(line: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line, parse_int=str, parse_float=str), dict):
            return value
    return None


class JsonLinesTable(Table):
    def __init__(self, path: Path, name: str, scratch: Scratch) -> None:
        self._path = path
        objects = list(filter(None, (_object_in(line) for _, line in islice(self._lines(), SAMPLE_ROWS))))
        keys = list(dict.fromkeys(key for each in objects for key in each))
        sample = [["" if each.get(key) is None else str(each[key]) for key in keys] for each in objects]
        pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
        query = scratch.sql("sources.json_lines", path=path, pointers=pointers)
        super().__init__(name, keys, sample, len(keys), scratch, query)
        if not keys:
            raise self.error("it is not JSON Lines, which has one whole object on each line")
        self._note_malformed()

    def places(self, indexes: Collection[int]) -> dict[int, str]:
        return {index: f"line {number}" for index, (number, _) in self._lines_at(indexes).items()}

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self._path.open(encoding="utf-8") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip(" \t\n\v\f"))

    def _lines_at(self, indexes: Collection[int]) -> dict[int, tuple[int, str]]:
        lines = enumerate(islice(self._lines(), max(indexes) + 1))
        return {index: line for index, line in lines if index in indexes}

    def _note_malformed(self) -> None:
        [(self.malformed, indexes)] = self.scratch.run(
            "sources.malformed_json", path=self._path, limit=MAX_EXAMPLES
        )
        if self.malformed:
            self.malformed_examples = [
                (index, f"{shown(line.strip())} is not a JSON object")
                for index, (_, line) in self._lines_at(indexes).items()
            ]
