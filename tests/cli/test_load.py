import shlex
from pathlib import Path

import pytest

import icfsql

FIRST = "user_id,item_id,rating\n1,10,4\n1,11,2\n2,10,5\n1,10,3\n"


def held(database, table="ratings", columns="user_id, item_id, rating"):
    with icfsql.connect(database) as recommender:
        return recommender.engine.rows(f"SELECT {columns} FROM icf.{table} ORDER BY 1, 2")


def test_loads_merge_and_replace_starts_over(cli, write, database):
    summary = cli("load", database, write("first.csv", FIRST))
    assert "Loaded 3 ratings by 2 users of 2 items." in summary
    assert "1 of 4 rows" in summary
    assert "1 to 5" in summary
    assert "item pairs are stored" in summary
    assert "they fit the budget" in summary
    once = held(database), held(database, "item_pairs", "*")
    assert once[0] == [(1, 10, 3), (1, 11, 2), (2, 10, 5)]

    cli("load", database, "first.csv")
    assert (held(database), held(database, "item_pairs", "*")) == once

    assert "4 ratings by 3 users" in cli("load", database, "-", stdin="1,11,5\n3,12,1\n")
    assert held(database) == [(1, 10, 3), (1, 11, 5), (2, 10, 5), (3, 12, 1)]

    cli("load", database, write("other.csv", "user,item,rating\nann,007,9\n"), "--replace")
    assert held(database) == [("ann", "007", 9)]
    assert cli("verify", database).endswith("No differences.\n")


def test_the_next_command_runs_as_printed(cli, write):
    file = write("odd.csv", "user,item,rating\n-a b,x,4\nz,y,5\n")
    last = cli("load", "my shop.duckdb", file, "--schema", "other").splitlines()[-1]
    words = shlex.split(last.removeprefix("Next: icfsql "))
    assert words[0] == "recommend"
    assert cli(*words).splitlines()[1].split()[:2] == ["1", "y"]


def test_the_summary_hides_the_password(cli, write, postgres_server, postgres_url):
    summary = cli("load", postgres_url, write("first.csv", FIRST))
    assert postgres_server.password not in summary
    assert postgres_url.replace(postgres_server.password, "***") in summary


def test_a_bad_row_loads_nothing_unless_it_is_skipped(cli, write):
    file = write("bad.csv", FIRST + "3,10,good\n")
    assert "line 6: the rating 'good'" in cli.error("load", "shop.duckdb", file)
    assert not Path("shop.duckdb").exists()
    summary = cli("load", "shop.duckdb", file, "--skip-bad-rows")
    assert "1 bad row" in summary
    assert "line 6" in summary
    assert len(held("shop.duckdb")) == 3


def test_options_reach_the_reader_and_the_model(cli, write):
    Path("odd.txt").write_bytes("4#é#1#01/02/2024\n".encode("cp1252"))
    reading = "--columns 3,2,1,4 --delimiter # --no-header --encoding cp1252 --time-format %d/%m/%Y"
    model = "--scale -10,10 --cache items --cache-budget 7 --fold-after 9 --fold-by sync --user-type text"
    cli("load", "shop.duckdb", "odd.txt", *reading.split(), *model.split())
    assert held("shop.duckdb", columns="user_id, item_id, rating, month(rated_at)") == [("1", "é", 4, 2)]
    settings = {row["name"]: row["value"] for row in cli.json("settings", "shop.duckdb")}
    chosen = {"scale": [-10, 10], "cache": "items", "cache_budget_mb": 7, "fold_after": 9, "fold_by": "sync"}
    assert chosen.items() <= settings.items()

    cli("load", "shop.duckdb", "--trust", write("t.csv", "a,b\n1,2\n"), "--trust-columns", "b,a", "--mutual")
    assert held("shop.duckdb", "trust", "*") == [("1", "2"), ("2", "1")]
    cli("load", "shop.duckdb", "--items", write("i.txt", "Tea#é\n"), "--items-columns=2,1", "--delimiter=#")
    assert held("shop.duckdb", "items", "*") == [("é", "Tea")]


def test_a_refused_id_names_a_conversion_that_works(cli, write, shop):
    file = write("later.csv", "user_id,item_id,rating\n1,007,4\n")
    assert "icfsql convert DB --item-type text" in cli.error("load", shop, file)
    cli("convert", shop, "--item-type", "text")
    cli("load", shop, file)
    assert {"7", "007"} <= {item for _, item, _ in held(shop)}


def test_a_failed_load_leaves_no_new_file(cli, write):
    line = cli.error("load", "shop.duckdb", write("first.csv", FIRST), "--cache=both", "--cache-budget=0")
    assert "--cache-budget" in line
    assert [path.name for path in Path().iterdir()] == ["first.csv"]


# The data folder's README gives the first three counts. The last is of trust statements or titles.
DATA_SETS = {
    "ml-100k": ("u.data --items u.item --encoding latin-1", (100_000, 943, 1_682), "1,682 titles"),
    "ml-1m": ("ratings.dat --items movies.dat --encoding latin-1", (1_000_209, 6_040, 3_706), "3,883 titles"),
    "filmtrust": ("ratings.txt --trust trust.txt", (35_494, 1_508, 2_071), "1,853 trust"),
    "epinions": ("ratings_data.txt --trust trust_data.txt", (664_824, 40_163, 139_738), "487,183 trust"),
    "movietweetings": ("ratings.dat --items movies.dat", (100_000, 16_554, 10_506), "10,506 titles"),
}


@pytest.mark.parametrize("name", DATA_SETS)
def test_real_data_loads_with_its_counts(cli, data_dir, tmp_path, monkeypatch, name):
    words, counts, more = DATA_SETS[name]
    monkeypatch.chdir(data_dir / name)
    summary = cli("load", tmp_path / "real.duckdb", *words.split(), "--cache", "none")
    assert "holds    {:,} ratings by {:,} users of {:,} items".format(*counts) in summary
    assert f"Loaded {more}" in summary
