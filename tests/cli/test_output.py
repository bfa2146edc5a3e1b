"""Ids and titles stay text, whatever they hold."""

import csv
import io
import re

import pytest

import icfsql

TITLES = {
    "007": "[bold red]Amélie[/] :smile:",
    "=1+1": "@SUM(A1)",
    "-5": "\x1b[2J\x9b31m\u202ered",
    "x" * 300: 'two\nlines, "quoted"\rand a return',
}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    file = tmp_path_factory.mktemp("odd") / "odd.duckdb"
    with icfsql.connect(file) as recommender:
        recommender.load([(1, item, -2.5) for item in TITLES], items=TITLES.items(), scale=(-5, 0))
    return file


def test_a_table_has_whole_ids_and_no_controls(cli, odd):
    table = cli("recommend", odd, 2)
    header, *lines = table.splitlines()
    assert header.split() == ["rank", "item_id", "title", "score", "source"]
    assert len(lines) == len(TITLES)
    assert {line.split()[1] for line in lines} == set(TITLES)
    assert TITLES["007"] in table
    assert r"\x1b[2J\x9b31m\u202ered" in table
    assert all(line.isprintable() for line in lines)


def test_json_is_exact_and_printable(cli, odd):
    rows = cli.json("recommend", odd, 2)
    assert list(rows[0]) == ["rank", "item_id", "score", "source", "title"]
    assert {row["item_id"]: row["title"] for row in rows} == TITLES
    assert not re.search("[\x1b\x9b\u202e]", cli("recommend", odd, 2, "--format", "json"))


def test_csv_has_no_formulas_and_keeps_negative_numbers(cli, odd):
    rows = csv.DictReader(io.StringIO(cli("recommend", odd, 2, "--format", "csv"), newline=""))
    assert {row["item_id"]: row["title"] for row in rows} == {
        "007": TITLES["007"],
        "'=1+1": "'@SUM(A1)",
        "'-5": r"\x1b[2J\x9b31m\u202ered",
        "x" * 300: TITLES["x" * 300],
    }
    assert cli("predict", odd, 1, "007", "--format", "csv").splitlines()[1].startswith("-2.5")


def test_an_empty_list_keeps_its_columns(cli, odd):
    assert cli("recommend", odd, 2, "-n", 0, "--format", "csv") == "rank,item_id,score,source,title\n"
    assert (
        cli("recommend", odd, 2, "-n", 0, "--format", "csv", "--no-titles") == "rank,item_id,score,source\n"
    )
    assert cli.json("recommend", odd, 2, "-n", 0) == []


def test_a_question_about_columns_shows_rows_as_text(cli, write):
    result = cli.run("load", "new.duckdb", write("wide.csv", "1,2,3,4,5,\x1b[2J\n6,7,8,9,10,11\n"))
    assert result.exit_code == 1
    assert "--columns" in result.stderr
    assert "\x1b" not in result.stderr
