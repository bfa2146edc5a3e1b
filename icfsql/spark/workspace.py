"""A private copy of the caller's session, in which a model's files have the names that the templates read."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from icfsql.errors import DatabaseError, InputError
from icfsql.model import AXES, Model
from icfsql.spark.folder import Folder
from icfsql.spark.manifest import DATA, Manifest
from icfsql.templates import Templates

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

MODEL = "spark/model.sql"
_CONFIGURATION = {
    "spark.sql.ansi.enabled": "true",  # an overflow is an error, as on the other engines
    "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    "spark.sql.ansi.enforceReservedKeywords": "false",
    "spark.sql.parser.escapedStringLiterals": "true",  # a backslash is a backslash
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    # It merges partitions by the size of a join's input, and these joins multiply theirs.
    "spark.sql.adaptive.coalescePartitions.enabled": "false",
    # Spark describes the whole plan again after each stage, which takes longer than a small stage.
    "spark.sql.ui.explainMode": "simple",
}
_ROWS_PER_TASK = 10_000_000
_MAX_PARTITIONS = 100_000
# Blocks land on partitions at random, so it takes several for each to even out.
BLOCKS_PER_PARTITION = 8


class Workspace:
    def __init__(self, spark: "SparkSession", partitions: int | None) -> None:
        if not hasattr(type(spark), "_get_j_spark_session_class"):
            raise InputError("icfsql needs a classic SparkSession: Spark Connect cannot rename files")
        if partitions is not None and not (type(partitions) is int and 1 <= partitions <= _MAX_PARTITIONS):
            raise InputError(f"partitions must be from 1 to {_MAX_PARTITIONS}, not {partitions!r}")
        # A clone has the caller's settings, such as those for a file system, and views of its own.
        self.session = type(spark)(spark.sparkContext, spark._jsparkSession.cloneSession())
        for name, value in _CONFIGURATION.items():
            self.session.conf.set(name, value)
        self._given_partitions = partitions
        self._folder: Folder
        self._place: Callable[[str], str]
        self.use(Model())
        self.size_for(0)

    def use(self, model: Model) -> None:
        self.model = model
        self.templates = Templates(replace(model, schema="session"), "spark")  # where temporary views live

    def write_to(self, folder: Folder, place: Callable[[str], str]) -> None:
        self._folder, self._place = folder, place

    def size_for(self, rows: float) -> None:
        """Chooses the number of tasks for steps that handle so many rows."""
        needed = max(2 * self.session.sparkContext.defaultParallelism, math.ceil(rows / _ROWS_PER_TASK))
        self.partitions = self._given_partitions or min(needed, _MAX_PARTITIONS)
        for name in ("spark.sql.shuffle.partitions", "spark.sql.files.minPartitionNum"):
            self.session.conf.set(name, str(self.partitions))

    def sql(self, template: str, macro: str, *arguments: object) -> str:
        return self.templates.macro(template, macro, *arguments)

    def row(self, query: str) -> dict[str, Any]:
        """The result of an aggregate."""
        (only,) = self.session.sql(query).collect()
        return dict(only.asDict(recursive=True))

    def define(self, view: str, query: str) -> None:
        self.session.sql(f"CREATE OR REPLACE TEMPORARY VIEW {view} AS {query}")

    def save(self, table: str, rows: "str | DataFrame", view: str | None = None) -> None:
        """Writes rows as Parquet, which from then on is read as `view`, by default the table's name."""
        frame = self.session.sql(rows) if isinstance(rows, str) else rows
        frame.write.parquet(self._folder.uri(self._place(table)))
        saved = self.session.read.schema(frame.schema).parquet(self._folder.pattern(self._place(table)))
        saved.createOrReplaceTempView(view or table)

    def open(self, folder: Folder, manifest: Manifest) -> None:
        self.use(manifest.model)
        for table in ("log", "pageranks", "trust", "user_pairs", "item_pairs"):
            if table not in manifest.tables:
                self.define(view_of(table), self.sql(MODEL, "empty", table))
        for table, entry in manifest.tables.items():
            saved = self.session.read.parquet(folder.pattern(f"{DATA}/{entry}"))
            saved.createOrReplaceTempView(view_of(table))
        self.define_folded()
        self.define_state(manifest.counts, {axis: manifest.is_cached(axis) for axis in AXES})

    def define_folded(self) -> None:
        for axis in AXES:
            self.define(f"_by_{axis}", self.sql(MODEL, "folded"))

    def define_state(self, counts: Mapping[str, int], cached: Mapping[str, bool]) -> None:
        flags = {f"{axis}_cached": cached.get(axis, False) for axis in AXES}
        self.define("_state", self.sql(MODEL, "one_row", {**counts, **flags}))

    def split_heavy(self, axis: str, asking: str | None = None) -> None:
        """Finds the ids whose joins must be spread over tasks. `asking` counts rows for each, as `n`."""
        parts = BLOCKS_PER_PARTITION * self.partitions
        blocks = self.sql(MODEL, "blocks", axis, parts, asking)
        if self.row(f"SELECT count(*) AS n FROM ({blocks})")["n"]:
            self.save(f"_{axis}_blocks", self.session.sql(blocks).repartition(1))
        else:  # known to be empty, they drop out of every plan
            self.define(f"_{axis}_blocks", self.sql(MODEL, "empty", f"{axis}_blocks"))


def view_of(table: str) -> str:
    return table if table in ("ratings", "trust") else f"_{table}"


@contextmanager
def translated() -> Iterator[None]:
    from py4j.protocol import Py4JError, Py4JJavaError
    from pyspark.errors import PySparkException

    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        raise DatabaseError("Spark failed: " + cause.toString().partition("\n")[0]) from error
    except (PySparkException, Py4JError) as error:
        raise DatabaseError("Spark failed: " + str(error).strip().partition("\n")[0]) from error
