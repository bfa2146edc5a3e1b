"""After any sequence of writes, rollbacks and folds, every read equals a model built from scratch."""

import itertools

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from parity import assert_answers_match, assert_same, assert_views_match, reference_for, rows

import icfsql
from icfsql.reference import IncrementalFactors

ids = st.integers(1, 5)
ratings = st.sampled_from([1, 2, 2.5, 3, 3.7, 4, 5])
batches = st.dictionaries(st.tuples(ids, ids), ratings, min_size=1, max_size=6)


def values(batch):
    return ", ".join(f"({user}, {item}, {rating})" for (user, item), rating in batch.items())


def insert(batch):
    return f"INSERT INTO icf.ratings (user_id, item_id, rating) VALUES {values(batch)} ON CONFLICT DO NOTHING"


def change_key(column, other, old, new):
    taken = f"SELECT {other} FROM icf.ratings WHERE {column} = {new}"
    return f"UPDATE icf.ratings SET {column} = {new} WHERE {column} = {old} AND {other} NOT IN ({taken})"


SYNC = "INSERT INTO icf.sync_requests DEFAULT VALUES"
writes = st.one_of(
    batches.map(insert),
    st.builds(
        "UPDATE icf.ratings SET rating = {} WHERE user_id = {} AND item_id = {}".format, ratings, ids, ids
    ),
    st.builds("UPDATE icf.ratings SET rating = 6 - rating WHERE item_id >= {}".format, ids),
    st.builds("DELETE FROM icf.ratings WHERE user_id = {} AND item_id = {}".format, ids, ids),
    st.builds("DELETE FROM icf.ratings WHERE {} = {}".format, st.sampled_from(["user_id", "item_id"]), ids),
    st.builds(change_key, st.just("user_id"), st.just("item_id"), ids, ids),
    st.builds(change_key, st.just("item_id"), st.just("user_id"), ids, ids),
    st.builds("INSERT INTO icf.trust VALUES ({}, {}) ON CONFLICT DO NOTHING".format, ids, ids),
    st.builds("DELETE FROM icf.trust WHERE truster_id = {}".format, ids),
    st.just(SYNC),
)
steps = st.one_of(
    writes.map(lambda write: [write]),
    st.builds(
        lambda some, end: ["BEGIN", *some, end],
        st.lists(writes, min_size=1, max_size=3),
        st.sampled_from(["COMMIT", "ROLLBACK"]),
    ),
)


@pytest.mark.parametrize(
    "choices",
    [
        {"cache": "both", "fold_by": "sync"},
        {"cache": "users"},
        {"cache": "items"},
        {"cache": "none"},
        {"cache": "both", "fold_after": 1},
    ],
    ids=lambda choices: "-".join(map(str, choices.values())),
)
def test_reads_equal_the_reference_after_every_step(client, choices):
    recommender = icfsql.connect(client).init(**choices)
    recommender.configure(neighbours=2, icf_similarity=0.2, icf_threshold=2.5)
    methods = itertools.cycle(icfsql.METHODS)

    @settings(max_examples=5, phases=[Phase.generate])
    @given(
        st.dictionaries(st.tuples(ids, ids), ratings, min_size=12),
        st.lists(st.tuples(steps, ids, ids, st.booleans()), min_size=5, max_size=7),
    )
    def check(start, sequence):
        for statement in ("TRUNCATE icf.ratings", insert(start), SYNC):
            client.execute(statement)
        for statements, user, item, include_rated in sequence:
            for statement in statements:
                client.execute(statement)
            reference = reference_for(recommender, client)
            assert_views_match(client, reference)
            [(pending, behind)] = rows(client, "SELECT pending, pagerank_behind FROM icf.status")
            assert pending == 0 or choices.get("fold_after") != 1
            for method in itertools.islice(methods, 3):
                if not (method == "prbso" and behind):
                    assert_answers_match(
                        recommender, reference, method, user, item, include_rated=include_rated
                    )
        assert recommender.verify(sample=0).ok

    check()


def test_eager_caches_equal_the_papers_increments_after_each_write(client):
    recommender = icfsql.connect(client).init(cache="both", fold_after=1)

    @settings(max_examples=2, phases=[Phase.generate])
    @given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3), ratings), min_size=14, max_size=14))
    def check(sequence):
        client.execute("DELETE FROM icf.ratings")
        paper = IncrementalFactors()
        for user, item, rating in sequence:
            updated = f"UPDATE icf.ratings SET rating = {rating} WHERE user_id = {user} AND item_id = {item}"
            client.execute(updated)
            client.execute(insert({(user, item): rating}))
            paper.rate(user, item, rating)
            assert rows(client, "SELECT count(*) FROM icf._log") == [(0,)]
            found = rows(client, "SELECT user_a, user_b, b, c, d FROM icf.user_pairs")
            assert len(found) == len(reference_for(recommender, client).user_pairs())
            assert_same(found, [(a, b, *paper.factors(a, b)) for a, b, *_ in found])

    check()
