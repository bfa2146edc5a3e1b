"""Papagelis's increments equal a recomputation of equation 1."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from icfsql.reference import IncrementalFactors, Reference
from icfsql.scale import Scale

USERS = range(4)
WRITES = st.tuples(st.sampled_from(USERS), st.integers(0, 4), st.integers(-100, 100).map(lambda n: n / 10))


@pytest.mark.parametrize(
    ("item", "rating", "expected"),
    [
        pytest.param("e", 3, (-1, 5, 2), id="new, co-rated"),
        pytest.param("f", 8, (-2, 13, 1), id="new, not co-rated"),
        pytest.param("b", 6, (2, 13, 1), id="update, co-rated"),
        pytest.param("c", 1, (0, 1, 1), id="update, not co-rated"),
    ],
)
def test_each_case_of_table_1(item, rating, expected):
    factors = IncrementalFactors()
    for user, rated in {"A": {"a": 1, "b": 2, "c": 5, "d": 4}, "B": {"a": 2, "b": 3, "e": 1}}.items():
        for earlier in rated.items():
            factors.rate(user, *earlier)
    assert factors.factors("A", "B") == approx((-1, 5, 1))
    factors.rate("A", item, rating)
    assert factors.factors("A", "B") == approx(expected)


@given(st.lists(WRITES, min_size=10, max_size=30))
def test_increments_equal_a_recomputation_after_every_write(writes):
    factors, current = IncrementalFactors(), {}
    for user, item, rating in writes:
        factors.rate(user, item, rating)
        current[user, item] = user, item, rating
        pairs = Reference(current.values(), scale=Scale(-10, 10), settings={}).user_pairs()
        for pair in permutations(USERS, 2):
            expected = pairs[pair][3:6] if pair in pairs else (0, 0, 0)
            assert factors.factors(*pair) == approx(expected, rel=0, abs=1e-9)
