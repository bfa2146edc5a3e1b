"""Runs the code blocks of the README and the manual. A comment under a query is the answer it must give."""

import re
import shlex
import shutil
from pathlib import Path

import duckdb
import pytest
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.operations import Operations
from click.testing import CliRunner
from sqlalchemy.orm import Session

import icfsql
from icfsql.cli import COMMANDS, main
from icfsql.cli.demo import SAMPLE

REPOSITORY = Path(__file__).resolve().parents[2]
SHOP = """
CREATE TABLE reviews (customer_id bigint, sku text, stars smallint);
INSERT INTO reviews VALUES (1, 'tent', 5), (2, 'tent', 5), (2, 'stove', 5), (3, 'tin', 5), (3, 'flour', 5);
CREATE TABLE products AS SELECT DISTINCT sku, upper(sku) AS name FROM reviews;
"""


@pytest.fixture(autouse=True)
def folder_with_the_sample(tmp_path, monkeypatch):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def blocks(page, heading=None):
    text = (REPOSITORY / page).read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].partition("\n## ")[0]
    found = re.findall(r"^```(sh|sql|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


def run_shell(code, database=""):
    for line in code.splitlines():
        program, *words = (re.sub(r"^\$(DB|DATABASE_URL)$", database, word) for word in shlex.split(line))
        result = CliRunner().invoke(main, words)
        assert (program, result.exit_code) == ("icfsql", 0), result.stderr


def run_sql(code, database):
    with icfsql.connect(database) as plain:
        for statement, answer in re.findall(r"([^;]+);[^\n]*(?:\n-- (.*))?", code):
            rows = plain.engine.rows(statement)
            if answer:
                assert ", ".join(str(value) for (value,) in rows) == answer
    return rows


def run(found, database="", names=None):
    """Returns the rows of the last SQL statement."""
    rows, names = None, {} if names is None else names
    for language, code in found:
        if language == "sql":
            rows = run_sql(code, database)
        elif language == "sh":
            run_shell(code, database)
        else:
            exec(code, names)
    return rows


def test_the_readme_shows_a_rating_change_the_answer(database):
    (code,) = [code for language, code in blocks("README.md") if language == "sql"]
    before, after = re.findall(r"^-- (.*)", code, re.MULTILINE)
    assert before != after
    run_shell("icfsql demo $DB", database)
    run_sql(code, database)


def test_the_readme_on_your_own_data(postgres_url, capsys):
    run_sql(SHOP, postgres_url)
    run(blocks("README.md", "Your own data"), postgres_url)
    assert len(capsys.readouterr().out.splitlines()) == 3
    assert run_sql("SELECT item_id FROM icf.recommend(1, n => 1);", postgres_url) == [("stove",)]


def test_the_python_page(capsys):
    run(blocks("docs/python.md"))
    assert capsys.readouterr().out.endswith("rating 11 is not on the scale 1 to 5\n")


def test_the_cli_page_runs_and_names_every_command():
    run(blocks("docs/cli.md"))
    named = set(re.findall(r"`([a-z-]+)[ `]", (REPOSITORY / "docs/cli.md").read_text()))
    assert {name for section in COMMANDS.values() for name in section} <= named


def test_the_sqlalchemy_recipe(postgres_url):
    run_sql(SHOP, postgres_url)
    recipe = {"__name__": __name__}
    run(blocks("docs/recipes.md", "SQLAlchemy with a migration"), names=recipe)
    url = postgres_url.replace("postgresql:", "postgresql+psycopg:")
    pool = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)

    def migrate(step):
        with pool.connect() as connection:
            context = MigrationContext.configure(connection)
            with Operations.context(context), context.begin_transaction():
                recipe[step]()

    migrate("upgrade")
    with Session(pool) as session:
        assert [product.name for product in recipe["recommended_products"](session, 1, 1)] == ["STOVE"]
        session.execute(sqlalchemy.text("INSERT INTO reviews VALUES (9, 'tin', 5)"))
        assert [product.name for product in recipe["recommended_products"](session, 9, 1)] == ["FLOUR"]
    migrate("downgrade")
    assert "icf" not in sqlalchemy.inspect(pool).get_schema_names()
    assert run_sql("SELECT count(*) FROM reviews;", postgres_url) == [(5,)]


def test_the_recipes_for_both_engines(database):
    run_shell("icfsql demo $DB", database)
    in_stock = run(blocks("docs/recipes.md", "Only what is in stock"), database)
    assert [rank for rank, _, _ in in_stock] == [1, 2, 3]
    assert {item for _, item, _ in in_stock} < {3, 4, 9, 13}
    assert run(blocks("docs/recipes.md", "Bought together"), database) == [(9,)]
    assert len(run(blocks("docs/recipes.md", "A nightly export"), database)) == 42
    assert duckdb.sql("SELECT count(*) FROM 'top5.parquet'").fetchall() == [(42 * 5,)]


def test_the_readme_lists_every_page_and_links_lead_somewhere():
    pages = [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]
    links = {
        page: {page.parent / link for link in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text())}
        for page in pages
    }
    assert set(pages[1:]) <= links[pages[0]]
    assert {link.name for found in links.values() for link in found if not link.exists()} == set()
