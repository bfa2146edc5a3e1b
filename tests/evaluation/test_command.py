import csv
import io
import json

import pytest
from click.testing import CliRunner

from icfsql.cli import main


@pytest.fixture
def run(ratings, tmp_path):
    file = tmp_path / "ratings.csv"
    file.write_text("user,item,rating\n" + "".join(f"{u},{i},{r}\n" for u, i, r in ratings))
    return lambda *arguments: CliRunner().invoke(main, ["evaluate", str(file), *map(str, arguments)])


def test_the_formats_agree(run, tmp_path):
    arguments = ("--folds", 2, "--method", "wso,pearson", "--set", "neighbours=2")
    wso, pearson = json.loads(run(*arguments, "--format", "json").stdout)
    promised = {"mae", "rmse", "coverage", "precision", "recall", "f1", "ndcg_at_10", "recall_at_10"}
    assert all(0 < wso[name] < 2 for name in promised)
    assert (pearson["method"], pearson["protocol"]["settings"]) == ("pearson", {"neighbours": 2})
    _, row = csv.DictReader(io.StringIO(run(*arguments, "--no-ranking", "--format", "csv").stdout))
    assert (float(row["mae"]), row["ndcg_at_10"], row["against"]) == (
        pytest.approx(pearson["mae"]),
        "",
        "wso",
    )
    table = run(*arguments, "--plot", tmp_path / "plot.svg").stdout
    for name in ("rmse", "f1_at_user_mean", "most_rated_ndcg_at_10", "mae_p_value"):
        assert f"{pearson[name]:.4f}" in table
    assert "pearson" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--plot", "plot.bmp"), "must end in"),
        (("--set", "neighbours"), "NAME=VALUE"),
        (("--ranking-users", "some"), "auto or all"),
        (("--test", "absent.csv"), "absent.csv"),
    ],
)
def test_an_error_is_one_line(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
