"""Compares what a plain SQL client sees with the NumPy reference."""

import pytest

from icfsql.reference import Reference


def rows(client, sql):
    return [tuple(row) for row in client.execute(sql).fetchall()]


def assert_same(ours, theirs):
    """Row for row, numbers within 1e-9."""
    assert [tuple(row) for row in ours] == [pytest.approx(tuple(row), abs=1e-9) for row in theirs]


def reference_for(recommender, client):
    model = recommender.model
    return Reference(
        rows(client, "SELECT user_id, item_id, rating FROM icf.ratings"),
        scale=model.scale if model.has_ratings else None,
        settings=recommender.settings(),
        trust=rows(client, "SELECT truster_id, trustee_id FROM icf.trust"),
    )


def assert_views_match(client, reference):
    for axis, expected in (("user", reference.user_stats()), ("item", reference.item_stats())):
        found = rows(client, f"SELECT {axis}_id, n, mean FROM icf.{axis}_stats ORDER BY 1")
        assert_same(found, [(key, *values) for key, values in sorted(expected.items())])
    for columns, view, expected in (
        ("user_a, user_b, n, sum_a, sum_b, b, c, d, similarity", "user_pairs", reference.user_pairs()),
        ("item_a, item_b, frequency, deviation, similarity", "item_pairs", reference.item_pairs()),
    ):
        found = rows(client, f"SELECT {columns} FROM icf.{view} ORDER BY 1, 2")
        assert_same(found, [(*key, *values) for key, values in sorted(expected.items())])


def assert_answers_match(recommender, reference, method, user, item, **filters):
    assert_same([recommender.predict(user, item, method=method)], [reference.predict(user, item, method)])
    assert_same(
        recommender.recommend(user, method=method, **filters), reference.recommend(user, method, **filters)
    )
