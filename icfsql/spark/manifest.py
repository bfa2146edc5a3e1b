"""One version of a model in a folder: what it is, and which Parquet folders hold its tables."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from icfsql.errors import ModelError
from icfsql.model import Model

FORMAT_VERSION = 1
DATA = "icfsql-data"
_POINTER = re.compile(r"version-(\d{8})")


def pointer(version: int) -> str:
    return f"version-{version:08}"


def manifest_file(version: int) -> str:
    return f"{pointer(version)}/model.json"


def versions(names: Iterable[str]) -> list[int]:
    """Those that a model's folder holds, the current one last."""
    return sorted(int(found[1]) for name in names if (found := _POINTER.fullmatch(name)))


def no_model(folder: str) -> ModelError:
    return ModelError(f"there is no model in {folder}: make one with icfsql spark build")


@dataclass(frozen=True)
class Manifest:
    """`counts` are the columns of `_state`. `tables` names a folder under DATA for each table."""

    version: int
    model: Model
    counts: dict[str, int]
    tables: dict[str, str]

    def is_cached(self, axis: str) -> bool:
        return f"{axis}_pairs" in self.tables

    def to_json(self) -> str:
        fields = {"model": json.loads(self.model.to_json()), "counts": self.counts, "tables": self.tables}
        return json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=1)

    @classmethod
    def from_json(cls, version: int, text: str | bytes, folder: str) -> "Manifest":
        try:
            fields = json.loads(text)
            if fields["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"the model in {folder} has format version {fields['format_version']}, and this icfsql"
                    f" reads up to {FORMAT_VERSION}: install a newer icfsql"
                )
            model = Model.from_json(Model.schema, json.dumps(fields["model"]))
            return cls(version, model, fields["counts"], fields["tables"])
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder}/{manifest_file(version)} is damaged: {error!r}") from error
