"""Every command has examples in its help, and they run."""

import re
import shlex
import shutil

import duckdb
import pytest

from icfsql.cli import COMMANDS
from icfsql.cli.demo import SAMPLE

NAMES = [name for section in COMMANDS.values() for name in section]
# These need a server or a cluster, or have tests of their own that take longer.
NOT_RUN = ("grant", "worker", "evaluate", "spark")


def test_the_first_help_lists_every_command(cli):
    listed = re.findall(r"^  ([a-z-]+)  +\S", cli("--help"), re.MULTILINE)
    assert [name for name in listed if not name.startswith("-")] == NAMES
    assert cli() == cli("--help")
    assert re.fullmatch(r"icfsql \d\S*\n", cli("--version"))


@pytest.mark.parametrize("name", NAMES)
def test_examples(cli, write, sample_file, name):
    examples = re.findall(rf"^ +icfsql ({name}\b.*)$", cli(name, "--help"), re.MULTILINE)
    assert examples
    if name in NOT_RUN:
        return
    shutil.copytree(SAMPLE, ".", dirs_exist_ok=True)
    shutil.copy(sample_file, "shop.duckdb")
    write("friends.csv", "truster,trustee\n1,2\n")
    write("pairs.csv", "user_id,item_id\n42,7\n")
    with duckdb.connect("app.duckdb") as app:
        app.execute(
            "CREATE TABLE reviews AS SELECT 1 AS customer_id, 'a' AS sku, 4 AS stars, true AS approved"
        )
        app.execute("CREATE TABLE purchases AS SELECT customer_id, sku FROM reviews")
    for example in examples:
        result = cli.run(*shlex.split(example.partition(" > ")[0]))
        assert result.exit_code == 0, result.stderr
        assert result.stdout
