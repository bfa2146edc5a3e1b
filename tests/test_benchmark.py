"""The parts of the benchmark that involve no speed: its data, statistics, workload and report."""

import numpy as np
import pytest
from benchmark import report, workload
from benchmark.generating import Shape, generate, write_csv
from benchmark.results import Key, Results
from benchmark.session import Database
from benchmark.timing import Budget, paired_medians, sample_in_turns, summary

import icfsql


@pytest.mark.parametrize("shape", [Shape(20_000, 300, 2000), Shape(7000, 100, 100), Shape(900, 800, 50)])
def test_generated_pairs_are_distinct_seeded_and_cover_every_user(shape):
    columns = generate(shape)
    assert len(set(zip(columns["user_id"], columns["item_id"], strict=True))) == shape.ratings
    assert set(columns["user_id"]) == set(range(1, shape.users + 1))
    assert set(columns["item_id"]) <= set(range(1, shape.items + 1))
    assert set(columns["rating"]) == {1, 2, 3, 4, 5}
    assert all(np.array_equal(column, columns[name]) for name, column in generate(shape).items())


def test_generated_items_are_skewed():
    counts = np.sort(np.bincount(generate(Shape(50_000, 2000, 3000))["item_id"]))
    assert counts[-300:].sum() > 0.4 * counts.sum()


def test_p99_is_by_nearest_rank():
    assert summary(range(1, 201)) == {"median": 100.5, "mean": 100.5, "p99": 198, "samples": 200}
    assert summary([3, 9, 1])["p99"] == 9


def test_medians_are_compared_over_the_same_users():
    assert paired_medians([1, 2, 3, 100, 100], [10, 20, 30]) == (2, 20, 3)


def test_calls_take_turns_and_a_spent_budget_leaves_the_least_samples():
    asked = []
    calls = [lambda user: asked.append(f"a{user}"), lambda user: asked.append(f"b{user}")]
    times = sample_in_turns(calls, range(10), Budget(-1, least=2))
    assert asked == ["a0", "b0", "b1", "a1"]
    assert list(map(len, times)) == [2, 2]


def test_a_rerun_replaces_only_its_rows_and_misses_and_failures_are_shown(tmp_path):
    def row(ours_ms):
        figures = {"ours_ms": ours_ms, "peer_ms": 6, "ratio": 6 / ours_ms, "target": 2, "samples": 9}
        return {"work": "`recommend`", "peer": "Peer", "earlier": False, **figures}

    first = Results(tmp_path / "results.json")
    first.put(Key("targets", "ml-1m", "duckdb", "recommend"), row(1))
    first.put(Key("targets", "ml-1m", "postgres", "recommend"), row(2))
    first.put(Key("targets", "ml-1m", "postgres", "predict"), {"error": "out of disk"})
    Results(first.path).put(Key("targets", "ml-1m", "duckdb", "recommend"), row(4))
    saved = Results(first.path)
    text = report.markdown(list(saved.records.values()), saved.runs)
    assert "| `recommend` | DuckDB | 4.00 ms | Peer | 6.00 ms | 1.50x | 2x | **no** | 9 |" in text
    assert "| `recommend` | PostgreSQL | 2.00 ms | Peer | 6.00 ms | 3.00x | 2x | yes | 9 |" in text
    assert "out of disk" in text


def test_reset_takes_back_what_a_run_wrote(engine, database, tmp_path):
    write_csv(Shape(1500, 100, 80), tmp_path / "ratings.csv")
    with icfsql.connect(database) as recommender:
        recommender.load(tmp_path / "ratings.csv")
    with Database(engine, database, "icf", {}).session() as session:
        before = sorted(session.select("ratings")), session.python.model
        work = workload.choose(session.rows, "icf", 20, rated=True)
        session.insert(work.writes)
        session.leave_pending(work.pending)
        assert session.python.status()["ratings"] == 1500 + 20 + workload.PENDING
        session.reset()
        assert session.python.status()["pending"] == 0
        assert (sorted(session.select("ratings")), session.python.model) == before
