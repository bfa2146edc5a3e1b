from dataclasses import asdict
from types import SimpleNamespace

import duckdb
import pytest

from icfsql.errors import InputError
from icfsql.loading import ReadOptions, stage_ratings


@pytest.fixture(scope="session")
def parquet_reader():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes, exactly as given, and returns the path."""

    def save(content, name="input.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved, parquet_reader):
    """Stages a source, or a file's content. Returns the summary, with the staged rows as `data`."""

    def read(source, *arguments, stage=stage_ratings, **options):
        if isinstance(source, str | bytes) and source != "-":
            source = saved(source)
        with stage(source, ReadOptions(**options), *arguments) as staged:
            relation = parquet_reader.read_parquet(str(staged.path))
            types = dict(zip(relation.columns, map(str, relation.types), strict=True))
            summary = SimpleNamespace(**asdict(staged), data=relation.fetchall(), types=types)
        assert staged.rows == staged.kept + staged.repeats + staged.skipped + staged.left_out
        return summary

    return read


@pytest.fixture
def refusal(read):
    """The message with which a source is refused."""

    def refusal(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read(*arguments, **options)
        assert str(caught.value).isprintable()  # one line, and no terminal codes
        return str(caught.value)

    return refusal
