"""The JSON file of results. It is saved after each measurement. A rerun replaces only what it measures."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]


class Key(NamedTuple):
    part: str
    data: str
    engine: str
    name: str
    column: str = ""


class Results:
    def __init__(self, path: Path) -> None:
        self.path, self.run = path, datetime.now(UTC).isoformat(timespec="milliseconds")
        saved = json.loads(path.read_text()) if path.exists() else {"runs": {}, "records": []}
        self.runs: dict[str, dict[str, str]] = saved["runs"] | {self.run: {}}
        self.records: dict[Key, Record] = {
            Key(*(record[field] for field in Key._fields)): record for record in saved["records"]
        }

    def describe(self, facts: dict[str, str]) -> None:
        """Adds to what is known of this run's hardware and versions."""
        self.runs[self.run].update(facts)

    def put(self, key: Key, values: Record) -> None:
        self.records[key] = {**values, **key._asdict(), "run": self.run}
        records = list(self.records.values())
        runs = {record["run"]: self.runs[record["run"]] for record in records}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps({"runs": runs, "records": records}))
        draft.replace(self.path)

    def of_this_run(self) -> list[Record]:
        return [record for record in self.records.values() if record["run"] == self.run]


def where(records: list[Record], **wanted: str) -> list[Record]:
    return [record for record in records if all(record[name] == value for name, value in wanted.items())]


def complete(records: list[Record]) -> list[Record]:
    """Those that neither failed nor were cancelled."""
    return [record for record in records if not record.keys() & {"error", "over_ms"}]


def distinct(records: list[Record], field: str) -> list[Any]:
    return list(dict.fromkeys(record[field] for record in records))
