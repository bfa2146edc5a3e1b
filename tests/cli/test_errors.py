"""Each failure is one line with its cause, and leaves no file behind."""

import socket
from pathlib import Path

import duckdb
import pytest

MISTAKES = {
    "load new.duckdb missing.csv": "missing.csv",
    "load new.duckdb empty.csv": "empty",
    "load new.duckdb": "nothing to load",
    "load ratings.csv ratings.csv": "not a DuckDB database",
    "load no/folder/new.duckdb ratings.csv": "no/folder",
    "load new.duckdb ratings.csv --scale 5": "two numbers",
    "load new.duckdb ratings.csv --scale 5,1": "must rise",
    "load new.duckdb ratings.csv --mutual": "--trust",
    "load new.duckdb - --items -": "standard input",
    "load :memory: ratings.csv": "DuckDB file or",
    "load dbname=shop ratings.csv": "DuckDB file or",
    "init mysql://localhost/shop": "postgresql://",
    "recommend new.duckdb 1": "no file new.duckdb",
    "rate new.duckdb 1 2 3": "no file new.duckdb",
    "rate bare.duckdb 1 2 3": "no recommender",
    "recommend bare.duckdb 1": "no recommender",
    "recommend SHOP": "USER",
    "recommend SHOP ann": "'ann' is not a valid user id",
    "recommend SHOP 1 -n -1": "negative",
    "recommend SHOP 1 -n many": "whole number",
    "recommend SHOP 1 --method svd": "slope_one",
    "recommend SHOP 1 --among-file missing.csv": "missing.csv",
    "recommend SHOP 1 --amog 1": "--among",
    "recommend-for SHOP 1,2 --ratings 5": "equally long",
    "recommend-all SHOP -o top.xlsx": ".csv or .parquet",
    "predict-all SHOP": "--pairs-table",
    "settings SHOP neighbors=3": "neighbours",
    "settings SHOP fold_after=soon": "whole number",
    "settings SHOP cache": "NAME=VALUE",
    "sql --engine postgres --user id": "takes no --user",
    "sql --engine postgres attach reviews": "--user and --item",
    "recomend": "recommend",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_gets_one_line(cli, write, sample_file, line):
    write("empty.csv", "")
    write("ratings.csv", "1,2,3\n")
    if "bare" in line:
        duckdb.connect("bare.duckdb").close()
    before = set(Path().iterdir())
    assert MISTAKES[line] in cli.error(*(sample_file if word == "SHOP" else word for word in line.split()))
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    "line",
    [
        "status URL",
        "URL status",
        "status new.duckdb URL",
        "load new.duckdb URL",
        "recommend new.duckdb 1 --format URL",
        "status URL?password=hunter2",
    ],
)
def test_no_error_shows_a_password(cli, line):
    with socket.socket() as refusing:  # bound and not listening
        refusing.bind(("127.0.0.1", 0))
        url = f"postgresql://ann:hunter2@127.0.0.1:{refusing.getsockname()[1]}/shop"
        assert "hunter2" not in cli.error(*line.replace("URL", url).split())
