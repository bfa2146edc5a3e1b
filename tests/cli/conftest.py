import json
import shutil

import pytest
from click.testing import CliRunner

from icfsql.cli import main
from icfsql.cli.demo import SAMPLE


class Shell:
    """Runs commands in this process."""

    def run(self, *words, stdin=None):
        return CliRunner().invoke(main, list(map(str, words)), input=stdin, catch_exceptions=False)

    def __call__(self, *words, stdin=None):
        result = self.run(*words, stdin=stdin)
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    def json(self, *words):
        return json.loads(self(*words, "--format", "json"))

    def error(self, *words):
        result = self.run(*words)
        assert result.exit_code in (1, 2)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        assert line.startswith("error: ")
        assert "unexpected" not in line.split()[:2]
        return line


@pytest.fixture(scope="session")
def cli():
    return Shell()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return name

    return write


@pytest.fixture(scope="session")
def load_sample(cli):
    return lambda database: cli("load", database, SAMPLE / "ratings.csv", "--items", SAMPLE / "titles.csv")


@pytest.fixture(scope="session")
def sample_file(load_sample, tmp_path_factory):
    """Only to be read."""
    file = tmp_path_factory.mktemp("sample") / "shop.duckdb"
    load_sample(file)
    return file


@pytest.fixture
def shop(engine, database, sample_file, load_sample):
    """The sample, in a database of the test's own."""
    if engine == "duckdb":
        shutil.copy(sample_file, database)
    else:
        load_sample(database)
    return database
