"""A model's folder through the command line, batches, interruptions and bad input."""

import json
import shutil

import pytest
from click.testing import CliRunner

import icfsql
from icfsql import spark as on_spark
from icfsql.cli import main
from icfsql.spark import store
from icfsql.spark.folder import Folder
from icfsql.spark.manifest import Manifest


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(small, tmp_path):
    return shutil.copytree(small[0], tmp_path / "model")


def test_interactions_from_the_command_line(spark, tmp_path):
    def run(*words):
        result = CliRunner().invoke(main, ["spark", *map(str, words)])
        assert result.exit_code == 0, result.stderr
        return result.stdout

    bought, model, database = tmp_path / "bought", tmp_path / "model", tmp_path / "shop.duckdb"
    bought.mkdir()
    (bought / "1.csv").write_text("sku;note;who\ntent;;1\nstove;;1\n\ntent;;2\n")
    (bought / "2.csv").write_text("sku;note;who\ntin;;2\ntent;again;1\ntin;3\n")
    (tmp_path / "changes.csv").write_text("2,tin,\n2,map,1\n9,map,\n")
    few = ("--partitions", 1)
    said = run("build", bought, model, "--columns", "who,sku", "--skip-bad-rows", "--cache", "items", *few)
    assert "4 interactions by 2 users of 3 items" in said
    assert "1 bad row" in said
    assert "Added 1, changed 0 and deleted 1" in run("apply", model, tmp_path / "changes.csv", *few)
    before = contents(model)
    assert "Added 0, changed 0 and deleted 0" in run("apply", model, tmp_path / "changes.csv", *few)
    assert contents(model) == before

    (tmp_path / "top").mkdir()
    (tmp_path / "top" / "_icfsql_result").touch()
    (tmp_path / "top" / "old.parquet").touch()
    assert "Wrote 2 rows" in run("recommend", model, tmp_path / "top", "--replace", *few)
    run("import", model, database)
    with icfsql.connect(database) as duck:
        assert duck.verify()
        written = duck.engine.rows(f"FROM '{tmp_path}/top/*.parquet' ORDER BY ALL")
        assert written == list(map(tuple, duck.recommend_all()))
        assert [row[2] for row in written] == ["map", "stove"]


def test_an_interrupted_batch_leaves_the_model_and_the_session_as_they_were(spark, folder):
    def interrupt(step, fraction):
        if step == "Summing item pairs":
            raise KeyboardInterrupt

    before, properties = contents(folder), spark.conf.getAll
    batch = spark.sql("SELECT '007' AS user_id, 99 AS item_id, 5 AS rating")
    batch.createOrReplaceTempView("ratings")
    with pytest.raises(KeyboardInterrupt):
        on_spark.apply(spark, folder, batch, partitions=1, progress=interrupt)
    assert contents(folder) == before
    assert spark.conf.getAll == properties
    assert spark.table("ratings").columns == batch.columns
    assert [table.name for table in spark.catalog.listTables()] == ["ratings"]


def test_a_change_that_is_dated_earlier_than_the_rating_is_no_change(spark, small, folder):
    dated = small[1].engine.rows(
        "SELECT user_id, item_id FROM icf.ratings WHERE rated_at NOTNULL AND user_id = '007'"
    )
    (user, one), (_, other) = dated[:2]
    batch = spark.sql(
        f"SELECT '{user}' AS user_id, *, DATE '2001-01-01' AS rated_at"
        f" FROM VALUES ({one}, 3.3), ({other}, NULL) AS t (item_id, rating)"
    )
    assert on_spark.apply(spark, folder, batch, partitions=1)[:4] == (1, 0, 0, 0)


def test_old_versions_go_and_the_second_of_two_runs_is_refused(spark, tmp_path):
    folder = Folder(spark, tmp_path)

    def write(draft):
        folder.write(draft.place("ratings") + "/part", "")
        return Manifest(draft.version, icfsql.model.Model(), {}, {"ratings": draft.entry("ratings")})

    write(store.Draft(folder, None))  # a run that was killed
    assert store.replaceable(folder, replace=False) is None
    entries = []
    for _ in range(3):
        with store.drafting(folder, store.current(folder)) as draft:
            draft.publish(write(draft))
            entries.append(draft.entry("ratings"))
    assert sorted(folder.names()) == ["icfsql-data", "version-00000002", "version-00000003"]
    assert sorted(folder.names("icfsql-data")) == entries[1:]

    first, second = (store.Draft(folder, store.current(folder)) for _ in range(2))
    first.publish(winner := write(first))
    with pytest.raises(icfsql.ConflictError):
        second.publish(write(second))
    second.refuse_if_overtaken = lambda: None  # as if both had looked before either renamed
    with pytest.raises(icfsql.ConflictError):
        second.publish(write(second))
    assert store.current(folder) == winner


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,1,4\n007,2,7\n", r"rating '7' is outside the scale 0.5 to 5.*'007, 2, 7'"),
        ("007,1,4d\n", "rating '4d' is not a number"),
        ("007,1,4\n007,3,4\n007,2\n", "wrong number of cells"),
        ("007,01,4\n", "item '01' does not fit the id type bigint"),
    ],
)
def test_a_bad_batch_changes_nothing(spark, folder, tmp_path, rows, message):
    (tmp_path / "batch.csv").write_text("user_id,item_id,rating\n" + rows)
    before = contents(folder)
    with pytest.raises(icfsql.InputError, match=message):
        on_spark.apply(spark, folder, tmp_path / "batch.csv", partitions=1)
    assert contents(folder) == before


def test_a_refused_build_leaves_no_folder(spark, tmp_path):
    spark.sql("SELECT id AS user_id, 1e0 AS item_id, 4 AS rating FROM range(0, 400, 1, 1)").write.parquet(
        str(tmp_path / "ratings")
    )
    with pytest.raises(icfsql.InputError, match="could take 159,600 pairs"):
        on_spark.build(
            spark, tmp_path / "ratings", tmp_path / "new", cache="users", cache_budget_mb=1, partitions=1
        )
    assert not (tmp_path / "new").exists()


def test_nothing_is_overwritten_unasked(spark, folder, tmp_path):
    before = contents(tmp_path)
    with pytest.raises(icfsql.InputError, match="already a model"):
        on_spark.build(spark, "unread.csv", folder)
    with pytest.raises(icfsql.InputError, match="holds no model"):
        on_spark.build(spark, "unread.csv", tmp_path, replace=True)
    with pytest.raises(icfsql.InputError, match="no earlier result"):
        on_spark.recommend(spark, folder, folder, replace=True)
    with pytest.raises(icfsql.InputError, match="no file or folder"):
        on_spark.apply(spark, folder, tmp_path / "missing.csv")
    assert contents(tmp_path) == before


def test_a_newer_format_is_refused(spark, folder, tmp_path):
    (folder / "version-00000002").mkdir()
    (folder / "version-00000002" / "model.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(icfsql.ModelError, match="format version 2"):
        on_spark.recommend(spark, folder, tmp_path / "top")
    with pytest.raises(icfsql.ModelError, match="format version 2"):
        on_spark.import_model(folder, icfsql.connect())
